#pragma once

#include "optimize/calibrate/refit.h"
#include "optimize/scale/scaling.h"
#include "report/report.h"

#include <filesystem>

// Charts and reports as the commands write them. Nothing of Qt shows here; a QApplication is started if there is none.
namespace bubblescope {

enum class Folding { WhereNeeded, Never };

/// The bytes of a chart of timelines on one time axis, in the format of the path's extension: .png, .svg or .pdf.
std::string chartDocument(const std::vector<std::shared_ptr<const Evaluation>>& evaluations,
                          const std::filesystem::path& path, Folding folding = Folding::WhereNeeded);

/// The bytes of a report: .html or .pdf.
std::string reportDocument(const Report& report, const std::filesystem::path& path,
                           Folding folding = Folding::WhereNeeded);

/// A comparison's plots, in the formats of a chart.
std::string plotDocument(const Comparison& comparison, const std::filesystem::path& path);
std::string plotDocument(const Scaling& scaling, const std::filesystem::path& path);

/// An SVG of step times predicted with each run's source left out, against the measured ones.
std::string accuracyDocument(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions);

} // namespace bubblescope
