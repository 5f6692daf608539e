#pragma once

#include "optimize/compare/compare.h"

namespace bubblescope {

inline constexpr int mostSweepValues = 1000;

/// Reads values such as "4,8,16", "4..64", "4..64:4", "4..64:x2" or a JSON array.
/// No text means every choice of a key that has choices. Refuses an unknown key.
Json sweepValues(const std::string& key, std::string_view text);

/// One variant for each of the values, in their order. A new schedule, pp or vpp keeps the model the same, as
/// compareSchedules() does. Refuses when none can run.
Comparison sweep(const Scenario& scenario, const std::string& key, const Json& values, const Progress& progress = {});

/// A sweep or a comparison of schedules as it was asked for, which is all that a project keeps of one.
struct ComparisonRequest {
    Scenario of;
    std::string key;                    ///< Empty to compare schedules.
    std::string values;                 ///< As sweepValues() reads them.
    std::vector<std::string> schedules; ///< Empty for all.

    [[nodiscard]] Comparison run(const Progress& progress = {}) const;
    bool operator==(const ComparisonRequest&) const = default;
};

} // namespace bubblescope
