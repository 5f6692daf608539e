#include "cli/measured_report.h"

#include "evaluate/measured_step.h"
#include "replay/measured_findings.h"
#include "trace/step_figures.h"

#include <fmt/core.h>

namespace bubblescope {
namespace {

void printMeasuredRanks(const Simulation& measured, const Console& console) {
    constexpr std::size_t mostRanks = 32;
    const auto time = [&](double value) { return formatTime(value, measured.timeline.units); };
    std::vector<std::vector<std::string>> rows{{"Rank", "Busy", "Warm-up", "Steady idle", "Cool-down"}};
    for (const RankAnalysis& rank : measured.analysis.ranks) {
        rows.push_back({std::to_string(rows.size() - 1), time(rank.compute + rank.recompute + rank.communication),
                        time(rank.idle.warmup), time(rank.idle.steady), time(rank.idle.cooldown)});
    }
    if (measured.analysis.ranks.size() <= mostRanks) {
        console.printTable(rows);
    }
}

} // namespace

void printMeasuredReport(const Evaluation& evaluation, const Console& console) {
    const std::optional<Measurement>& measured = evaluation.scenario.measured;
    if (const KeptTrace* trace = keptTraceOf(evaluation.scenario)) {
        console.out << fmt::format("\nMeasured ({}, replica {}), from the first forward to the last backward\n",
                                   printable(trace->dialect), trace->replica);
        if (evaluation.measured) {
            printMeasuredRanks(*evaluation.measured, console);
        }
        for (const Finding& finding : measuredFindings(evaluation)) {
            console.out << "- " << finding.text << '\n';
        }
    } else if (measured && measured->stepTime && !evaluation.deadlock) {
        console.out << fmt::format("\nMeasured step: {}. The simulated one is {:+.1f}% off.\n",
                                   formatTime(*measured->stepTime, evaluation.timeline.units),
                                   (evaluation.analysis.stepTime / *measured->stepTime - 1) * 100);
    }
}

} // namespace bubblescope
