#pragma once

#include "evaluate/evaluation.h"
#include "schedule/order_edits.h"

namespace bubblescope {

/// One run of the evaluation's order without its transfers, which is what can be edited by hand. Refuses an order
/// with split sequences.
Order editableOrder(const Evaluation& evaluation);

/// The scenario with this order as its custom schedule.
Scenario withOrder(const Scenario& scenario, const Order& order);

/// The figures of withOrder(), without the time that it takes to write the order and read it again. Of the launch
/// rules, only the one against custom orders is applied anew.
Evaluation tryOrder(const Evaluation& base, Order order);

/// The least and the greatest offset at which the move does not deadlock. Nothing if the order deadlocks as it is.
std::optional<std::pair<int, int>> validOffsets(const Order& order, OrderEdit move);

/// Moves an action of the deadlock's cycle ahead of the one that it stands behind. For one that stands behind none,
/// it moves the action that it waits for.
std::optional<OrderEdit> moveAhead(const Order& order, const Deadlock& deadlock, std::size_t stuck);

} // namespace bubblescope
