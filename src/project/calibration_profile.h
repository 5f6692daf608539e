#pragma once

#include "base/json.h"
#include "optimize/calibrate/calibration.h"
#include "report/table.h"

namespace bubblescope {

/// A scenario file to lay over any other: these factors, and what the cluster says of its network.
std::string calibrationProfileText(const Calibration& calibration, const Cluster& cluster);

/// Likewise with only this layer profile.
std::string layerProfileText(const MeasuredLayers& profile);

/// The fit as `calibrate --json` prints it, less the scenario and the diagnostics.
Json calibrationJson(const CalibrationFit& fit);

Table factorTable(const CalibrationFit& fit);
Table figureTable(const CalibrationFit& fit);
std::string errorsInWords(const CalibrationFit& fit);

} // namespace bubblescope
