#pragma once

#include "schedule/action.h"
#include "schedule/placement.h"

namespace bubblescope {

using Row = std::vector<Action>;

/// What the actions of an order range over.
struct PipelineShape {
    Placement placement;
    int microbatches = 1;
    int seqSplits = 1;
    bool forwardOnly = false;

    /// The rank that runs a stage for a micro-batch.
    [[nodiscard]] int rankOf(int stage, int microbatch) const {
        if (placement.kind() == PlacementKind::Bidirectional && microbatch >= microbatches / 2) {
            return placement.ranks() - 1 - stage;
        }
        return placement.rankOfCell(placement.cellOfStage(stage));
    }
    bool operator==(const PipelineShape&) const = default;
};

/// For each rank, its actions in the order that it runs them. It knows nothing of time.
struct Order {
    PipelineShape shape;
    std::vector<Row> rows;
    bool listsTransfers = false;

    bool operator==(const Order&) const = default;
};

/// Drops every backward and its transfers, for inference.
void keepForwardsOnly(Order& order);
void removeTransfers(Order& order);

/// The order run so many times in a row, each time on further micro-batches.
Order repeated(Order order, int runs);

} // namespace bubblescope
