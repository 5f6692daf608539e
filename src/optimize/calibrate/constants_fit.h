#pragma once

#include "base/least_squares.h"
#include "base/progress.h"
#include "optimize/calibrate/measured_run.h"

namespace bubblescope {

/// Gauss-Newton steps on each constant's distance from its prior, in standard deviations of its logarithm.
class ConstantsFit {
public:
    /// Fits all runs that have a step time. It refers to its arguments.
    ConstantsFit(std::span<const MeasuredRun> runs, std::span<const PreparedRun> prepared, const Progress& progress);

    [[nodiscard]] const std::vector<std::string>& sources() const { return m_sources; }
    [[nodiscard]] Constants fitted() const;
    [[nodiscard]] Constants fittedWithout(const std::string& source) const;

private:
    /// The constants' distances, and then each source's offset.
    using Point = std::vector<double>;

    [[nodiscard]] Constants constantsAt(const Point& point) const;
    [[nodiscard]] Constants roundedAt(const Point& point) const;
    [[nodiscard]] double misfit(std::size_t run, const Point& point) const;
    void measureSlopes(bool everySlope);
    [[nodiscard]] Point stepFrom(const Point& point, const std::string* leftOut) const;
    [[nodiscard]] Point solvedBelowCeilings(LinearSystem system) const;

    std::span<const MeasuredRun> m_runs;
    std::span<const PreparedRun> m_prepared;
    const Progress& m_progress;
    std::vector<NamedConstant> m_free;
    std::vector<std::string> m_sources;
    std::vector<std::vector<double>> m_slopes; ///< By run, of its misfit along each unknown.
    Point m_best;
};

} // namespace bubblescope
