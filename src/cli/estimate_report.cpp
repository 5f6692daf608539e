#include "cli/estimate_report.h"

#include "report/estimate_tables.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace bubblescope {
namespace {

void printOperators(const Evaluation& evaluation, const Console& console) {
    constexpr std::size_t textColumns = 5;
    for (const LayerRows& layer : operatorRowsOf(*evaluation.profile)) {
        console.out << fmt::format("\nOperators of the {}, for one micro-batch on one device:\n", layer.name);
        console.printTable(operatorTable(layer, evaluation.costs.units).textRows(), textColumns);
        if (const Table collectives = collectiveTable(layer, evaluation.costs.units); !collectives.rows.empty()) {
            console.out << "\nIts collectives:\n";
            console.printTable(collectives.textRows(), textColumns);
        }
    }
}

void printFusion(const Evaluation& evaluation, const Console& console) {
    const auto advice = suggestFusion(evaluation);
    if (!advice) {
        console.out << "\nThere are no gradient buckets to arrange: no gradients are reduced once a step.\n";
        return;
    }
    const Units units = evaluation.costs.units;
    console.out << fmt::format(
        "\nThe gradient buckets that expose least give a step of {}, against {} now:\n"
        "  here     --set training.overlap.dp=true --set 'cluster.gradient_fusion.indices=[{}]'{}\n"
        "  in HCCL  {}\n",
        formatTime(advice->stepTime, units), formatTime(evaluation.analysis.stepTime, units),
        fmt::join(advice->indices, ","),
        evaluation.scenario.cluster.gradientFusion.sizes ? " --set cluster.gradient_fusion.sizes=null" : "",
        advice->exported);
}

} // namespace

void addEstimateOptions(CLI::App& command, EstimateExtras& extras) {
    command.add_flag("--operators", extras.operators, "List each layer's operators, placements and collectives");
    command.add_flag("--fusion", extras.fusion, "Suggest the gradient buckets that expose least");
}

void printEstimateHeadline(const Evaluation& evaluation, const Console& console) {
    const auto explanation = explain(evaluation);
    if (!explanation) {
        return;
    }
    if (const auto& throughput = explanation->throughput) {
        console.out << fmt::format("speed        {} {}s a second on each device, MFU {}, HFU {}\n",
                                   formatNumber(throughput->itemsPerSecondPerDevice), throughput->item,
                                   formatPercent(throughput->mfu), formatPercent(throughput->hfu));
        if (throughput->days) {
            console.out << fmt::format("whole run    {} days for {} {}s\n", formatNumber(*throughput->days),
                                       formatCount(*evaluation.scenario.training.tokenBudget), throughput->item);
        }
    }
    console.out << "estimate     " << printable(explanation->trust) << '\n';
}

void printEstimateDetails(const Evaluation& evaluation, const EstimateExtras& extras, const Console& console) {
    const auto explanation = explain(evaluation);
    if (!explanation) {
        if (extras.operators || extras.fusion) {
            console.out << "\nOperators and gradient buckets need a model or a graph; these costs were given.\n";
        }
        return;
    }
    console.out << "\nBy kind of work, with traffic that no compute hides:\n";
    console.printTable(rankSplitTable(*explanation, evaluation.costs.units).textRows());
    if (explanation->throughput) {
        console.out << fmt::format("\nMFU: {}\nHFU: {}\n", mfuDefinition, hfuDefinition);
    }
    if (extras.operators) {
        printOperators(evaluation, console);
    }
    if (extras.fusion) {
        printFusion(evaluation, console);
    }
}

} // namespace bubblescope
