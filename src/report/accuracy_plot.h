#pragma once

#include "optimize/calibrate/refit.h"

namespace bubblescope {

/// Step times predicted with each run's source left out, against the measured ones, on logarithmic axes.
std::string accuracyPlotSvg(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions);

} // namespace bubblescope
