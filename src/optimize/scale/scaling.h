#pragma once

#include "optimize/search/search.h"

namespace bubblescope {

struct DeviceChoice {
    std::string preset;
    std::optional<double> price; ///< For an hour.
};

struct ScalingRequest {
    std::vector<int> counts;
    std::vector<DeviceChoice> devices; ///< Empty for the scenario's own.
    std::optional<double> withinDays;
};

/// The best layout on so many devices of one kind.
struct ScaledRun {
    std::string device;
    int devices = 0;
    std::optional<FoundLayout> best; ///< Absent where nothing fits and launches.
    std::string objection;           ///< Why not.
    double efficiency = 0;           ///< Work a second and device, over that of the first count that fits on this kind.

    /// "64 h100-80g".
    [[nodiscard]] std::string name() const;
};

struct Scaling {
    std::vector<ScaledRun> runs; ///< By kind of device, and then in the order of the counts.
    std::optional<double> withinDays;
    std::string terms; ///< See termsOfPlan().

    /// The cheapest that ends in time: by cost if all have one, else by device-hours. Null if none does.
    [[nodiscard]] const ScaledRun* cheapest() const;
    /// The fewest devices that fit, and the cheapest way, in sentences.
    [[nodiscard]] std::string summary() const;
};

/// Searches the layouts afresh for each count and kind of device. The global batch stays.
Scaling scale(const Scenario& scenario, const ScalingRequest& request, const Progress& progress = {});

/// From "64,128,256", and from "h100-80g=2.5,b200". Each refuses other text.
std::vector<int> deviceCountsIn(std::string_view text);
std::vector<DeviceChoice> deviceChoicesIn(std::string_view text);

} // namespace bubblescope
