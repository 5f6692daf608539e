#include "trace/dialects/mindspore_scopes.h"

#include <algorithm>
#include <utility>

namespace bubblescope {
namespace {

void addToBlock(std::vector<TraceEvent>& blocks, const TraceEvent& event, bool startsBlock) {
    const bool isRecompute = event.kind == EventKind::Recompute;
    if (startsBlock) {
        blocks.push_back(
            {.start = event.start, .end = event.start, .kind = isRecompute ? EventKind::Backward : event.kind});
    }
    TraceEvent& block = blocks.back();
    if (isRecompute) {
        block.recompute += static_cast<float>(std::max(0.0, event.end - std::max(event.start, block.end)));
    }
    block.end = std::max(block.end, event.end);
}

} // namespace

std::vector<TraceEvent> blocksOfOperators(const std::vector<TraceEvent>& operators) {
    // Where layers are named, what runs under Default/ without one belongs to a forward only if it adjoins its layers.
    // Elsewhere it is bookkeeping, such as gradient accumulation.
    const bool namesLayers = std::ranges::any_of(operators, [](const TraceEvent& event) { return event.layer >= 0; });
    std::vector<TraceEvent> blocks;
    std::vector<TraceEvent> recomputed; // They belong to the block of the next gradient.
    EventKind open = EventKind::Step;   // No block is open unless this is a compute kind.
    for (const TraceEvent& event : operators) {
        const bool isAside =
            namesLayers && open == EventKind::Backward && event.kind == EventKind::Forward && event.layer < 0;
        if (event.kind == EventKind::Recompute) {
            recomputed.push_back(event);
        } else if (!isCompute(event.kind)) {
            open = event.kind;
            blocks.push_back(event);
        } else if (!isAside) {
            const int layer = open == event.kind ? blocks.back().layer : -1;
            const bool turnsBack = event.layer >= 0 && layer >= 0 &&
                                   (event.kind == EventKind::Forward ? event.layer < layer : event.layer > layer);
            bool startsBlock = open != event.kind || turnsBack;
            recomputed.resize(event.kind == EventKind::Backward ? recomputed.size() : 0);
            for (const TraceEvent& repeated : std::exchange(recomputed, {})) {
                addToBlock(blocks, repeated, std::exchange(startsBlock, false));
            }
            addToBlock(blocks, event, startsBlock);
            blocks.back().layer = event.layer >= 0 ? event.layer : blocks.back().layer;
            open = event.kind;
        }
    }
    std::erase_if(blocks,
                  [&](const TraceEvent& block) { return namesLayers && isCompute(block.kind) && block.layer < 0; });
    return blocks;
}

std::vector<TraceEvent> blocksOfScopes(const std::vector<TraceEvent>& scopes) {
    std::vector<TraceEvent> blocks;
    EventKind previous = EventKind::Step;
    for (const TraceEvent& scope : scopes) {
        if (scope.kind == EventKind::Step) {
            blocks.push_back(scope);
        } else {
            addToBlock(blocks, scope, previous != EventKind::Recompute || scope.kind == EventKind::Forward);
        }
        previous = scope.kind;
    }
    return blocks;
}

} // namespace bubblescope
