#pragma once

#include "schedule/order.h"

namespace bubblescope {

/// A change by hand to some blocks of one rank. The order must list no transfers.
struct OrderEdit {
    enum class Kind { Move, Split, Join };

    Kind kind = Kind::Move;
    int rank = 0;
    std::vector<int> blocks; ///< Their places among the rank's blocks, ascending. A fused pair is one block.
    int offset = 0;          ///< How many other blocks each one passes; negative is earlier.
};

/// For each block of a row, the index of its first action.
std::vector<int> blockStarts(const Row& row);

/// The place of the block that holds an action, which must be in the row.
int blockHolding(const Row& row, Action action);

/// A move stops at the ends of the row, and keeps each I ahead of its W. A split gives I with its W right behind, and
/// a join gives B where I stood. Blocks that the edit does not suit stay as they are.
Order edited(Order order, const OrderEdit& edit);

/// The same edit for every micro-batch: it takes all blocks of the same kinds and stages.
OrderEdit forAllMicrobatches(const Order& order, const OrderEdit& edit);

} // namespace bubblescope
