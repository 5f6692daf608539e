#include "evaluate/order_trial.h"

#include "scenario/layering.h"
#include "schedule/notation.h"
#include "simulate/program.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

Order editableOrder(const Evaluation& evaluation) {
    const Layout& layout = evaluation.layout;
    if (layout.shape.seqSplits > 1) {
        refuse("parallel.seq_splits", "an order with split sequences cannot be edited. Set it to 1 first.");
    }
    Order order = *evaluation.order;
    removeTransfers(order);
    order.shape.microbatches /= layout.runs;
    for (Row& row : order.rows) {
        row.resize(row.size() / layout.runs);
    }
    return order;
}

Scenario withOrder(const Scenario& scenario, const Order& order) {
    return layered(scenario,
                   {{"order", writeOrderRows(order)}, {"parallel", {{"schedule", "custom"}, {"group_size", nullptr}}}});
}

Evaluation tryOrder(const Evaluation& base, Order order) {
    Resolution resolution = static_cast<const Resolution&>(base);
    resolution.layout.schedule = &scheduleNamed("custom");
    resolution.layout.customOrder = std::make_shared<const Order>(std::move(order));
    std::erase_if(resolution.diagnostics,
                  [](const Diagnostic& each) { return each.key == "order" || each.key == "memory_limit"; });
    if (const Framework* framework = resolution.framework; framework != nullptr && !framework->loadsOrders) {
        addOnce(resolution.diagnostics, {{Severity::Error, "training.framework",
                                          std::string(framework->name) + " cannot load a custom order."}});
    }
    return evaluate(prepare(std::move(resolution)));
}

std::optional<std::pair<int, int>> validOffsets(const Order& order, OrderEdit move) {
    const auto runs = [&](int offset) {
        move.offset = offset;
        return !compile(edited(order, move), TransferMode::Async).deadlocks;
    };
    const auto furthest = [&](int direction, int room) {
        int valid = 0;
        int invalid = room + 1;
        // Most blocks can move a few places only, so the steps start small.
        for (int step = 1; valid + 1 < invalid; step *= step <= room ? 2 : 1) {
            const int tried = std::min(valid + step, (valid + invalid) / 2);
            (runs(direction * tried) ? valid : invalid) = tried;
        }
        return direction * valid;
    };
    if (!runs(0)) {
        return std::nullopt;
    }
    const auto blocks = static_cast<int>(blockStarts(order.rows[move.rank]).size());
    const auto count = static_cast<int>(move.blocks.size());
    return std::pair(furthest(-1, move.blocks.back() + 1 - count), furthest(1, blocks - move.blocks.front() - count));
}

std::optional<OrderEdit> moveAhead(const Order& order, const Deadlock& deadlock, std::size_t stuck) {
    const std::vector<StuckAction>& cycle = deadlock.cycle;
    for (std::size_t index = stuck; index < stuck + cycle.size(); ++index) {
        const StuckAction& behind = cycle[index % cycle.size()];
        const StuckAction& ahead = cycle[(index + 1) % cycle.size()];
        if (!behind.next && !isTransfer(behind.action.kind) && !isTransfer(ahead.action.kind)) {
            const Row& row = order.rows[behind.rank];
            const int block = blockHolding(row, behind.action);
            return OrderEdit{OrderEdit::Kind::Move, behind.rank, {block}, blockHolding(row, ahead.action) - block};
        }
    }
    return std::nullopt;
}

} // namespace bubblescope
