#include "trace/order_matching.h"

#include "base/limits.h"

#include <algorithm>

namespace bubblescope {
namespace {

using SameAction = bool (*)(Action, Action);

bool givesInputGradient(Action action) {
    return action.kind == ActionKind::Backward || action.kind == ActionKind::BackwardInput;
}

bool isAlike(Action left, Action right) {
    return left.kind == right.kind || (givesInputGradient(left) && givesInputGradient(right));
}

bool generates(const MatchedSchedule& candidate, const std::vector<Row>& rows, SameAction same) {
    if (!canRun(*candidate.schedule, candidate.request)) {
        return false;
    }
    for (int rank = 0; rank < std::ssize(rows); ++rank) {
        if (!std::ranges::equal(candidate.schedule->row(candidate.request, rank), rows[rank], same)) {
            return false;
        }
    }
    return true;
}

/// Several schedules agree at some sizes; the user's own comes first, then the commonest.
std::vector<const Schedule*> schedulesByLikelihood(std::string_view preferred, int chunks) {
    std::vector<const Schedule*> result;
    for (const Schedule& schedule : schedules()) {
        if (schedule.source == OrderSource::Generated && (schedule.chunks == 0 || schedule.chunks == chunks)) {
            result.push_back(&schedule);
        }
    }
    std::ranges::stable_sort(result, {}, [&](const Schedule* schedule) {
        return std::pair(schedule->name != preferred, schedule->name != (chunks == 1 ? "1f1b" : "interleaved"));
    });
    return result;
}

std::optional<MatchedSchedule> firstGenerating(const std::vector<Row>& rows, PipelineShape shape,
                                               std::string_view preferred, SameAction same) {
    const int ranks = shape.placement.ranks();
    const int chunks = shape.placement.chunks();
    for (const Schedule* schedule : schedulesByLikelihood(preferred, chunks)) {
        shape.placement = Placement(schedule->placement, ranks, chunks);
        if (MatchedSchedule candidate{schedule, {shape}}; generates(candidate, rows, same)) {
            return candidate;
        }
    }
    return std::nullopt;
}

/// The last rank of the interleaved schedule runs (chunks - 1) x group + 1 forwards before its first backward.
std::optional<MatchedSchedule> withOwnGroupSize(const std::vector<Row>& rows, PipelineShape shape, SameAction same) {
    const int chunks = shape.placement.chunks();
    const auto forwards = std::ranges::find_if(rows.back(), givesInputGradient) - rows.back().begin();
    if (chunks == 1 || forwards < chunks) {
        return std::nullopt;
    }
    shape.placement = Placement(PlacementKind::Loop, shape.placement.ranks(), chunks);
    const MatchedSchedule grouped{&scheduleNamed("interleaved"),
                                  {shape, static_cast<int>((forwards - 1) / (chunks - 1))}};
    return generates(grouped, rows, same) ? std::optional(grouped) : std::nullopt;
}

} // namespace

std::optional<MatchedSchedule> scheduleGenerating(const Order& order, std::string_view preferred) {
    const SameAction same = [](Action left, Action right) { return left == right; };
    const auto match = firstGenerating(order.rows, order.shape, preferred, same);
    return match ? match : withOwnGroupSize(order.rows, order.shape, same);
}

std::optional<Order> orderToCountAgainst(const std::vector<Row>& rows, const std::vector<int>& chunkCounts,
                                         std::string_view preferred) {
    const auto forwards = static_cast<int>(
        std::ranges::count_if(rows[0], [](Action action) { return action.kind == ActionKind::Forward; }));
    std::optional<MatchedSchedule> grouped;
    std::optional<MatchedSchedule> usual;
    for (const int chunks : chunkCounts) {
        if (forwards == 0 || forwards % chunks != 0 || chunks > limits::chunks) {
            continue;
        }
        const PipelineShape shape{.placement = Placement(PlacementKind::Loop, static_cast<int>(rows.size()), chunks),
                                  .microbatches = forwards / chunks,
                                  .forwardOnly = forwards == std::ssize(rows[0])};
        if (const auto match = firstGenerating(rows, shape, preferred, isAlike)) {
            return generateOrder(*match->schedule, match->request);
        }
        grouped = grouped ? grouped : withOwnGroupSize(rows, shape, isAlike);
        const MatchedSchedule plain{&scheduleNamed(chunks == 1 ? "gpipe" : "interleaved"), {shape}};
        if (!usual && canRun(*plain.schedule, plain.request)) {
            usual = plain;
        }
    }
    usual = grouped ? grouped : usual;
    return usual ? std::optional(generateOrder(*usual->schedule, usual->request)) : std::nullopt;
}

bool countAgainst(const Row& model, Row& row) {
    const bool modelSplits =
        std::ranges::any_of(model, [](Action action) { return action.kind == ActionKind::BackwardWeight; });
    std::array<std::size_t, 3> next{};
    for (Action& action : row) {
        const bool isWeight = action.kind == ActionKind::BackwardWeight;
        const Action wanted(isWeight && !modelSplits ? ActionKind::Backward : action.kind, 0, 0);
        std::size_t& at = next[isWeight ? 2 : static_cast<std::size_t>(givesInputGradient(action))];
        while (at < model.size() && !isAlike(model[at], wanted)) {
            ++at;
        }
        if (at == model.size()) {
            return false;
        }
        action = Action(isWeight || !modelSplits ? action.kind : model[at].kind, model[at].stage, model[at].microbatch);
        ++at;
    }
    return true;
}

} // namespace bubblescope
