#include "gui/dialogs/export_content.h"

#include "report/table_of_results.h"

#include <algorithm>
#include <array>

namespace bubblescope {
namespace {

ChartOptions watchedBy(const Progress& progress, ChartOptions options) {
    options.progress = progress;
    return options;
}

Picture chartOf(const ExportContent& content, const Progress& progress) {
    return timelinePicture(content.source.evaluations, watchedBy(progress, content.options));
}

Report reportOn(const ExportSource& source) {
    return documentReport(source.evaluations, source.comparison);
}

} // namespace

bool ExportContent::isQuick() const {
    constexpr std::size_t mostBlocks = 20'000;
    constexpr std::size_t mostRanks = 128;
    std::size_t blocks = 0;
    std::size_t ranks = 0;
    for (const auto& evaluation : source.evaluations) {
        for (const RankLanes& lanes : evaluation->timeline.ranks) {
            blocks += lanes.blocks.size();
            ++ranks;
        }
    }
    return blocks <= mostBlocks && ranks <= mostRanks;
}

Table ExportContent::table() const {
    const Evaluation& first = *source.evaluations.front();
    return format == ExportDialog::Format::RanksCsv ? rankTable(first.analysis, first.costs)
                                                    : comparisonTable(source.comparison);
}

ExportContent::Preview ExportContent::preview(int page, const Progress& progress) const {
    constexpr double longestSide = 2800;
    const std::vector<Picture> pages =
        isChart() ? std::vector{chartOf(*this, progress)} : pagesOf(reportOn(source), watchedBy(progress, options));
    const auto count = static_cast<int>(pages.size());
    const Picture& shown = pages[std::min(page, count - 1)];
    const double ratio = std::min(2.0, longestSide / std::max(shown.size.width(), shown.size.height()));
    return {imageOf(shown, ratio), count, shown.size};
}

QImage ExportContent::chartImage(const Progress& progress) const {
    return imageOf(chartOf(*this, progress), pixelRatio);
}

std::string ExportContent::file(const Progress& progress) const {
    if (isTable()) {
        return csvText(table());
    }
    if (isChart()) {
        constexpr std::array formats{PictureFormat::Png, PictureFormat::Svg, PictureFormat::Pdf};
        return fileOf(chartOf(*this, progress), formats[static_cast<std::size_t>(format)], pixelRatio);
    }
    return fileOf(reportOn(source), format == ExportDialog::Format::ReportHtml ? ReportFormat::Html : ReportFormat::Pdf,
                  watchedBy(progress, options));
}

} // namespace bubblescope
