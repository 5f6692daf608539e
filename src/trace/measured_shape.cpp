#include "trace/measured_shape.h"

#include "base/text.h"
#include "schedule/notation.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

/// Returns why there is no placement, or nothing.
std::string findPlacement(const std::vector<std::set<int>>& stagesByRank, Placement& placement) {
    const int ranks = static_cast<int>(stagesByRank.size());
    const int chunks = static_cast<int>(stagesByRank[0].size());
    bool mirrored = ranks > 1;
    std::set<int> stages;
    std::vector<int> stageOfCell(static_cast<std::size_t>(ranks) * chunks);
    for (int rank = 0; rank < ranks; ++rank) {
        const std::set<int>& held = stagesByRank[rank];
        if (held.empty()) {
            return fmt::format("rank {} has no forward or backward", rank);
        }
        if (std::ssize(held) != chunks) {
            return fmt::format("rank {} runs {} and rank 0 runs {}", rank, counted(std::ssize(held), "stage"), chunks);
        }
        mirrored = mirrored && chunks == 2 && held == std::set{rank, ranks - 1 - rank};
        for (int chunk = 0; const int stage : held) {
            stageOfCell[chunk++ * ranks + rank] = stage;
            stages.insert(stage);
        }
    }
    if (mirrored) {
        placement = Placement(PlacementKind::Bidirectional, ranks, 2);
        return {};
    }
    for (int stage = 0; stage < ranks * chunks; ++stage) {
        if (!stages.contains(stage)) {
            return fmt::format("no rank runs stage {}, though the stages go up to {}", stage,
                               std::max(*stages.rbegin(), ranks * chunks - 1));
        }
    }
    placement = Placement(std::move(stageOfCell), ranks);
    return {};
}

constexpr std::uint8_t forwardDone = 1;
constexpr std::uint8_t inputDone = 2;
constexpr std::uint8_t weightDone = 4;

std::uint8_t workOf(ActionKind kind) {
    switch (kind) {
    case ActionKind::Forward:
        return forwardDone;
    case ActionKind::BackwardInput:
        return inputDone;
    case ActionKind::BackwardWeight:
        return weightDone;
    default:
        return inputDone | weightDone;
    }
}

std::string findMissingAction(const Timeline& timeline) {
    const PipelineShape& shape = timeline.shape;
    const std::size_t perStage = static_cast<std::size_t>(shape.microbatches) * shape.seqSplits;
    std::vector<std::uint8_t> done(shape.placement.stages() * perStage);
    std::string problem;
    for (int rank = 0; rank < shape.placement.ranks(); ++rank) {
        const std::function<void(Action)> mark = [&](Action action) {
            std::uint8_t& slot = done[action.stage * perStage + action.microbatch * shape.seqSplits + action.part];
            const bool misplaced = shape.rankOf(action.stage, action.microbatch) != rank;
            if ((misplaced || (slot & workOf(action.kind)) != 0) && problem.empty()) {
                problem = fmt::format("{} runs {}", actionName(action, shape.seqSplits),
                                      misplaced ? "on the wrong rank" : "twice");
            }
            slot |= workOf(action.kind);
        };
        for (const Block& block : timeline.ranks[rank].blocks) {
            forEachAction(timeline.ranks[rank], block, mark);
        }
    }
    const std::uint8_t whole = shape.forwardOnly ? forwardDone : forwardDone | inputDone | weightDone;
    const auto gap = std::ranges::find_if(done, [&](std::uint8_t slot) { return slot != whole; });
    if (!problem.empty() || gap == done.end()) {
        return problem;
    }
    const std::size_t at = gap - done.begin();
    const ActionKind backward = (*gap & inputDone) == 0 ? ActionKind::Backward : ActionKind::BackwardWeight;
    const Action missing((*gap & forwardDone) == 0 ? ActionKind::Forward : backward, static_cast<int>(at / perStage),
                         static_cast<int>(at % perStage / shape.seqSplits), static_cast<int>(at % shape.seqSplits));
    return actionName(missing, shape.seqSplits) + " is missing";
}

} // namespace

std::string findShape(Timeline& timeline) {
    if (timeline.ranks.empty() || std::ssize(timeline.ranks) > limits::pipelineRanks) {
        return fmt::format("it has {} pipeline ranks, not 1 to {}", timeline.ranks.size(), limits::pipelineRanks);
    }
    PipelineShape shape{.forwardOnly = true};
    std::int64_t actions = 0;
    int lastMicrobatch = 0;
    std::vector<std::set<int>> stagesByRank;
    for (const RankLanes& lanes : timeline.ranks) {
        std::set<int>& stages = stagesByRank.emplace_back();
        const std::function<void(Action)> count = [&](Action action) {
            stages.insert(action.stage);
            lastMicrobatch = std::max(lastMicrobatch, action.microbatch);
            shape.seqSplits = std::max<int>(shape.seqSplits, action.part + 1);
            shape.forwardOnly = shape.forwardOnly && action.kind == ActionKind::Forward;
            ++actions;
        };
        for (const Block& block : lanes.blocks) {
            forEachAction(lanes, block, count);
        }
        if (std::ssize(stages) > limits::chunks) {
            return fmt::format("a rank runs {} stages, past the limit of {}", stages.size(), limits::chunks);
        }
    }
    if (std::string problem = findPlacement(stagesByRank, shape.placement); !problem.empty()) {
        return problem;
    }
    // This also bounds the table of findMissingAction() by the size of the input.
    if ((lastMicrobatch + 1LL) * shape.seqSplits * shape.placement.stages() > 4 * actions) {
        return fmt::format("it has only {} for micro-batches 0 to {}", counted(actions, "action"), lastMicrobatch);
    }
    shape.microbatches = lastMicrobatch + 1;
    timeline.shape = std::move(shape);
    return findMissingAction(timeline);
}

} // namespace bubblescope
