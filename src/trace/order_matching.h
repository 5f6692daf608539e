#pragma once

#include "schedule/schedules.h"

namespace bubblescope {

struct MatchedSchedule {
    const Schedule* schedule = nullptr;
    OrderRequest request;
};

/// The built-in schedule that generates these very rows. `preferred` settles a tie.
std::optional<MatchedSchedule> scheduleGenerating(const Order& order, std::string_view preferred);

/// For rows of which only the kinds are known: a built-in schedule that alternates forwards and backwards alike, with
/// the first of `chunkCounts` that has one. Failing that, the usual order for the first count that fits.
std::optional<Order> orderToCountAgainst(const std::vector<Row>& rows, const std::vector<int>& chunkCounts,
                                         std::string_view preferred);

/// Gives a row's n-th forward, backward or weight gradient the stage and micro-batch of the model row's n-th.
/// False when their numbers differ.
[[nodiscard]] bool countAgainst(const Row& model, Row& row);

} // namespace bubblescope
