#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bubblescope {

inline constexpr double bytesPerGiB = 1024.0 * 1024.0 * 1024.0;

/// Models, graphs and traces are in seconds and GiB. Typed times and layer profiles keep the user's own units.
enum class Units { Physical, UsersOwn };

/// A unit for showing values: divide by `size`, then append `symbol`, which is empty for the user's own units.
struct DisplayUnit {
    double size = 1;
    std::string_view symbol;
};

DisplayUnit timeUnitFor(double time, Units units);
DisplayUnit memoryUnitFor(double memory, Units units);

/// About four significant digits, without an exponent or trailing zeros.
std::string formatNumber(double value);
std::string formatTime(double time, Units units);
std::string formatMemory(double memory, Units units);
/// ", 12.0% less than the original's 5 s", to follow a step time in a sentence.
std::string comparedWith(double time, double original, Units units);
/// 0.114 gives "11.4%".
std::string formatPercent(double share);
/// 70553706496 gives "70.55 B".
std::string formatCount(double count);
/// Reads what formatCount() writes, with or without the space and in any letter case. It must have its letter.
std::optional<double> parseCount(std::string_view text);

} // namespace bubblescope
