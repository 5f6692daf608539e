#include "cluster/topology.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// A group's use of one level.
struct Crossing {
    std::size_t level;
    int below; ///< The members that share a unit of the level below.
    int peers; ///< The members that a rank first meets here.
    int parts; ///< The units of the level below that it joins.
    double rate;
    double latency;
};

template <class Visit>
void forEachCrossing(const Topology& topology, const GroupSpan& group, const Visit& visit) {
    int below = 1;
    for (std::size_t level = 0; below < group.size; below = group.membersAt(level++)) {
        if (const int members = group.membersAt(level); members > below) {
            const Level& links = topology.levels[level];
            const int parts = (members + below - 1) / below;
            visit(Crossing{level, below, members - below, parts, links.rateAmong(parts), links.latency.value_or(0)});
        }
    }
}

/// All levels carry their bytes at once. What leaves the fast links passes through each level up to its own.
double exchangeOver(const Topology& topology, const GroupSpan& group, double insideNode, double acrossNodes) {
    double steps = 0;
    double slowest = 0;
    forEachCrossing(topology, group, [&](const Crossing& crossing) {
        steps += (crossing.parts - 1) * crossing.latency;
        const double bytes = crossing.level == 0
                                 ? insideNode
                                 : acrossNodes * (group.size - crossing.below) / (group.size - group.perNode());
        slowest = std::max(slowest, bytes / crossing.rate);
    });
    return topology.callLatency + steps + slowest;
}

double ringTime(const Topology& topology, Collective collective, double bytes, const GroupSpan& group) {
    double rate = INFINITY;
    double ringSteps = 0;
    double treeSteps = 0;
    double slowestStep = 0;
    forEachCrossing(topology, group, [&](const Crossing& crossing) {
        // The library runs one ring through each member's port, so a unit's members add up their rates.
        const double gain = collective == Collective::AllReduce ? topology.levels[crossing.level].allReduceGain : 1;
        rate = std::min(rate, crossing.rate * crossing.below * gain);
        slowestStep = std::max(slowestStep, topology.levels[crossing.level].stepBytes / crossing.rate);
        const int unitsBelow = crossing.level == 0 ? group.size : group.unitsAt(crossing.level - 1);
        ringSteps += (unitsBelow - group.unitsAt(crossing.level)) * crossing.latency;
        treeSteps += (crossing.level == 0 ? crossing.parts - 1 : 2 * std::log2(crossing.parts)) * crossing.latency;
    });
    // Every step of a ring waits for its slowest link.
    ringSteps += (group.size - 1) * slowestStep;
    // Over many nodes a tree takes the place of an all-reduce's ring.
    const double steps = collective == Collective::AllReduce ? 2 * std::min(ringSteps, treeSteps) : ringSteps;
    return topology.callLatency + steps + bytesSent(collective, bytes, group.size) / rate;
}

} // namespace

double bytesSent(Collective collective, double bytes, int ranks) {
    const double others = bytes * (ranks - 1) / ranks;
    switch (collective) {
    case Collective::AllReduce:
        return 2 * others;
    case Collective::AllToAll:
        return others / ranks;
    case Collective::ParameterServer:
        return bytes * (ranks - 1);
    default:
        return others;
    }
}

std::size_t GroupSpan::level() const {
    std::size_t level = 0;
    while (membersAt(level) < size) {
        ++level;
    }
    return level;
}

GroupSpan GroupSpan::inner(int count) const {
    GroupSpan span{count};
    std::ranges::transform(together, span.together.begin(), [&](int members) { return std::min(members, count); });
    return span;
}

GroupSpan GroupSpan::outer(int count) const {
    GroupSpan span{size / count};
    std::ranges::transform(together, span.together.begin(),
                           [&](int members) { return members > 0 ? std::max(1, members / count) : 0; });
    return span;
}

GroupSpan GroupSpan::pairAt(std::size_t level) {
    GroupSpan span{2};
    std::fill_n(span.together.begin(), level, 1);
    return span;
}

double Level::rateAmong(int peers) const {
    if (meshPeers > 0) {
        return rate * std::clamp(peers - 1, 1, meshPeers) / meshPeers;
    }
    const double members = std::max(2, peers);
    return rate * (1 - pairLoss / members) / (sharedBus ? members / 2 : 1) / (1 + wideLoss * std::log2(members / 2));
}

GroupSpan Topology::spanOf(const RankGrid& grid, RankGrid::Axes axes) const {
    GroupSpan span{grid.groupSize(axes)};
    for (std::size_t level = 0; level + 1 < levels.size(); ++level) {
        span.together.at(level) = grid.membersTogether(axes, levels[level].devices);
    }
    return span;
}

std::size_t Topology::levelBetween(const RankGrid& grid, RankGrid::Axes axis, int first, int second) const {
    std::size_t level = 0;
    while (level + 1 < levels.size() && !grid.shareUnits(axis, first, second, levels[level].devices)) {
        ++level;
    }
    return level;
}

double Topology::time(Collective collective, double bytes, const GroupSpan& group) const {
    if (group.size <= 1 || bytes <= 0) {
        return 0;
    }
    switch (collective) {
    case Collective::AllToAll: {
        const double pair = bytes / group.size / group.size;
        return exchangeOver(*this, group, pair * (group.perNode() - 1) / levels.front().allToAllShare,
                            pair * (group.size - group.perNode()) / levels.back().allToAllShare);
    }
    case Collective::ParameterServer: {
        // Every replica passes through the server's own links, in and then out.
        double perByte = 0;
        forEachCrossing(*this, group, [&](const Crossing& crossing) { perByte += crossing.peers / crossing.rate; });
        return 2 * (callLatency + bytes * perByte);
    }
    case Collective::Ring:
        return (group.size - 1) * transferTime(bytes / group.size, group.level());
    default:
        return ringTime(*this, collective, bytes, group);
    }
}

double Topology::exchangeTime(double insideNode, double acrossNodes, const GroupSpan& group) const {
    return exchangeOver(*this, group, insideNode, acrossNodes);
}

double Topology::transferTime(double bytes, std::size_t level) const {
    return callLatency + (levels[level].latency.value_or(0) + bytes / levels[level].rateAmong(2));
}

int usedDomain(const Device& device, const RankGrids& grids) {
    constexpr int largestHost = 16;
    const int domain = device.domain;
    if (grids.dense.world() <= domain || (domain <= device.devicesPerNode && domain <= largestHost)) {
        return domain;
    }
    // Best is a size at which the groups of both grids are cut evenly; failing that, one that keeps the inner ones
    // whole.
    for (int used = domain; 2 * used > domain; --used) {
        if (grids.dense.isCutEvenlyBy(used) && grids.expert.isCutEvenlyBy(used)) {
            return used;
        }
    }
    const int whole = std::max(grids.dense.widestWithin(domain), grids.expert.widestWithin(domain));
    return domain / whole * whole;
}

Topology topologyOf(const Device& device, std::span<const NetworkLevel> network, const RankGrids& grids) {
    const int used = usedDomain(device, grids);
    Topology topology{{{.devices = used,
                        .rate = device.intraNodeRate,
                        .latency = device.intraNodeLatency,
                        .meshPeers = device.switched ? 0 : std::min(device.devicesPerNode, used) - 1,
                        .sharedBus = device.sharedBus}}};
    if (network.size() >= mostLevels) {
        refuse("cluster.network", "has {} levels, and the limit is {}. Merge those of one rate.", network.size(),
               mostLevels - 1);
    }
    static const std::array<NetworkLevel, 1> flat{};
    int below = device.domain;
    double rate = INFINITY;
    for (const NetworkLevel& level : network.empty() ? flat : network) {
        const bool isLast = topology.levels.size() >= network.size();
        if (!isLast && (!level.devices || *level.devices <= below || *level.devices % below != 0)) {
            refuse(
                "cluster.network",
                "level {} must join whole units of the {} devices below it. Set its devices to a multiple, such as {}.",
                topology.levels.size(), below, 2 * below);
        }
        if (isLast && level.devices < grids.dense.world() && level.devices) {
            refuse("cluster.network", "joins {} devices, but the job has {}. Add a level that joins them all.",
                   *level.devices, grids.dense.world());
        }
        // Traffic passes through the levels below on its way up.
        rate = std::min(rate, (level.gbS ? *level.gbS * 1e9 : device.interNodeRate) / *level.oversubscription);
        below = level.devices.value_or(0);
        topology.levels.push_back({isLast ? 0 : below / device.domain * used, rate,
                                   level.latencyUs ? *level.latencyUs * 1e-6 : device.interNodeLatency});
    }
    return topology;
}

} // namespace bubblescope
