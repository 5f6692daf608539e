#pragma once

#include "base/diagnostic.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

struct GridAxis {
    std::string name;
    int size = 1;
};

/// Ranks numbered over named axes, the first of which varies fastest.
class RankGrid {
public:
    /// One bit for each axis.
    using Axes = std::uint32_t;

    RankGrid() = default;
    /// `order` is like "tp-dp-pp". It may leave out axes of size 1, and name axes that `sizes` lacks, which then have
    /// size 1. Refusals name `key`.
    RankGrid(const std::vector<GridAxis>& sizes, std::string_view order, const std::string& key);

    [[nodiscard]] int world() const { return m_world; }
    /// The axes in a name like "dp" or "tp-pp". Refusals name `key`.
    [[nodiscard]] Axes axesOf(std::string_view names, const std::string& key = {}) const;
    [[nodiscard]] int stride(Axes axis) const;
    [[nodiscard]] int coordinate(int rank, Axes axis) const;

    /// The ranks that differ from `rank` only along the axes, ascending.
    [[nodiscard]] std::vector<int> groupOf(int rank, Axes axes) const;
    /// Every group along the axes, ascending.
    [[nodiscard]] std::vector<std::vector<int>> groups(Axes axes) const;
    [[nodiscard]] int groupSize(Axes axes) const { return membersTogether(axes, m_world); }
    /// The members of such a group that share a node, or any other unit of that many devices. It is the worst case over
    /// the groups, found without visiting them.
    [[nodiscard]] int membersTogether(Axes axes, int devicesPerUnit) const;
    /// Whether every rank at one coordinate of an axis shares a unit with its peer at another.
    [[nodiscard]] bool shareUnits(Axes axis, int first, int second, int devicesPerUnit) const;

    /// Whether units of so many devices hold whole groups of the inner axes, and equal parts of the next one's.
    [[nodiscard]] bool isCutEvenlyBy(int devicesPerUnit) const;
    /// The most ranks that whole inner axes span within so many devices.
    [[nodiscard]] int widestWithin(int devices) const;

private:
    std::vector<GridAxis> m_axes;
    std::vector<int> m_strides;
    int m_world = 1;
};

/// The two grids of a parallel layout. Experts reuse the ranks of a pipeline stage with sizes of their own.
struct RankGrids {
    RankGrid dense;  ///< tp, cp, dp, pp.
    RankGrid expert; ///< tp, ep, dp, pp.
};

struct ParallelSizes {
    int dp = 1;
    int tp = 1;
    int cp = 1;
    int pp = 1;
    int ep = 1;
    int expertTp = 1;
};

/// An order without ep has it just before dp, as in Megatron. Refuses sizes that do not divide.
RankGrids rankGridsOf(const ParallelSizes& sizes, std::string_view order);

} // namespace bubblescope
