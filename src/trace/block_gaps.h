#pragma once

#include "trace/step_figures.h"
#include "trace/traced_steps.h"

#include <span>

namespace bubblescope {

inline constexpr std::array blockMeans{&CellMeans::forward, &CellMeans::backward, &CellMeans::backwardInput,
                                       &CellMeans::backwardWeight, &CellMeans::fused};

/// The time between blocks that no dependency accounts for, and that the steps show alike. Tables are by cell.
struct BlockGaps {
    std::vector<CellMeans> launch;    ///< The usual gap before a block that had only its own rank to wait for.
    std::vector<CellMeans> recurring; ///< The mean gap, long waits included, that a typical step has before a block.
    double transfer = 0;              ///< From a remote input's end to the launch of a block that waited for it.
    double quickHandOver = 0;         ///< Likewise to the block's start, when neither rank kept the other waiting.
};

BlockGaps blockGapsOf(std::span<const TracedStep> steps);

/// Member by member, over tables of one size.
std::vector<CellMeans> medianByCell(const std::vector<std::vector<CellMeans>>& tables);

} // namespace bubblescope
