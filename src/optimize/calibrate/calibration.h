#pragma once

#include "base/progress.h"
#include "estimate/constants.h"
#include "scenario/scenario.h"

#include <span>

namespace bubblescope {

/// Memory is in GiB, and the others are in seconds.
enum class FigureKind { Step, Pass, Memory };

/// One measured figure, and the estimator's before and after calibration.
struct CalibratedFigure {
    std::string run;
    std::string name;
    FigureKind kind = FigureKind::Step;
    double spread = 0; ///< The relative error that the fit puts up with.
    double measured = 0;
    double before = 0;
    double after = 0;

    [[nodiscard]] double errorBefore() const { return before / measured - 1; }
    [[nodiscard]] double errorAfter() const { return after / measured - 1; }
};

struct FittedFactor {
    std::string key; ///< In estimator.calibration.
    double value = 1;
    /// How far the measurements settle it, from 0 (held at 1, as they cannot tell it from the others) to 1.
    double evidence = 0;
};

struct CalibrationFit {
    Calibration calibration;
    std::vector<FittedFactor> factors;
    std::vector<CalibratedFigure> figures;
    FigureKind judgedBy = FigureKind::Step; ///< Memory, where no step was measured.
    double errorBefore = 0;                 ///< The mean size of the errors of that kind.
    double errorAfter = 0;
    std::optional<std::string> device; ///< The runs' preset.
    Diagnostics diagnostics;

    [[nodiscard]] bool appliesTo(const Scenario& scenario) const {
        return (scenario.model || scenario.graph) && scenario.cluster.device == device;
    }
};

/// Fits one set of factors to runs that each have a model or graph and something under `measured`.
/// Earlier factors in the runs are set aside, so "before" is the uncalibrated estimate.
CalibrationFit calibrate(std::span<const Scenario> runs, const Progress& progress = {},
                         const Constants& constants = shippedFit().constants);

/// Refuses what calibrate() would refuse of this run.
void requireCalibratable(const Scenario& run);

/// Whether the scenario has a figure to calibrate on.
bool hasMeasurement(const Scenario& scenario);

/// The scenario with these factors, and with the estimator's costs in place of a trace's.
Scenario withCalibration(const Scenario& scenario, const Calibration& calibration);

} // namespace bubblescope
