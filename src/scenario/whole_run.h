#pragma once

#include "scenario/field.h"

namespace bubblescope {

/// What the whole training run costs, and how often it fails. No price is built in.
struct WholeRun {
    std::optional<double> pricePerDeviceHour;
    std::optional<double> deviceLifeHours;
    Setting<double> checkpointSeconds{60};
    Setting<double> restartSeconds{600};

    static constexpr void fields(auto& self, auto& field) {
        field("price_per_device_hour", self.pricePerDeviceHour,
              "What one device costs for an hour, in your own currency.", Bounds{0, 1e9});
        field("device_life_hours", self.deviceLifeHours, {"One device's mean time to failure.", "it never fails"},
              Bounds{1e-3, 1e12});
        field("checkpoint_seconds", self.checkpointSeconds, "How long saving a checkpoint holds up training.",
              Bounds{0, 1e7});
        field("restart_seconds", self.restartSeconds, "From a failure until training runs again.", Bounds{0, 1e7});
    }
    bool operator==(const WholeRun&) const = default;
};

} // namespace bubblescope
