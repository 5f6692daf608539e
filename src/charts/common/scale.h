#pragma once

#include "simulate/timeline.h"

#include <span>

namespace bubblescope::charts {

/// Maps values to pixels along one axis. Each hidden stretch shrinks to a break of a fixed width.
struct Scale {
    static constexpr double breakWidth = 46;

    Interval values{0, 1};
    double from = 0;
    double to = 1;
    std::vector<Interval> hidden; ///< In order, and inside `values`.

    [[nodiscard]] double pixelsPerUnit() const {
        return hidden.empty() ? (to - from) / values.length() : foldedPixelsPerUnit();
    }
    [[nodiscard]] double pixel(double value) const {
        return hidden.empty() ? from + (value - values.start) * pixelsPerUnit() : foldedPixel(value);
    }
    [[nodiscard]] double clampedPixel(double value) const { return pixel(std::clamp(value, values.start, values.end)); }
    [[nodiscard]] double value(double position) const;
    [[nodiscard]] bool shows(const Interval& span) const;
    /// The plain scales between the breaks.
    [[nodiscard]] std::vector<Scale> pieces() const;

private:
    [[nodiscard]] double foldedPixelsPerUnit() const;
    [[nodiscard]] double foldedPixel(double value) const;
};

/// A time with the hidden stretches before it taken out, and back.
double shownTime(std::span<const Interval> hidden, double time);
double realTime(std::span<const Interval> hidden, double shown);

} // namespace bubblescope::charts
