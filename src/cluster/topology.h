#pragma once

#include "cluster/device.h"
#include "cluster/rank_grid.h"
#include "scenario/field.h"

#include <array>
#include <span>
#include <vector>

namespace bubblescope {

enum class Collective { AllReduce, AllGather, ReduceScatter, AllToAll, Ring, ParameterServer };
constexpr EnumNames<6> enumNames(Collective) {
    return {"all-reduce", "all-gather", "reduce-scatter", "all-to-all", "ring", "parameter-server"};
}

/// What the busiest of `ranks` ranks sends. `bytes` is the whole tensor, uncut along the group.
double bytesSent(Collective collective, double bytes, int ranks);

inline constexpr std::size_t mostLevels = 8;

/// How a group lies on the levels of a network. All groups along the same axes share it, so one stands for them all.
struct GroupSpan {
    int size = 1;
    /// By level, the members that share one of its units. Zero stands for all of them.
    std::array<int, mostLevels> together{};

    [[nodiscard]] int membersAt(std::size_t level) const { return together[level] > 0 ? together[level] : size; }
    [[nodiscard]] int unitsAt(std::size_t level) const { return (size + membersAt(level) - 1) / membersAt(level); }
    [[nodiscard]] int perNode() const { return membersAt(0); }
    [[nodiscard]] int nodes() const { return unitsAt(0); }
    /// The innermost level whose unit holds the whole group.
    [[nodiscard]] std::size_t level() const;
    /// The first `count` members, and the groups that link such parts.
    [[nodiscard]] GroupSpan inner(int count) const;
    [[nodiscard]] GroupSpan outer(int count) const;
    /// Two ranks that first meet at this level.
    static GroupSpan pairAt(std::size_t level);
};

/// The links that join the devices of one unit, such as a node. Each device has a port of its own at every level.
struct Level {
    int devices = 0;               ///< In one unit; 0 at the outermost level, which joins all.
    double rate = 1;               ///< Bytes/s, per device and direction.
    std::optional<double> latency; ///< Of one step.
    int meshPeers = 0;             ///< With direct links, the peers that share a device's rate; 0 with a switch.

    bool sharedBus = false;   ///< Its pairs of devices share one rate.
    double pairLoss = 0;      ///< A group of n members misses this over n of the rate: few use fewer channels.
    double wideLoss = 0;      ///< Time added for each doubling of the units joined, by waits for the slowest.
    double stepBytes = 0;     ///< What each step of a ring through this level costs beyond its data.
    double allToAllShare = 1; ///< Of the rate, for the library's all-to-all.
    double allReduceGain = 1; ///< Of a fused all-reduce over a scatter and a gather.

    [[nodiscard]] double rateAmong(int peers) const;
};

struct Topology {
    std::vector<Level> levels; ///< Innermost first, and at most mostLevels.
    double callLatency = 0;    ///< Of any collective or transfer.

    [[nodiscard]] GroupSpan spanOf(const RankGrid& grid, RankGrid::Axes axes) const;
    /// The innermost level at which the ranks at two coordinates of an axis all meet their peers.
    [[nodiscard]] std::size_t levelBetween(const RankGrid& grid, RankGrid::Axes axis, int first, int second) const;

    /// `bytes` as for bytesSent().
    [[nodiscard]] double time(Collective collective, double bytes, const GroupSpan& group) const;
    /// An all-to-all in which each rank sends these bytes within its own node, and out of it.
    [[nodiscard]] double exchangeTime(double insideNode, double acrossNodes, const GroupSpan& group) const;
    [[nodiscard]] double transferTime(double bytes, std::size_t level) const;
};

/// The devices of each rack that the job uses. A scheduler hands out racks in segments that hold whole groups, so
/// groups of 64 take 64 of 72. The devices of a host are all used.
int usedDomain(const Device& device, const RankGrids& grids);

/// The fast links and the network outside them, at their data-sheet rates. Refuses levels that do not nest.
Topology topologyOf(const Device& device, std::span<const NetworkLevel> network, const RankGrids& grids);

} // namespace bubblescope
