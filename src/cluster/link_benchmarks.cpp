#include "cluster/link_benchmarks.h"

#include <cmath>

namespace bubblescope {
namespace {

Topology withRatesScaled(Topology topology, std::size_t level, double factor) {
    const std::size_t end = level == 0 ? 1 : topology.levels.size();
    for (std::size_t index = level; index < end; ++index) {
        topology.levels[index].rate *= factor;
    }
    return topology;
}

Topology matchedToOne(const Topology& topology, const LinkBenchmark& timed, const Device& device, const char* key) {
    if (!timed.bytes || !timed.seconds) {
        refuse(key, "needs both bytes and seconds. Open the output of nccl-tests to fill them in.");
    }
    const int spacing = std::max(1, device.devicesPerNode / timed.devicesPerNode.value_or(device.devicesPerNode));
    GroupSpan group{*timed.devices};
    for (std::size_t level = 0; level + 1 < topology.levels.size(); ++level) {
        const int unit = level == 0 ? device.domain : topology.levels[level].devices;
        group.together.at(level) = std::clamp(unit / spacing, 1, group.size);
    }
    constexpr std::array kinds{Collective::AllReduce, Collective::AllGather, Collective::ReduceScatter,
                               Collective::AllToAll};
    const Collective kind = kinds.at(static_cast<std::size_t>(*timed.collective));
    const double bytes = *timed.bytes * (kind == Collective::AllToAll ? group.size : 1);
    const auto timeAt = [&](double factor) {
        return withRatesScaled(topology, group.level(), factor).time(kind, bytes, group);
    };
    // Switches that sum by themselves speed up only the all-reduce, so on the fast links it cannot raise the rate.
    double slow = 1e-3;
    double fast = kind == Collective::AllReduce && group.level() == 0 ? 1 : 1e2;
    // Where another level sets the time, the test shows only that this one is fast enough.
    const double wanted = std::max(*timed.seconds, 1.001 * timeAt(fast));
    while (fast > slow * 1.0001) {
        const double middle = std::sqrt(slow * fast);
        (timeAt(middle) > wanted ? slow : fast) = middle;
    }
    return withRatesScaled(topology, group.level(), fast);
}

} // namespace

Topology matchedTo(Topology topology, const LinkBenchmarks& benchmarks, const Device& device) {
    if (benchmarks.oneNode) {
        topology = matchedToOne(topology, *benchmarks.oneNode, device, "cluster.benchmarks.one_node");
    }
    if (benchmarks.severalNodes) {
        topology = matchedToOne(topology, *benchmarks.severalNodes, device, "cluster.benchmarks.several_nodes");
    }
    return topology;
}

} // namespace bubblescope
