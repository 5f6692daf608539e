#include "cluster/rank_grid.h"

#include "base/limits.h"
#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::size_t mostAxes = 32;

std::vector<std::string> axisNamesIn(std::string_view text) {
    std::vector<std::string> names;
    for (const std::string_view name : splitAt(text, "-")) {
        names.push_back(lowerCase(trimmed(name)));
    }
    return names;
}

} // namespace

RankGrid::RankGrid(const std::vector<GridAxis>& sizes, std::string_view order, const std::string& key) {
    const auto listed = [&](const std::string& name) {
        return std::ranges::find(m_axes, name, &GridAxis::name) != m_axes.end();
    };
    const auto append = [&](const GridAxis& axis) {
        if (m_axes.size() == mostAxes || axis.size > limits::devices / m_world) {
            refuse(key, "the grid is past the limit of {} axes and {} devices.", mostAxes, limits::devices);
        }
        m_axes.push_back(axis);
        m_strides.push_back(m_world);
        m_world *= axis.size;
    };
    m_axes.reserve(sizes.size() + 1);
    m_strides.reserve(sizes.size() + 1);
    for (const std::string& name : axisNamesIn(order)) {
        if (name.empty() || listed(name)) {
            refuse(key, "'{}' has an empty or repeated axis. Name each axis once, as in tp-cp-dp-pp.", excerpt(order));
        }
        const auto given = std::ranges::find(sizes, name, &GridAxis::name);
        append({name, given == sizes.end() ? 1 : given->size});
    }
    for (const GridAxis& axis : sizes) {
        if (listed(axis.name)) {
            continue;
        }
        if (axis.size > 1) {
            refuse(key, "the order leaves out {}, which has size {}. Add it.", excerpt(axis.name), axis.size);
        }
        append(axis);
    }
}

RankGrid::Axes RankGrid::axesOf(std::string_view names, const std::string& key) const {
    Axes axes = 0;
    for (const std::string& name : axisNamesIn(names)) {
        const auto found = std::ranges::find(m_axes, name, &GridAxis::name);
        if (found == m_axes.end()) {
            std::vector<std::string> known;
            std::ranges::transform(m_axes, std::back_inserter(known), &GridAxis::name);
            refuse(key, "there is no axis '{}'. {}", excerpt(name), suggestion(name, known));
        }
        axes |= Axes{1} << (found - m_axes.begin());
    }
    return axes;
}

int RankGrid::stride(Axes axis) const {
    return m_strides[std::countr_zero(axis)];
}

int RankGrid::coordinate(int rank, Axes axis) const {
    return rank / stride(axis) % m_axes[std::countr_zero(axis)].size;
}

std::vector<int> RankGrid::groupOf(int rank, Axes axes) const {
    std::vector<int> members{rank};
    for (std::size_t axis = 0; axis < m_axes.size(); ++axis) {
        const Axes bit = Axes{1} << axis;
        if ((axes & bit) == 0) {
            continue;
        }
        const std::vector<int> inner = std::exchange(members, {});
        const int own = coordinate(rank, bit);
        for (int position = 0; position < m_axes[axis].size; ++position) {
            for (const int member : inner) {
                members.push_back(member + (position - own) * m_strides[axis]);
            }
        }
    }
    return members;
}

std::vector<std::vector<int>> RankGrid::groups(Axes axes) const {
    std::vector<std::vector<int>> all;
    for (const int leader : groupOf(0, ~axes)) {
        all.push_back(groupOf(leader, axes));
    }
    return all;
}

int RankGrid::membersTogether(Axes axes, int devicesPerUnit) const {
    int members = 1;
    int together = 1;
    int extent = 1;
    for (std::size_t axis = 0; axis < m_axes.size(); ++axis) {
        const int size = m_axes[axis].size;
        if ((axes >> axis & 1U) != 0 && size > 1) {
            members *= size;
            together *= std::clamp(devicesPerUnit / m_strides[axis], 1, size);
            extent = m_strides[axis] * size;
        }
    }
    // Groups that would fit a unit still straddle two when their extent does not tile it.
    return together == members && m_world > devicesPerUnit && devicesPerUnit % extent != 0 ? (members + 1) / 2
                                                                                           : together;
}

bool RankGrid::shareUnits(Axes axis, int first, int second, int devicesPerUnit) const {
    const int step = stride(axis);
    const int extent = step * m_axes[std::countr_zero(axis)].size;
    // The pattern of boundaries repeats after at most devicesPerUnit blocks.
    for (int block = 0; block < std::min(m_world / extent, devicesPerUnit); ++block) {
        const int lowest = block * extent + std::min(first, second) * step;
        const int highest = block * extent + (std::max(first, second) + 1) * step - 1;
        if (lowest / devicesPerUnit != highest / devicesPerUnit) {
            return false;
        }
    }
    return true;
}

bool RankGrid::isCutEvenlyBy(int devicesPerUnit) const {
    const int inner = widestWithin(devicesPerUnit);
    const auto next = std::ranges::upper_bound(m_strides, devicesPerUnit);
    return devicesPerUnit % inner == 0 && (next == m_strides.end() ? m_world : *next) % devicesPerUnit == 0;
}

int RankGrid::widestWithin(int devices) const {
    return m_world <= devices ? m_world : *std::prev(std::ranges::upper_bound(m_strides, devices));
}

RankGrids rankGridsOf(const ParallelSizes& sizes, std::string_view order) {
    const std::string key = "parallel.rank_order";
    const std::vector<std::string> known{"tp", "cp", "ep", "dp", "pp"};
    std::vector<std::string> names = axisNamesIn(order);
    for (const std::string& name : names) {
        if (std::ranges::find(known, name) == known.end()) {
            refuse(key, "there is no axis '{}'. {}", excerpt(name), suggestion(name, known));
        }
    }
    if (std::ranges::find(names, "dp") == names.end() && sizes.dp == 1) {
        names.insert(std::ranges::find(names, "pp"), "dp");
    }
    if (std::ranges::find(names, "ep") == names.end()) {
        names.insert(std::ranges::find(names, "dp"), "ep");
    }
    const int stageRanks = sizes.dp * sizes.tp * sizes.cp;
    const std::int64_t expertRanks = std::int64_t{sizes.ep} * sizes.expertTp;
    if (stageRanks % expertRanks != 0) {
        refuse("parallel.ep",
               "ep x expert_tp = {} does not divide dp x tp x cp = {}. Lower ep or expert_tp, or raise dp.",
               expertRanks, stageRanks);
    }
    const std::string whole = fmt::to_string(fmt::join(names, "-"));
    const auto expertReplicas = static_cast<int>(stageRanks / expertRanks);
    return {RankGrid({{"tp", sizes.tp}, {"cp", sizes.cp}, {"dp", sizes.dp}, {"pp", sizes.pp}}, whole, key),
            RankGrid({{"tp", sizes.expertTp}, {"ep", sizes.ep}, {"dp", expertReplicas}, {"pp", sizes.pp}}, whole, key)};
}

} // namespace bubblescope
