#include "charts/common/scale.h"

namespace bubblescope::charts {

double Scale::foldedPixelsPerUnit() const {
    return (to - from - breakWidth * static_cast<double>(hidden.size())) /
           (shownTime(hidden, values.end) - values.start);
}

double Scale::foldedPixel(double value) const {
    double breaks = 0;
    for (const Interval& stretch : hidden) {
        breaks += std::clamp((value - stretch.start) / stretch.length(), 0.0, 1.0);
    }
    return from + (shownTime(hidden, value) - values.start) * pixelsPerUnit() + breaks * breakWidth;
}

double Scale::value(double position) const {
    std::pair anchor(values.start, from);
    for (const Interval& stretch : hidden) {
        const double left = pixel(stretch.start);
        if (position >= left + breakWidth) {
            anchor = {stretch.end, left + breakWidth};
        } else if (position > left) {
            return stretch.start + stretch.length() * (position - left) / breakWidth;
        }
    }
    return anchor.first + (position - anchor.second) / pixelsPerUnit();
}

bool Scale::shows(const Interval& span) const {
    const auto hides = [&](const Interval& stretch) { return span.start >= stretch.start && span.end <= stretch.end; };
    return span.end >= values.start && span.start <= values.end && std::ranges::none_of(hidden, hides);
}

std::vector<Scale> Scale::pieces() const {
    std::vector<Scale> plain{{values, from, to}};
    for (const Interval& stretch : hidden) {
        plain.back().values.end = stretch.start;
        plain.back().to = pixel(stretch.start);
        plain.push_back({{stretch.end, values.end}, pixel(stretch.end), to});
    }
    std::erase_if(plain, [](const Scale& piece) { return piece.values.length() <= 0; });
    return plain;
}

double shownTime(std::span<const Interval> hidden, double time) {
    double shown = time;
    for (const Interval& stretch : hidden) {
        shown -= std::clamp(time - stretch.start, 0.0, stretch.length());
    }
    return shown;
}

double realTime(std::span<const Interval> hidden, double shown) {
    for (const Interval& stretch : hidden) {
        shown += shown > stretch.start ? stretch.length() : 0;
    }
    return shown;
}

} // namespace bubblescope::charts
