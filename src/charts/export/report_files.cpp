#include "charts/export/report_files.h"

#include "base/text.h"
#include "charts/common/drawing.h"
#include "charts/plots/measured_plots.h"
#include "charts/plots/variant_plots.h"

#include <qcustomplot.h>

namespace bubblescope {

ReportFormat reportFormatOf(const std::filesystem::path& path) {
    const std::string extension = lowerCase(path.extension().string());
    if (extension != ".html" && extension != ".htm" && extension != ".pdf") {
        refuse("", "{}: a report is written as HTML or PDF. End the name in .html or .pdf.", path.string());
    }
    return extension == ".pdf" ? ReportFormat::Pdf : ReportFormat::Html;
}

Picture pictureOf(const ChartSlot& chart, ChartOptions options, const QSize& room) {
    if (const auto* comparison = std::get_if<Comparison>(&chart.subject)) {
        return plotsPicture({}, plotsOf(*comparison), options.palette, {room.width(), std::min(room.height(), 380)});
    }
    const auto drawn = [&](double height, auto draw, const auto& subject) {
        const QSize size(room.width(), std::min(room.height(), static_cast<int>(height)));
        return Picture{size, [=, palette = options.palette](QCPPainter& painter, double /*pixelRatio*/) {
                           painter.fillRect(QRect({}, size), palette.background);
                           draw(painter, QRect({}, size), subject, palette);
                       }};
    };
    if (const auto* waterfall = std::get_if<Waterfall>(&chart.subject)) {
        return drawn(charts::waterfallHeight(*waterfall), charts::drawWaterfall, *waterfall);
    }
    if (const auto* trace = std::get_if<KeptTrace>(&chart.subject)) {
        return drawn(160, charts::drawHeatMap, *trace);
    }
    const auto& evaluations = std::get<0>(chart.subject);
    if (evaluations.size() > 1) {
        options.view.showMemory = false;
        options.view.showTimeline = true;
    }
    options.titled = false;
    options.width = room.width();
    options.height = 0;
    options.height = std::min(timelinePicture(evaluations, options).size.height(), room.height());
    return timelinePicture(evaluations, options);
}

std::string fileOf(const Report& report, ReportFormat format, const ChartOptions& options) {
    constexpr int dpi = 110;
    return format == ReportFormat::Html ? htmlOf(report, options)
                                        : pdfOf(pagesOf(report, options), charts::oneLine(report.title), dpi);
}

} // namespace bubblescope
