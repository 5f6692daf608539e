#include "schedule/order.h"

#include "schedule/dependency.h"

namespace bubblescope {

void keepForwardsOnly(Order& order) {
    order.shape.forwardOnly = true;
    for (Row& row : order.rows) {
        std::erase_if(row, [](Action action) { return !flowsForward(action.kind); });
        for (Action& action : row) {
            action.fused = false;
        }
    }
}

void removeTransfers(Order& order) {
    order.listsTransfers = false;
    for (Row& row : order.rows) {
        std::erase_if(row, [](Action action) { return isTransfer(action.kind); });
    }
}

Order repeated(Order order, int runs) {
    for (Row& row : order.rows) {
        const std::size_t length = row.size();
        row.reserve(length * runs);
        for (std::size_t index = length; index < length * runs; ++index) {
            row.push_back(row[index - length]);
            row.back().microbatch += order.shape.microbatches;
        }
    }
    order.shape.microbatches *= runs;
    return order;
}

} // namespace bubblescope
