#include "charts/export/report.h"

#include "base/text.h"
#include "charts/common/drawing.h"
#include "charts/plots/variant_plots.h"
#include "replay/measured_findings.h"
#include "report/estimate_tables.h"
#include "report/table_of_results.h"

namespace bubblescope {
namespace {

constexpr int reportDpi = 110;

Report::Chart timelineChart(const std::vector<std::shared_ptr<const Evaluation>>& evaluations, ChartOptions options) {
    options.titled = false;
    return {QObject::tr("Timeline and lost time of each rank"), [=](const QSize& room) mutable {
                options.width = room.width();
                options.height = 0;
                options.height = std::min(timelinePicture(evaluations, options).size.height(), room.height());
                return timelinePicture(evaluations, options);
            }};
}

void addWarnings(Report& report, const Evaluation& evaluation) {
    if (!evaluation.diagnostics.empty()) {
        report.parts.emplace_back(Report::Heading{QObject::tr("Warnings")});
    }
    for (const Diagnostic& diagnostic : evaluation.diagnostics) {
        report.parts.emplace_back(Report::Paragraph{charts::oneLine(diagnostic.text()), true});
    }
}

void addEstimate(Report& report, const Evaluation& evaluation) {
    const auto explanation = explain(evaluation);
    if (!explanation) {
        return;
    }
    report.parts.insert(
        report.parts.end(),
        {Report::Heading{QObject::tr("The estimate")}, Report::Paragraph{charts::oneLine(explanation->trust)},
         Report::Paragraph{QObject::tr("Each rank's step by kind of work, with the traffic that no compute hides:")},
         rankSplitTable(*explanation, evaluation.costs.units)});
    if (explanation->throughput) {
        report.parts.emplace_back(
            Report::Paragraph{charts::oneLine(fmt::format("MFU: {} HFU: {}", mfuDefinition, hfuDefinition))});
    }
}

void addMeasurements(Report& report, const Evaluation& evaluation) {
    const std::vector<Finding> findings = measuredFindings(evaluation);
    if (!findings.empty()) {
        report.parts.emplace_back(Report::Heading{QObject::tr("The measured run")});
    }
    for (const Finding& finding : findings) {
        report.parts.emplace_back(Report::Paragraph{charts::oneLine(finding.text)});
    }
    if (evaluation.measured) {
        report.parts.insert(report.parts.end(),
                            {Report::Paragraph{QObject::tr("When each rank worked and waited in the measured step:")},
                             rankTable(evaluation.measured->analysis, evaluation.costs, RankColumns::When)});
    }
}

void addComparison(Report& report, const Comparison& comparison, const Palette& palette) {
    report.parts.insert(report.parts.end(),
                        {Report::Heading{charts::oneLine(comparison.title())},
                         Report::Paragraph{charts::oneLine(comparison.summary())}, comparisonTable(comparison)});
    report.parts.emplace_back(
        Report::Chart{charts::oneLine(comparison.title()), [plots = plotsOf(comparison), palette](const QSize& room) {
                          return plotsPicture({}, plots, palette, {room.width(), std::min(room.height(), 380)});
                      }});
}

void addRankTables(Report& report, const Evaluation& evaluation) {
    const auto add = [&](const QString& heading, const QString& text, RankColumns columns) {
        report.parts.insert(
            report.parts.end(),
            {Report::Heading{evaluation.measured ? QObject::tr("%1, in the replay").arg(heading) : heading},
             Report::Paragraph{text}, rankTable(evaluation.analysis, evaluation.costs, columns)});
    };
    add(QObject::tr("When each rank works and waits"), QObject::tr("Each row adds up to the step time."),
        RankColumns::When);
    add(QObject::tr("Why each rank loses time"),
        QObject::tr("The schedule's part is the idle time that this order would have with equal stages and free "
                    "communication. Imbalance is negative on a rank that carries more than its share."),
        RankColumns::Why);
    if (evaluation.analysis.peakMemory() > 0) {
        add(QObject::tr("Peak memory of each rank"),
            QObject::tr("Allocated memory of one device. In flight counts pairs of a stage and a micro-batch whose "
                        "activations are held."),
            RankColumns::Memory);
    }
}

} // namespace

ReportFormat reportFormatOf(const std::filesystem::path& path) {
    const std::string extension = lowerCase(path.extension().string());
    if (extension != ".html" && extension != ".htm" && extension != ".pdf") {
        refuse("", "{}: a report is written as HTML or PDF. End the name in .html or .pdf.", path.string());
    }
    return extension == ".pdf" ? ReportFormat::Pdf : ReportFormat::Html;
}

Report reportOf(const std::vector<std::shared_ptr<const Evaluation>>& evaluations, const Comparison& comparison,
                const ChartOptions& options) {
    const Evaluation& evaluation = *evaluations.front();
    Report report{charts::oneLine(titleOf(evaluation)),
                  setupLine(evaluation),
                  {headlineFigures(evaluation),
                   Report::Paragraph{verdictOf(evaluation), evaluation.deadlock.has_value()},
                   timelineChart({evaluations.front()}, options)},
                  options.progress};
    addWarnings(report, evaluation);
    addMeasurements(report, evaluation);
    addEstimate(report, evaluation);
    if (comparison.variants.size() > 1) {
        addComparison(report, comparison, options.palette);
    }
    if (evaluations.size() > 1) {
        ChartOptions stacked = options;
        stacked.view.showMemory = false;
        stacked.view.showTimeline = true;
        report.parts.emplace_back(timelineChart(evaluations, stacked));
    }
    if (!evaluation.deadlock) {
        addRankTables(report, evaluation);
    }
    report.parts.insert(report.parts.end(),
                        {Report::Heading{QObject::tr("Setup")},
                         Report::Paragraph{QObject::tr("Settings that are not listed have their defaults.")},
                         setupTable(evaluation.scenario)});
    return report;
}

std::string fileOf(const Report& report, ReportFormat format) {
    return format == ReportFormat::Html ? htmlOf(report) : pdfOf(pagesOf(report), report.title, reportDpi);
}

} // namespace bubblescope
