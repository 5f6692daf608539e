#include "cluster/cluster_map.h"

#include "cluster/hccl/named_groups.h"
#include "cluster/topology.h"

namespace bubblescope {

RankGroup rankGroupOf(std::string name, std::vector<int> ranks, int devicesPerNode) {
    std::vector<int> nodes(ranks.size());
    std::ranges::transform(ranks, nodes.begin(), [&](int rank) { return rank / devicesPerNode; });
    std::ranges::sort(nodes);
    const auto count = static_cast<int>(std::unique(nodes.begin(), nodes.end()) - nodes.begin());
    return {std::move(name), std::move(ranks), count};
}

ClusterMap::ClusterMap(const Cluster& cluster, const ParallelSizes& sizes, std::string_view rankOrder)
    : m_device(deviceOf(cluster)), m_sizes(sizes), m_grids(rankGridsOf(sizes, rankOrder)),
      m_pipelineAxis(m_grids.dense.axesOf("pp")), m_custom(cluster.groups) {
    const int used = usedDomain(m_device, m_grids);
    if (m_device.domain > m_device.devicesPerNode) {
        m_devicesPerRack = used;
    } else if (m_device.domain == m_device.devicesPerNode) {
        m_device.devicesPerNode = used;
    }
}

std::vector<RankGroup> ClusterMap::groupsOf(int rank) const {
    std::vector<RankGroup> groups;
    const auto add = [&](std::string name, std::vector<int> ranks, bool custom) {
        RankGroup& group = groups.emplace_back(rankGroupOf(std::move(name), std::move(ranks), devicesPerNode()));
        group.custom = custom;
        if (custom || m_device.library == CollectiveLibrary::Hccl) {
            group.objection = ascendObjection(group.ranks).value_or("");
        }
    };
    const auto addAlong = [&](const RankGrid& grid, const char* axis, const char* name) {
        if (std::vector<int> ranks = grid.groupOf(rank, grid.axesOf(axis)); ranks.size() > 1) {
            add(name, std::move(ranks), false);
        }
    };
    for (const char* axis : {"tp", "cp", "dp", "pp"}) {
        addAlong(m_grids.dense, axis, axis);
    }
    if (m_sizes.ep > 1 || m_sizes.expertTp != m_sizes.tp) {
        addAlong(m_grids.expert, "ep", "ep");
        addAlong(m_grids.expert, "tp", "expert tp");
        addAlong(m_grids.expert, "dp", "expert dp");
    }
    for (const CustomGroup& group : m_custom) {
        if (std::ranges::find(group.ranks, rank) != group.ranks.end()) {
            add(group.name, group.ranks, true);
        }
    }
    return groups;
}

} // namespace bubblescope
