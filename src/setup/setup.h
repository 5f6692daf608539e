#pragma once

#include "base/units.h"
#include "cluster/topology.h"
#include "frameworks/registry.h"
#include "model/architecture.h"
#include "setup/habits.h"
#include "setup/packing.h"

#include <variant>

namespace bubblescope {

struct RankDevice {
    Device device;
    std::optional<double> memoryLimit;
};

/// What a scenario asks to be priced, with every default filled in. It refers to nothing outside itself.
struct Setup {
    Layout layout;
    std::variant<StageTimes, MeasuredLayers, GraphInput, Architecture> work;
    Units givenUnits = Units::UsersOwn; ///< Of stage times and measured layers.
    PointToPoint p2p;
    std::optional<double> memoryLimit; ///< The user's own, else the device's.
    double memoryMargin = 0;           ///< The share of that which an optimiser leaves free.
    EstimatorOptions estimator;
    const Framework* framework = nullptr; ///< Null if none is named.
    std::vector<double> slowdown;         ///< By pipeline rank, as is the next; empty if none is slow.
    std::vector<double> linkSlowdown;

    // The rest is filled in for a graph or an architecture only.
    Habits habits;
    std::string optimizer = "adam";
    int microBatch = 1;
    Packing packing;
    int encoderSequence = 1;
    int imagesPerSample = 0;
    int imageTokens = 1;
    bool splitsVision = false;
    ParallelSizes sizes;
    std::string rankOrder;
    std::optional<int> zeroGroup;
    Device device;
    std::vector<RankDevice> rankDevices; ///< By pipeline rank; empty if all have `device`.
    std::vector<NetworkLevel> network;
    LinkBenchmarks benchmarks;
    GradientFusion gradientFusion;
    std::vector<CustomGroup> groups;

    bool limitsAllocator = false; ///< The memory limit caps the allocator's pool, and the runtime lies outside it.

    [[nodiscard]] bool ranksDiffer() const { return !slowdown.empty() || !rankDevices.empty(); }
    /// What an optimiser may fill.
    [[nodiscard]] std::optional<double> memoryToFill() const {
        return memoryLimit ? std::optional(*memoryLimit * (1 - memoryMargin)) : std::nullopt;
    }
};

/// Refuses a scenario that lacks something, or whose layout its model cannot take. Adds warnings.
Setup setupOf(const Scenario& scenario, Diagnostics& diagnostics, FrameworkList known = frameworks());

ParallelSizes sizesOf(const Scenario& scenario, const Layout& layout);

/// Whether memory_limit is given, and holds on this device.
bool hasOwnMemoryLimit(const Scenario& scenario, const Device& device);

} // namespace bubblescope
