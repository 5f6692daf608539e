#include "cli/terminal_report.h"

#include "base/text.h"
#include "cli/estimate_report.h"
#include "evaluate/inference.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

std::string layoutLine(const Evaluation& evaluation) {
    const Layout& layout = evaluation.layout;
    std::string line = fmt::format("{}, pp {}", layout.schedule->name, layout.pp());
    for (const auto& [name, size] : {std::pair{"vpp", layout.vpp()},
                                     {"dp", layout.dp},
                                     {"tp", layout.tp},
                                     {"cp", layout.cp},
                                     {"ep", layout.ep},
                                     {"seq_splits", layout.shape.seqSplits}}) {
        line += size > 1 ? fmt::format(", {} {}", name, size) : "";
    }
    line += ", " + counted(layout.shape.microbatches, "micro-batch", "micro-batches");
    if (const auto& device = evaluation.scenario.cluster.device) {
        line += fmt::format(", on {} x {}", layout.devices(), *device);
    }
    return printable(line);
}

void printHeadline(const Evaluation& evaluation, const Console& console) {
    const Analysis& analysis = evaluation.analysis;
    const StageCosts& costs = evaluation.costs;
    const auto time = [&](double value) { return formatTime(value, costs.units); };
    std::string memory = formatMemory(analysis.peakMemory(), costs.units);
    if (costs.memoryLimit) {
        memory += fmt::format(" of {}, {}", formatMemory(*costs.memoryLimit, costs.units),
                              analysis.fits ? "fits" : console.styled("does not fit", "1;31"));
    }
    const std::string measured =
        evaluation.measured ? fmt::format(" replayed, {} measured", time(evaluation.measured->timeline.stepTime)) : "";
    console.out << fmt::format("step time    {}{}\nbubble       {} of the step, {} of useful work\n",
                               console.styled(time(analysis.stepTime), "1"), measured,
                               formatPercent(analysis.bubbleShareOfStep()), formatPercent(analysis.bubble.total()));
    if (analysis.peakMemory() > 0) {
        console.out << "peak memory  " << memory << '\n';
    }
    if (const auto inference = inferenceFiguresOf(evaluation.timeline)) {
        console.out << fmt::format("latency      {} for the first micro-batch, {} at most\nthroughput   {} "
                                   "micro-batches a {} in each pipeline\n",
                                   time(inference->firstLatency), time(inference->longestLatency),
                                   formatNumber(inference->throughput),
                                   costs.units == Units::Physical ? "second" : "unit of time");
    }
}

void printEquation(const LostTime& bubble, const Console& console) {
    const auto term = [&](double value, const char* name, const char* colour) {
        return console.styled(fmt::format("{:.4f} {}", value, name), colour);
    };
    console.out << fmt::format(
        "\nBubble, as a share of useful work:\n  {} = {} + {} + {} + {}\n", term(bubble.total(), "real", "1"),
        term(bubble.ideal, "ideal", "34"), term(bubble.imbalance, "imbalance", "33"),
        term(bubble.communication, "communication", "36"), term(bubble.recompute, "recompute", "35"));
}

void printRanks(const Evaluation& evaluation, const Console& console) {
    const Analysis& analysis = evaluation.analysis;
    const DisplayUnit time = timeUnitFor(analysis.stepTime, evaluation.costs.units);
    const DisplayUnit memory = memoryUnitFor(analysis.peakMemory(), evaluation.costs.units);
    // One number of decimals for a whole column, so that the points line up.
    const auto columnFormat = [](double largest, DisplayUnit unit) {
        const int decimals =
            largest > 0 ? std::clamp(3 - static_cast<int>(std::floor(std::log10(largest / unit.size))), 0, 12) : 0;
        return [=](double value) { return fmt::format("{:.{}f}", value / unit.size, decimals); };
    };
    const auto timeText = columnFormat(analysis.stepTime, time);
    const auto memoryText = columnFormat(analysis.peakMemory(), memory);
    std::vector<std::vector<std::string>> rows{{"", "busy:", "", "", "idle:", "", "", "lost to:", "", "", "peak", "in"},
                                               {"rank", "compute", "recompute", "comm", "warm-up", "steady",
                                                "cool-down", "ideal", "imbalance", "comm", "memory", "flight"}};
    for (const RankAnalysis& rank : analysis.ranks) {
        auto& row = rows.emplace_back(1, std::to_string(rows.size() - 2));
        for (const double value : {rank.compute, rank.recompute, rank.communication, rank.idle.warmup, rank.idle.steady,
                                   rank.idle.cooldown, rank.lost.ideal, rank.lost.imbalance, rank.lost.communication}) {
            row.push_back(timeText(value));
        }
        row.insert(row.end(), {analysis.peakMemory() > 0 ? memoryText(rank.peak.total) : "-",
                               std::to_string(rank.peak.inflight), rank.fits ? "" : "over"});
    }
    console.out << (time.symbol.empty() ? "\nBy rank, in the input's own units:\n"
                                        : fmt::format("\nBy rank, in {} and {}:\n", time.symbol, memory.symbol));
    console.printTable(rows);
}

} // namespace

void printReport(const Evaluation& evaluation, const Console& console) {
    console.out << console.styled(printable(titleOf(evaluation)), "1") << '\n' << layoutLine(evaluation) << "\n\n";
    printHeadline(evaluation, console);
    printEstimateHeadline(evaluation, console);
    printEquation(evaluation.analysis.bubble, console);
    console.out << biggestLoss(evaluation.analysis, evaluation.costs.units) << '\n';
    printRanks(evaluation, console);
}

} // namespace bubblescope
