#pragma once

#include "base/diagnostic.h"
#include "cluster/device.h"

#include <map>

namespace bubblescope {

inline constexpr std::string_view worldGroupName = "hccl_world_group";

/// The communication groups of a job, under HCCL's rules. Every broken rule is a refusal of cluster.groups.
class NamedGroups {
public:
    /// Initialises the world group.
    explicit NamedGroups(int world);

    /// `caller` is the world rank that makes the call; it must be a member.
    void create(const CustomGroup& group, int caller);
    void destroy(std::string_view name);

    [[nodiscard]] int size(std::string_view name) const;
    /// A group rank is a position in the list that created the group.
    [[nodiscard]] int groupRank(std::string_view name, int worldRank) const;
    [[nodiscard]] int worldRank(std::string_view name, int groupRank) const;

private:
    [[nodiscard]] const std::vector<int>& ranksOf(std::string_view name) const;

    int m_world;
    std::map<std::string, std::vector<int>, std::less<>> m_groups;
};

/// Why Atlas training servers of eight devices would refuse a group of these ranks; nothing if they accept it.
std::optional<std::string> ascendObjection(const std::vector<int>& ranks);

/// Creates the groups in turn, and warns of those that only some servers or CANN releases accept.
NamedGroups namedGroupsOf(const std::vector<CustomGroup>& groups, int world, Diagnostics& diagnostics);

} // namespace bubblescope
