#pragma once

#include "charts/export/pictures.h"
#include "report/report.h"

namespace bubblescope {

enum class ReportFormat { Html, Pdf };

/// By the extension, in any letter case. Refuses any other.
ReportFormat reportFormatOf(const std::filesystem::path& path);

// Of the options, the view, the palette and the progress apply.

/// Takes the most room that there is.
Picture pictureOf(const ChartSlot& chart, ChartOptions options, const QSize& room);
/// A4 pages, on their side.
std::vector<Picture> pagesOf(const Report& report, const ChartOptions& options = {});
/// One file that needs no other.
std::string htmlOf(const Report& report, const ChartOptions& options);
std::string fileOf(const Report& report, ReportFormat format, const ChartOptions& options = {});

} // namespace bubblescope
