#include "cluster/hccl/named_groups.h"

#include "base/text.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace bubblescope {
namespace {

constexpr const char* groupsKey = "cluster.groups";
constexpr std::size_t longestGroupName = 127;
constexpr std::size_t mostMembers = 32768;
constexpr std::size_t mostMembersBeforeCann8 = 4096;

} // namespace

NamedGroups::NamedGroups(int world) : m_world(world) {
    std::vector<int>& all = m_groups[std::string(worldGroupName)];
    all.resize(world);
    std::iota(all.begin(), all.end(), 0);
}

void NamedGroups::create(const CustomGroup& group, int caller) {
    const std::string name = excerpt(group.name);
    if (group.name.empty() || group.name.size() > longestGroupName) {
        refuse(groupsKey, "the name '{}' has {} characters. Use 1 to {}.", name, group.name.size(), longestGroupName);
    }
    if (m_groups.contains(group.name)) {
        refuse(groupsKey, "a group '{}' exists already. Choose another name.", name);
    }
    if (group.ranks.empty() || group.ranks.size() > mostMembers) {
        refuse(groupsKey, "'{}' has {} ranks. Give 1 to {}.", name, group.ranks.size(), mostMembers);
    }
    std::vector<int> sorted = group.ranks;
    std::ranges::sort(sorted);
    if (sorted.front() < 0 || sorted.back() >= m_world) {
        refuse(groupsKey, "'{}' has rank {}. The job's ranks are 0 to {}.", name,
               sorted.front() < 0 ? sorted.front() : sorted.back(), m_world - 1);
    }
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
        refuse(groupsKey, "'{}' has rank {} twice. List each rank once.", name, *twice);
    }
    if (!std::ranges::binary_search(sorted, caller)) {
        refuse(groupsKey, "rank {} is not in '{}'. Only its members may create a group.", caller, name);
    }
    m_groups.emplace(group.name, group.ranks);
}

void NamedGroups::destroy(std::string_view name) {
    if (name == worldGroupName) {
        refuse(groupsKey, "{} cannot be destroyed. Name a group that you created.", name);
    }
    if (m_groups.erase(std::string(name)) == 0) {
        refuse(groupsKey, "there is no group '{}' to destroy. Create it first.", excerpt(name));
    }
}

const std::vector<int>& NamedGroups::ranksOf(std::string_view name) const {
    const auto found = m_groups.find(name);
    if (found == m_groups.end()) {
        refuse(groupsKey, "there is no group '{}'. Create it first.", excerpt(name));
    }
    return found->second;
}

int NamedGroups::size(std::string_view name) const {
    return static_cast<int>(ranksOf(name).size());
}

int NamedGroups::groupRank(std::string_view name, int worldRank) const {
    const std::vector<int>& ranks = ranksOf(name);
    const auto found = std::ranges::find(ranks, worldRank);
    if (found == ranks.end()) {
        refuse(groupsKey, "world rank {} is not in '{}'. Ask for one of its members.", worldRank, excerpt(name));
    }
    return static_cast<int>(found - ranks.begin());
}

int NamedGroups::worldRank(std::string_view name, int groupRank) const {
    if (groupRank < 0 || groupRank >= size(name)) {
        refuse(groupsKey, "'{}' has no group rank {}. Its group ranks are 0 to {}.", excerpt(name), groupRank,
               size(name) - 1);
    }
    return ranksOf(name)[groupRank];
}

std::optional<std::string> ascendObjection(const std::vector<int>& ranks) {
    constexpr int serverSize = 8;
    std::map<int, unsigned> devicesByServer;
    for (const int rank : ranks) {
        devicesByServer[rank / serverSize] |= 1U << (rank % serverSize);
    }
    for (const auto& [server, devices] : devicesByServer) {
        const int count = std::popcount(devices);
        if (count != std::popcount(devicesByServer.begin()->second)) {
            return "its servers give different numbers of devices";
        }
        if (!std::has_single_bit(static_cast<unsigned>(count))) {
            return fmt::format("server {} gives {} devices, not 1, 2, 4 or 8", server, count);
        }
        if (count < serverSize && (devices & 0x0FU) != 0 && (devices & 0xF0U) != 0) {
            return fmt::format("on server {} it lies neither within devices 0-3 nor within 4-7", server);
        }
    }
    return std::nullopt;
}

NamedGroups namedGroupsOf(const std::vector<CustomGroup>& groups, int world, Diagnostics& diagnostics) {
    NamedGroups named(world);
    for (const CustomGroup& group : groups) {
        named.create(group, group.ranks.empty() ? 0 : group.ranks.front());
        if (group.ranks.size() > mostMembersBeforeCann8) {
            diagnostics.push_back(warning(groupsKey, "'{}' has more than {} ranks, which needs CANN 8.0 or later.",
                                          group.name, mostMembersBeforeCann8));
        }
        if (const auto objection = ascendObjection(group.ranks)) {
            diagnostics.push_back(
                warning(groupsKey, "an Ascend Atlas server would refuse '{}': {}.", group.name, *objection));
        }
    }
    return named;
}

} // namespace bubblescope
