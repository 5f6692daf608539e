#include "charts/export/documents.h"

#include "charts/common/drawing.h"
#include "charts/export/report_files.h"
#include "charts/plots/planning_plots.h"
#include "charts/plots/variant_plots.h"
#include "optimize/calibrate/accuracy.h"

#include <QApplication>
#include <QLoggingCategory>

namespace bubblescope {
namespace {

/// Drawing text needs an application, and a command has none. It lasts until the document is done.
std::unique_ptr<QApplication> applicationIfNone() {
    if (QCoreApplication::instance() != nullptr) {
        return nullptr;
    }
    // Over ssh or in a container Qt warns that there is no desktop session, which a command does not need.
    QLoggingCategory::setFilterRules(QStringLiteral("default.warning=false"));
    QHashSeed::setDeterministicGlobalSeed(); // A PDF lists its fonts in the order of a hash.
    static std::array<std::string, 3> words{"bubblescope", "-platform", "offscreen"};
    static std::array<char*, 4> arguments;
    static int count = 0;
    arguments = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    count = static_cast<int>(words.size());
    return std::make_unique<QApplication>(count, arguments.data());
}

} // namespace

std::string reportDocument(const Report& report, const std::filesystem::path& path, Folding folding) {
    const ReportFormat format = reportFormatOf(path);
    const auto application = applicationIfNone();
    return fileOf(report, format, {.view = {.folded = folding != Folding::Never}});
}

std::string chartDocument(const std::vector<std::shared_ptr<const Evaluation>>& evaluations,
                          const std::filesystem::path& path, Folding folding) {
    const PictureFormat format = pictureFormatOf(path);
    const auto application = applicationIfNone();
    return fileOf(timelinePicture(evaluations, {.view = {.folded = folding != Folding::Never}}), format);
}

std::string plotDocument(const Comparison& comparison, const std::filesystem::path& path) {
    const PictureFormat format = pictureFormatOf(path);
    const auto application = applicationIfNone();
    return fileOf(comparisonPicture(comparison, Palette::of(Theme::Light)), format);
}

std::string plotDocument(const Scaling& scaling, const std::filesystem::path& path) {
    const PictureFormat format = pictureFormatOf(path);
    const auto application = applicationIfNone();
    return fileOf(plotsPicture(QObject::tr("The best layout at each size"), plotsOf(scaling), Palette::of(Theme::Light),
                               {1500, 420}),
                  format);
}

std::string accuracyDocument(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions) {
    const auto application = applicationIfNone();
    const ErrorSummary errors = accuracyOf(runs, predictions).back().heldOutTime;
    PlotData plot{.x = {QObject::tr("Measured"), Quantity::Time, Units::Physical},
                  .y = {QObject::tr("Predicted"), Quantity::Time, Units::Physical},
                  .tolerance = 0.2,
                  .note = QObject::tr("Mean error %1, worst %2")
                              .arg(charts::percentText(errors.mean), charts::percentText(errors.worst))};
    for (std::size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].stepTime) {
            plot.points.push_back({*runs[run].stepTime, predictions[run].heldOutStepTime});
        }
    }
    const QString title =
        QObject::tr("Step time of %1 runs, each predicted with its source left out of the fit").arg(errors.count);
    return fileOf(plotsPicture(title, {plot}, Palette::of(Theme::Light), {820, 820}), PictureFormat::Svg);
}

} // namespace bubblescope
