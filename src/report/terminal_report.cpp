#include "base/text.h"
#include "replay/measured_findings.h"
#include "report/estimate_tables.h"
#include "report/measured_tables.h"
#include "report/report.h"
#include "report/table_of_results.h"
#include "report/verdict.h"
#include "trace/step_figures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bubblescope {
namespace {

/// In the words of the keys, which is how a command gives them.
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
    return line;
}

Paragraph bubbleEquation(const LostTime& bubble) {
    Paragraph equation;
    const auto add = [&](const char* before, double value, const char* name, Tone tone) {
        equation.add(before).add(fmt::format("{:.4f} {}", value, name), tone);
    };
    add("  ", bubble.total(), "real", Tone::Strong);
    add(" = ", bubble.ideal, "ideal", Tone::Ideal);
    add(" + ", bubble.imbalance, "imbalance", Tone::Imbalance);
    add(" + ", bubble.communication, "communication", Tone::Communication);
    add(" + ", bubble.recompute, "recompute", Tone::Recompute);
    return equation;
}

Heading rankHeading(const Analysis& analysis, Units units) {
    if (units != Units::Physical) {
        return {"By rank, in the input's own units:"};
    }
    return {fmt::format("By rank, in {} and {}:", timeUnitFor(analysis.stepTime, units).symbol,
                        memoryUnitFor(analysis.peakMemory(), units).symbol)};
}

void addOperatorTables(Report& report, const Evaluation& evaluation) {
    for (const LayerRows& layer : operatorRowsOf(*evaluation.profile)) {
        report.add({Heading{fmt::format("Operators of the {}, for one micro-batch on one device:", layer.name)},
                    operatorTable(layer, evaluation.costs.units)});
        if (const Table collectives = collectiveTable(layer, evaluation.costs.units); !collectives.rows.empty()) {
            report.add({Heading{"Its collectives:"}, collectives});
        }
        report.add({Heading{"Where its time goes:"}, layerShareTable(layer, evaluation.costs.units)});
    }
}

void addFusionAdvice(Report& report, const Evaluation& evaluation) {
    const auto advice = suggestFusion(evaluation);
    if (!advice) {
        report.add({Heading{"There are no gradient buckets to arrange: no gradients are reduced once a step."}});
        return;
    }
    const Units units = evaluation.costs.units;
    report.add(
        {Heading{fmt::format("The gradient buckets that expose least give a step of {}, against {} now:",
                             formatTime(advice->stepTime, units), formatTime(evaluation.analysis.stepTime, units))},
         Paragraph(fmt::format(
             "  here     --set training.overlap.dp=true --set 'cluster.gradient_fusion.indices=[{}]'{}",
             fmt::join(advice->indices, ","),
             evaluation.scenario.cluster.gradientFusion.sizes ? " --set cluster.gradient_fusion.sizes=null" : "")),
         Paragraph("  in HCCL  " + advice->exported)});
}

void addEstimateDetails(Report& report, const Evaluation& evaluation, const EstimateExtras& extras) {
    const auto explanation = explain(evaluation);
    if (!explanation) {
        if (extras.operators || extras.fusion) {
            report.add({Heading{"Operators and gradient buckets need a model or a graph; these costs were given."}});
        }
        return;
    }
    report.add({Heading{rankSplitCaption}, rankSplitTable(*explanation, evaluation.costs.units)});
    if (explanation->throughput) {
        const auto [mfu, hfu] = speedDefinitions();
        report.add({Paragraph(), Paragraph(mfu), Paragraph(hfu)});
    }
    if (extras.operators) {
        addOperatorTables(report, evaluation);
    }
    if (extras.fusion) {
        addFusionAdvice(report, evaluation);
    }
}

void addMeasuredStep(Report& report, const Evaluation& evaluation) {
    constexpr std::size_t mostRanks = 32;
    if (const KeptTrace* trace = keptTraceOf(evaluation.scenario)) {
        report.add({Heading{fmt::format("Measured ({}, replica {}), from the first forward to the last backward",
                                        trace->dialect, trace->replica)}});
        if (evaluation.measured && evaluation.measured->analysis.ranks.size() <= mostRanks) {
            report.add({measuredRankTable(*evaluation.measured)});
        }
        for (const Finding& finding : measuredFindings(evaluation)) {
            report.add({Paragraph("- " + finding.text)});
        }
        if (const auto waterfall = waterfallOf(evaluation)) {
            report.add({Heading{waterfall->summary()}, waterfallTable(*waterfall)});
            if (waterfall->stages.size() > 1 && waterfall->stages.size() <= mostRanks) {
                report.add({Heading{"The same passes, stage by stage:"}, waterfallStageTable(*waterfall)});
            }
        }
    }
}

} // namespace

Report terminalReport(const Evaluation& evaluation, const EstimateExtras& extras) {
    const Analysis& analysis = evaluation.analysis;
    Report report{titleOf(evaluation), layoutLine(evaluation)};
    report.add({headlineFigures(evaluation), Heading{"Bubble, as a share of useful work:"},
                bubbleEquation(analysis.bubble), Paragraph(verdictOf(evaluation)),
                rankHeading(analysis, evaluation.costs.units), narrowRankTable(analysis, evaluation.costs)});
    addEstimateDetails(report, evaluation, extras);
    addMeasuredStep(report, evaluation);
    return report;
}

} // namespace bubblescope
