#include "replay/measured_findings.h"
#include "report/estimate_tables.h"
#include "report/measured_tables.h"
#include "report/planning_report.h"
#include "report/report.h"
#include "report/table_of_results.h"
#include "report/verdict.h"
#include "trace/step_figures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bubblescope {
namespace {

constexpr const char* timelineDescription = "Timeline and lost time of each rank";

void addWarnings(Report& report, const Evaluation& evaluation) {
    if (!evaluation.diagnostics.empty()) {
        report.add({Heading{"Warnings"}});
    }
    for (const Diagnostic& diagnostic : evaluation.diagnostics) {
        report.add({Paragraph(diagnostic.text(), Tone::Alarm)});
    }
}

void addEstimate(Report& report, const Evaluation& evaluation) {
    if (const auto explanation = explain(evaluation)) {
        report.add({Heading{"The estimate"}, Paragraph(explanation->trust), Paragraph(rankSplitCaption),
                    rankSplitTable(*explanation, evaluation.costs.units)});
        if (explanation->throughput) {
            report.add({Paragraph(fmt::format("{}", fmt::join(speedDefinitions(), " ")))});
        }
    }
}

void addWaterfall(Report& report, const std::optional<Waterfall>& waterfall) {
    if (waterfall) {
        report.add({Heading{"Where the gap comes from"}, Paragraph(waterfall->summary()),
                    ChartSlot{"A waterfall from one step time to the other", *waterfall}, waterfallTable(*waterfall)});
        if (waterfall->stages.size() > 1) {
            report.add({waterfallStageTable(*waterfall)});
        }
    }
}

void addMeasurements(Report& report, const Evaluation& evaluation) {
    const std::vector<Finding> findings = measuredFindings(evaluation);
    if (!findings.empty()) {
        report.add({Heading{"The measured run"}});
    }
    for (const Finding& finding : findings) {
        report.add({Paragraph(finding.text)});
    }
    if (evaluation.measured) {
        report.add({Paragraph("When each rank worked and waited in the measured step:"),
                    rankTable(evaluation.measured->analysis, evaluation.costs, RankColumns::When)});
    }
    const KeptTrace* trace = keptTraceOf(evaluation.scenario);
    if (trace != nullptr && trace->busy.size() > 1) {
        report.add({ChartSlot{"A heat map of each rank's time in each step", *trace}});
    }
    if (trace != nullptr && !trace->sums.kernels.empty()) {
        report.add({Paragraph("The longest kernels of each kind of block:"), kernelTable(trace->sums.kernels)});
    }
    addWaterfall(report, waterfallOf(evaluation));
}

void addRankTables(Report& report, const Evaluation& evaluation) {
    const auto add = [&](const std::string& heading, const std::string& text, RankColumns columns) {
        report.add({Heading{evaluation.measured ? heading + ", in the replay" : heading}, Paragraph(text),
                    rankTable(evaluation.analysis, evaluation.costs, columns)});
    };
    add("When each rank works and waits", "Each row adds up to the step time.", RankColumns::When);
    add("Why each rank loses time",
        fmt::format("The schedule's part is {} Imbalance {}", idealBubbleMeaning, imbalanceSignMeaning),
        RankColumns::Why);
    if (evaluation.analysis.peakMemory() > 0) {
        add("Peak memory of each rank",
            "Allocated memory of one device. In flight counts pairs of a stage and a micro-batch whose activations are "
            "held.",
            RankColumns::Memory);
    }
}

} // namespace

Report documentReport(const std::vector<std::shared_ptr<const Evaluation>>& evaluations, const Comparison& comparison) {
    const Evaluation& evaluation = *evaluations.front();
    std::vector figure{evaluations.front()};
    const auto before = std::ranges::find_if(
        evaluations, [&](const auto& other) { return isDrawnBefore(other->scenario, evaluation.scenario); });
    if (before != evaluations.end()) {
        figure.push_back(*before);
    }
    Report report{figureTitleOf(evaluation), setupLine(evaluation)};
    report.add({headlineFigures(evaluation),
                Paragraph(verdictOf(evaluation), evaluation.deadlock ? Tone::Alarm : Tone::Plain),
                ChartSlot{timelineDescription, figure}});
    if (const std::string& caption = evaluation.scenario.annotations.caption; !caption.empty()) {
        report.add({Paragraph(caption)});
    }
    addWarnings(report, evaluation);
    // Advice takes some hundred simulations, which would hold up the report of a very long step.
    constexpr std::int64_t mostAdvisedPasses = 50'000;
    const PipelineShape& shape = evaluation.layout.shape;
    if (evaluation.profile && !evaluation.deadlock &&
        std::int64_t{shape.microbatches} * shape.placement.stages() <= mostAdvisedPasses) {
        addAdvice(report, advise(evaluation.scenario, AdviceDepth::Quick));
    }
    addMeasurements(report, evaluation);
    for (const auto& other : std::span(evaluations).subspan(1)) {
        addWaterfall(report, waterfallBetween(*other, evaluation));
    }
    addEstimate(report, evaluation);
    if (comparison.variants.size() > 1) {
        report.add({Heading{comparison.title()}, Paragraph(comparison.summary()), comparisonTable(comparison),
                    ChartSlot{comparison.title(), comparison}});
    }
    if (evaluations.size() > figure.size()) {
        report.add({ChartSlot{timelineDescription, evaluations}});
    }
    if (!evaluation.deadlock) {
        addRankTables(report, evaluation);
    }
    report.add({Heading{"Setup"}, Paragraph("Settings that are not listed have their defaults."),
                setupTable(evaluation.scenario)});
    return report;
}

} // namespace bubblescope
