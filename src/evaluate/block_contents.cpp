#include "evaluate/block_contents.h"

#include "base/units.h"
#include "estimate/estimate.h"
#include "estimate/stage_layers.h"

#include <fmt/format.h>

#include <ranges>

namespace bubblescope {
namespace {

using SliceKind = Slice::Kind;

/// A slice before it has its place.
struct TimedPiece {
    Slice slice;
    double time = 0;
    int layer = -1;
};
using TimedPieces = std::vector<TimedPiece>;

double timeOfPieces(const TimedPieces& pieces, const auto& counts) {
    double sum = 0;
    for (const TimedPiece& piece : pieces) {
        sum += counts(piece.slice) ? piece.time : 0;
    }
    return sum;
}

/// Stretches the pieces like `model` to a total. If there are none, `model` itself takes that time.
void fitPieces(TimedPieces& pieces, const Slice& model, double total, const auto& counts) {
    const double sum = timeOfPieces(pieces, counts);
    for (TimedPiece& piece : pieces) {
        piece.time *= sum > 0 && counts(piece.slice) ? std::max(total, 0.0) / sum : 1;
    }
    if (sum <= 0 && total > 0) {
        pieces.insert(model.kind == SliceKind::Recompute ? pieces.begin() : pieces.end(), {model, total});
    }
}

bool isComputeSlice(const Slice& slice) {
    return slice.kind == SliceKind::Forward || slice.kind == SliceKind::Backward;
}
bool isRecomputeSlice(const Slice& slice) {
    return slice.kind == SliceKind::Recompute;
}
bool isTrafficSlice(const Slice& slice) {
    return slice.kind == SliceKind::Traffic;
}

Slice trafficSlice(Traffic traffic, std::string_view what) {
    return {{}, fmt::format("{} {}", nameOf(traffic), what), SliceKind::Traffic, traffic};
}

void addOperatorPieces(TimedPieces& pieces, const PricedGraph& priced, int op, SliceKind kind, double time) {
    pieces.push_back({{{}, priced.graph.operators()[op].name, kind}, time});
    for (const PricedCollective& one : priced.collectivesIn({op, op + 1})) {
        if (one.backward == (kind == SliceKind::Backward) && one.cause != CollectiveCause::Regather) {
            pieces.push_back({trafficSlice(one.traffic, nameOf(one.collective)), one.exposed});
        }
    }
}

void addSourcePieces(TimedPieces& pieces, const PricedGraph& priced, OperatorRange range, RecomputeMode mode,
                     ActionKind pass) {
    for (int op = range.begin; op < range.end && pass != ActionKind::BackwardWeight; ++op) {
        if (pass == ActionKind::Forward || priced.repeatOf(op, mode) != Repeat::No) {
            addOperatorPieces(pieces, priced, op,
                              pass == ActionKind::Forward ? SliceKind::Forward : SliceKind::Recompute,
                              priced.costs[op].forward);
        }
    }
    for (int op = range.end - 1; op >= range.begin && pass != ActionKind::Forward; --op) {
        const OperatorCost& cost = priced.costs[op];
        addOperatorPieces(pieces, priced, op, SliceKind::Backward,
                          (pass == ActionKind::BackwardWeight ? 0 : cost.backwardInput) +
                              (pass == ActionKind::BackwardInput ? 0 : cost.backwardWeight));
    }
}

/// The operators give the proportions, and the layer's own costs the totals: those also hold what the host, the
/// weights' traffic and overlap add or hide.
TimedPieces piecesOfLayer(const LayerProfile& profile, const LayerKind& kind, RecomputeMode mode, ActionKind pass) {
    const bool forward = pass == ActionKind::Forward;
    const PassCosts& costs = *kind.modes[mode];
    const BlockCost cost = forward ? costs.forward
                                   : (pass == ActionKind::BackwardWeight ? BlockCost() : costs.backwardInput) +
                                         (pass == ActionKind::BackwardInput ? BlockCost() : costs.backwardWeight);
    TimedPieces pieces;
    const std::vector<LayerSource>& sources = kind.detail.sources;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const LayerSource& source = sources[forward ? index : sources.size() - 1 - index];
        addSourcePieces(pieces, profile.estimate->graphs[source.graph], source.range, source.mode.value_or(mode), pass);
    }
    fitPieces(pieces, {{}, kind.name, forward ? SliceKind::Forward : SliceKind::Backward}, cost.compute,
              isComputeSlice);
    fitPieces(pieces, {{}, "recompute", SliceKind::Recompute}, cost.recompute, isRecomputeSlice);
    for (const Traffic traffic : trafficKinds) {
        const double inForward = kind.detail.forwardTraffic[traffic];
        const double inBackward =
            pass == ActionKind::BackwardWeight ? 0 : kind.detail.traffic[mode][traffic] - inForward;
        fitPieces(pieces, trafficSlice(traffic, "traffic"), forward ? inForward : inBackward,
                  [traffic](const Slice& slice) { return isTrafficSlice(slice) && slice.traffic == traffic; });
    }
    return pieces;
}

/// From the layers' sums to the block's parts, which differ for a part of a sequence, a fused block, and a sender that
/// waits for its transfer.
void fitToBlock(TimedPieces& pieces, const BlockCost& parts, int seqSplits) {
    const double compute = timeOfPieces(pieces, isComputeSlice);
    const double traffic =
        timeOfPieces(pieces, isTrafficSlice) * (seqSplits > 1 && compute > 0 ? parts.compute / compute : 1);
    fitPieces(pieces, {{}, "compute"}, parts.compute, isComputeSlice);
    fitPieces(pieces, {{}, "recompute", SliceKind::Recompute}, parts.recompute, isRecomputeSlice);
    fitPieces(pieces, trafficSlice(Traffic::Pipeline, "transfer"), traffic, isTrafficSlice);
    const auto isExpert = [](const Slice& slice) { return isTrafficSlice(slice) && slice.traffic == Traffic::Expert; };
    if (const double rest = parts.communication - traffic; rest > 1e-9 * parts.total()) {
        pieces.push_back({trafficSlice(Traffic::Pipeline, "transfer"), rest});
    } else if (rest < 0) {
        fitPieces(pieces, {}, timeOfPieces(pieces, isExpert) + rest, isExpert);
        fitPieces(pieces, {}, parts.communication, isTrafficSlice);
    }
}

} // namespace

BlockContents contentsOf(const Evaluation& evaluation, BlockRef where) {
    BlockContents contents;
    if (!evaluation.profile) {
        return contents;
    }
    const Timeline& timeline = evaluation.timeline;
    const StageLayers layers(*evaluation.profile, evaluation.plan);
    TimedPieces pieces;
    forEachAction(timeline.ranks[where.rank], timeline.at(where), [&](Action action) {
        const bool forward = action.kind == ActionKind::Forward;
        std::vector<TimedPieces> byLayer;
        layers.forEachNamed(action.stage, [&](const std::string& name, const LayerKind& kind, RecomputeMode mode) {
            for (TimedPiece& piece :
                 byLayer.emplace_back(piecesOfLayer(*evaluation.profile, kind, mode, action.kind))) {
                piece.layer = static_cast<int>(contents.layers.size());
            }
            contents.layers.push_back({{}, name, forward ? SliceKind::Forward : SliceKind::Backward});
            if (action.kind != ActionKind::BackwardWeight && kind.modes[mode]->hostMemory > 0) {
                contents.hostCopy +=
                    kind.modes[mode]->hostMemory * bytesPerGiB / evaluation.device.hostRate / timeline.shape.seqSplits;
            }
        });
        if (!forward) {
            std::ranges::reverse(byLayer);
        }
        std::ranges::move(byLayer | std::views::join, std::back_inserter(pieces));
    });
    fitToBlock(pieces, timeline.partsOf(timeline.at(where)), timeline.shape.seqSplits);

    double time = 0;
    for (TimedPiece& piece : pieces) {
        if (piece.time <= 0) {
            continue;
        }
        if (piece.layer >= 0) {
            Slice& layer = contents.layers[piece.layer];
            layer.start = layer.length() > 0 ? layer.start : time;
            layer.end = time + piece.time;
        }
        piece.slice.start = time;
        piece.slice.end = time += piece.time;
        contents.traffic[piece.slice.traffic] += isTrafficSlice(piece.slice) ? piece.time : 0;
        contents.operators.push_back(std::move(piece.slice));
    }
    std::erase_if(contents.layers, [](const Slice& layer) { return layer.length() <= 0; });
    std::ranges::sort(contents.layers, {}, &Slice::start);
    return contents;
}

} // namespace bubblescope
