#pragma once

#include "optimize/compare/compare.h"

#include <filesystem>

// Charts and reports as the commands write them. Nothing of Qt shows here; a QApplication is started if there is none.
namespace bubblescope {

/// The bytes of a chart, in the format of the path's extension: .png, .svg or .pdf.
std::string chartDocument(const std::shared_ptr<const Evaluation>& evaluation, const std::filesystem::path& path);

/// The bytes of a report (.html or .pdf) on the first evaluation, compared with any others.
std::string reportDocument(const std::vector<std::shared_ptr<const Evaluation>>& evaluations,
                           const std::filesystem::path& path);

/// The same with a comparison that was made elsewhere, such as that of all schedules.
std::string reportDocument(const std::shared_ptr<const Evaluation>& evaluation, const Comparison& comparison,
                           const std::filesystem::path& path);

/// A chart of several timelines on one time axis.
std::string stackedChartDocument(const std::vector<std::shared_ptr<const Evaluation>>& evaluations,
                                 const std::filesystem::path& path);

/// A comparison's plots, in the formats of a chart.
std::string plotDocument(const Comparison& comparison, const std::filesystem::path& path);

} // namespace bubblescope
