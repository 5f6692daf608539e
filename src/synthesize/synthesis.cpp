#include "synthesize/synthesis.h"

#include "schedule/schedules.h"
#include "simulate/engine.h"
#include "simulate/memory.h"
#include "simulate/transfers.h"
#include "synthesize/order_search.h"

namespace bubblescope {
namespace {

std::vector<Order> builtInOrders(const PipelineShape& shape) {
    std::vector<Order> orders;
    for (const Schedule& schedule : schedules()) {
        if (schedule.source == OrderSource::Generated && schedule.placement == shape.placement.kind() &&
            canRun(schedule, {shape})) {
            Order order = generateOrder(schedule, {shape});
            if (std::ranges::find(orders, order) == orders.end()) {
                orders.push_back(std::move(order));
            }
        }
    }
    return orders;
}

/// The simulator has the last word, since it also knows blocking transfers, fused blocks and gradient reduction.
std::pair<double, double> excessAndTime(const Order& order, const StageCosts& costs) {
    double excess = 0;
    for (int rank = 0; rank < std::ssize(order.rows); ++rank) {
        excess = std::max(excess, costs.excess(memoryPeak(order, costs, rank).total, rank));
    }
    const Program program = compileWithTransfers(order, costs.transferMode);
    return {excess, Engine(program).stepTime(costs)};
}

} // namespace

Order synthesise(const PipelineShape& shape, const StageCosts& costs, const Progress& progress) {
    if (shape.seqSplits > 1) {
        refuse("parallel.seq_splits",
               "a synthesised schedule cannot split sequences. Set it to 1, or choose a built-in schedule.");
    }
    std::vector<Order> candidates = builtInOrders(shape);
    if (!shape.forwardOnly) {
        const Streams streams(shape, costs);
        std::vector<StreamRows> starts(candidates.size());
        std::ranges::transform(candidates, starts.begin(), Streams::rowsOf);
        for (const TimedRows& found : searchOrders(streams, starts, costs.units, progress)) {
            if (!found.rows.empty()) {
                candidates.insert(candidates.begin(), streams.orderOf(found.rows));
            }
        }
    }
    std::vector<std::pair<double, double>> scores;
    for (const Order& order : candidates) {
        progress.throwIfCancelled();
        scores.push_back(excessAndTime(order, costs));
    }
    return std::move(candidates[std::ranges::min_element(scores) - scores.begin()]);
}

} // namespace bubblescope
