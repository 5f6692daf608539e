#pragma once

#include "cluster/device.h"
#include "cluster/rank_grid.h"

namespace bubblescope {

struct RankGroup {
    std::string name;       ///< "tp", "ep", "expert dp", or a custom group's.
    std::vector<int> ranks; ///< A member's group rank is its position here.
    int nodes = 1;
    bool custom = false;
    std::string objection; ///< Why an Ascend server would refuse it; told for custom groups and on Ascend devices.

    [[nodiscard]] bool crossesNodes() const { return nodes > 1; }
};

/// Describes a group on nodes of this size.
RankGroup rankGroupOf(std::string name, std::vector<int> ranks, int devicesPerNode);

/// Where ranks lie and which groups they are in. Nothing in it grows with the number of devices.
class ClusterMap {
public:
    /// Refuses an order or sizes that make no grid.
    ClusterMap(const Cluster& cluster, const ParallelSizes& sizes, std::string_view rankOrder);

    [[nodiscard]] int devices() const { return m_grids.dense.world(); }
    [[nodiscard]] int devicesPerNode() const { return m_device.devicesPerNode; }
    [[nodiscard]] int nodes() const { return nodeOf(devices() - 1) + 1; }
    [[nodiscard]] int nodeOf(int rank) const { return rank / devicesPerNode(); }
    /// Of a rack or pod, those that the job uses; 0 where the fast links end at the node.
    [[nodiscard]] int devicesPerRack() const { return m_devicesPerRack; }
    [[nodiscard]] int racksOf(const std::vector<int>& ranks) const {
        return m_devicesPerRack > 0 ? rankGroupOf({}, ranks, m_devicesPerRack).nodes : 0;
    }
    [[nodiscard]] int pipelineRankOf(int rank) const { return m_grids.dense.coordinate(rank, m_pipelineAxis); }

    /// The rank's groups of more than one member, then the custom groups that hold it.
    [[nodiscard]] std::vector<RankGroup> groupsOf(int rank) const;

private:
    Device m_device;
    ParallelSizes m_sizes;
    RankGrids m_grids;
    RankGrid::Axes m_pipelineAxis;
    std::vector<CustomGroup> m_custom;
    int m_devicesPerRack = 0;
};

} // namespace bubblescope
