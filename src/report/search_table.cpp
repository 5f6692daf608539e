#include "report/search_table.h"

#include "setup/pricing_gaps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bubblescope {
namespace {

std::string recomputeText(const Training& training) {
    if (training.recomputeLayers) {
        return *training.recomputeLayers == RecomputeLayers() ? "none" : "by stage";
    }
    return training.recomputeModules.empty() ? std::string(nameOf(*training.recompute))
                                             : fmt::format("{}", fmt::join(training.recomputeModules, "+"));
}

std::string switchesText(const Training& training) {
    std::vector<std::string_view> names;
    for (const auto& [isOn, name] : {std::pair{training.overlap.dp == true, "dp"},
                                     {training.overlap.tp == true, "tp"},
                                     {training.overlap.ep == true, "ep"},
                                     {*training.moeDispatcher == MoeDispatcher::DeepEp, "DeepEP"}}) {
        if (isOn) {
            names.emplace_back(name);
        }
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string remarksOn(const FoundLayout& layout) {
    std::vector<std::string> remarks;
    for (const auto& [applies, remark] : {std::pair{layout.preferred, "preferred"},
                                          {layout.tied && !layout.preferred, "tied"},
                                          {layout.interval && layout.interval->atRisk, "memory at risk"},
                                          {layout.onParetoFront, "Pareto"},
                                          {layout.balanced, "balanced"},
                                          {!layout.launchProblems.empty(), "would not launch"}}) {
        if (applies) {
            remarks.emplace_back(remark);
        }
    }
    if (const std::string leftOut = namesLeftOut(layout.scenario); !leftOut.empty()) {
        remarks.push_back("without " + leftOut);
    }
    return fmt::format("{}", fmt::join(remarks, ", "));
}

} // namespace

Table searchTable(const SearchResult& result) {
    Table table{{"Step time", "Peak memory", "Bubble of step", "dp", "tp", "cp", "pp", "vpp", "ep", "etp", "sp", "ZeRO",
                 "Micro-batch", "Schedule", "Recompute", "Rank order", "Overlap and dispatch", "Remarks"}};
    for (const FoundLayout& layout : result.layouts) {
        const Parallel& parallel = layout.scenario.parallel;
        const Training& training = layout.scenario.training;
        auto& row = table.rows.emplace_back();
        row = {TableCell::time(layout.stepTime, result.units), TableCell::memory(layout.peakMemory, result.units),
               TableCell::percent(layout.bubble)};
        for (const int size : {*parallel.dp, *parallel.tp, *parallel.cp, *parallel.pp, *parallel.vpp, *parallel.ep,
                               parallel.expertTp.value_or(*parallel.tp)}) {
            row.push_back(TableCell::count(size));
        }
        row.insert(row.end(), {{*parallel.sequenceParallel ? "yes" : "no"},
                               TableCell::count(*parallel.zeroStage),
                               TableCell::count(*training.microBatch),
                               {parallel.schedule.value_or("")},
                               {recomputeText(training)},
                               {*parallel.rankOrder},
                               {switchesText(training)},
                               {remarksOn(layout)}});
    }
    return table;
}

} // namespace bubblescope
