#include "frameworks/mindformers/offset_plan.h"
#include "frameworks/pipeline_patch.h"
#include "scenario/importer.h"

#include <algorithm>

namespace bubblescope {
namespace {

bool isSappManualPlans(const Source& source) {
    const std::vector<ConfigValue> plans = source.root().items();
    return source.root().json().is_object() && !source.root()["pipeline_config"] &&
           std::ranges::any_of(plans, [](const ConfigValue& plan) { return plan["offset"].isWritten(); });
}

/// The file names no stage count, so it is the length of the first list.
ConfigValue firstRowOf(const ConfigValue& plan) {
    for (const std::string_view key : {"offset", "recompute", "select_recompute", "select_comm_recompute"}) {
        if (const ConfigValue list = plan[key]; list.json().is_array() && !list.json().empty()) {
            return list.json()[0].is_array() ? list.items()[0] : list;
        }
    }
    return {};
}

Patch readSappManualPlan(const Source& source, const ConfigValue& plan, const Scenario& whole) {
    Patch patch(source.name());
    patch.set("name", plan.name(), plan);
    int pp = *whole.parallel.pp;
    if (const ConfigValue row = firstRowOf(plan)) {
        if (row.json().empty() || std::ssize(row.json()) > limits::pipelineRanks) {
            row.refuseAsNot(fmt::format("a value for each stage, up to the limit of {}", limits::pipelineRanks));
        }
        pp = static_cast<int>(row.json().size());
        patch.set("parallel.pp", pp, row);
    }
    const int vpp = patch.copyCount("parallel.vpp", plan["interleave_num"], 1);
    patch.set("parallel.schedule", vpp > 1 ? "interleaved-mindspore" : "1f1b", plan["interleave_num"]);
    readOffsetPlan({.offset = plan["offset"],
                    .full = plan["recompute"],
                    .select = plan["select_recompute"],
                    .comm = plan["select_comm_recompute"],
                    .placement = Placement(PlacementKind::Loop, pp, vpp),
                    .layers = layerCountIn(whole)},
                   patch);
    patch.warnOfMisspeltKeys(plan,
                             {"offset", "recompute", "select_recompute", "select_comm_recompute", "interleave_num"});
    return patch;
}

std::vector<Patch> readSappManualPlans(const Source& source, const ImportContext& context) {
    constexpr std::size_t mostPlans = 256;
    const Json& plans = source.document().root;
    if (plans.size() > mostPlans) {
        refuse("", "holds more than the limit of {} plans. Split the file.", mostPlans);
    }
    constexpr std::int64_t mostStagesInAll = std::int64_t{4} * limits::pipelineRanks * limits::chunks;
    std::int64_t stages = 0;
    std::vector<Patch> patches;
    for (const auto& item : plans.items()) {
        const ConfigValue plan(&item.value(), item.key());
        if (!plan.json().is_object()) {
            plan.refuseAsNot("a plan, with an offset and recompute keys");
        }
        patches.push_back(readSappManualPlan(source, plan, context.whole));
        stages += std::int64_t{patches.back().countAt("parallel.pp").value_or(*context.whole.parallel.pp)} *
                  patches.back().countAt("parallel.vpp").value_or(1);
        if (stages > mostStagesInAll) {
            refuse("", "its plans are past the limit of {} stages in all. Split the file.", mostStagesInAll);
        }
    }
    return patches;
}

} // namespace

const Importer& sappPlanImporter() {
    static constexpr Importer importer{"SAPP manual plans", isSappManualPlans, readSappManualPlans, true};
    return importer;
}

} // namespace bubblescope
