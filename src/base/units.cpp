#include "base/units.h"

#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace bubblescope {
namespace {

/// The first of the descending units that the value reaches, or the smallest.
DisplayUnit largestUnit(double value, std::span<const DisplayUnit> descending) {
    const auto unit =
        std::ranges::find_if(descending, [&](const DisplayUnit& each) { return std::abs(value) >= each.size; });
    if (unit != descending.end()) {
        return *unit;
    }
    return value == 0 ? descending.front() : descending.back();
}

std::string withUnit(double value, DisplayUnit unit) {
    const std::string number = formatNumber(value / unit.size);
    return unit.symbol.empty() ? number : fmt::format("{} {}", number, unit.symbol);
}

constexpr std::array<DisplayUnit, 5> countScale{{{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}, {1, ""}}};

} // namespace

DisplayUnit timeUnitFor(double time, Units units) {
    static constexpr std::array<DisplayUnit, 3> scale{{{1, "s"}, {1e-3, "ms"}, {1e-6, "µs"}}};
    return units == Units::Physical ? largestUnit(time, scale) : DisplayUnit();
}

DisplayUnit memoryUnitFor(double memory, Units units) {
    static constexpr std::array<DisplayUnit, 2> scale{{{1, "GiB"}, {1.0 / 1024, "MiB"}}};
    return units == Units::Physical ? largestUnit(memory, scale) : DisplayUnit();
}

std::string formatNumber(double value) {
    if (value == 0 || !std::isfinite(value) || std::abs(value) < 1e-6 || std::abs(value) >= 1e15) {
        return fmt::format("{:.4g}", value + 0.0);
    }
    const int decimals = std::max(0, 3 - static_cast<int>(std::floor(std::log10(std::abs(value)))));
    std::string text = fmt::format("{:.{}f}", value, decimals);
    if (decimals > 0) {
        text.erase(text.find_last_not_of('0') + 1);
        if (text.ends_with('.')) {
            text.pop_back();
        }
    }
    return text;
}

std::string formatTime(double time, Units units) {
    return withUnit(time, timeUnitFor(time, units));
}

std::string formatMemory(double memory, Units units) {
    return withUnit(memory, memoryUnitFor(memory, units));
}

std::string formatPercent(double share) {
    return fmt::format("{:.1f}%", std::round(share * 1000) / 10 + 0.0);
}

std::string comparedWith(double time, double original, Units units) {
    const double change = time / original - 1;
    if (std::abs(change) < 5e-4) {
        return ", the same as the original";
    }
    return fmt::format(", {} {} than the original's {}", formatPercent(std::abs(change)), change < 0 ? "less" : "more",
                       formatTime(original, units));
}

std::string formatCount(double count) {
    return count == 0 ? "0" : withUnit(count, largestUnit(count, countScale));
}

std::optional<double> parseCount(std::string_view text) {
    const std::string lower = lowerCase(trimmed(text));
    for (const DisplayUnit& unit : countScale) {
        if (!unit.symbol.empty() && lower.ends_with(lowerCase(unit.symbol))) {
            const auto number = parseNumber(trimmed(std::string_view(lower).substr(0, lower.size() - 1)));
            return number ? std::optional(std::round(*number * unit.size)) : std::nullopt;
        }
    }
    return std::nullopt;
}

} // namespace bubblescope
