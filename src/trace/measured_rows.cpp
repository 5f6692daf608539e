#include "trace/measured_rows.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "schedule/dependency.h"
#include "schedule/notation.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace bubblescope {
namespace {

constexpr const char* keptStepKey = "measured.trace";

Action spanAction(std::string_view name) {
    const std::size_t dot = name.find('.');
    auto action = parseAction(name.substr(0, dot));
    const auto part = dot == std::string_view::npos ? 0 : parseInteger(name.substr(dot + 1)).value_or(-1);
    if (!action || part < 0 || part >= limits::sequenceSplits) {
        refuse(keptStepKey, "'{}' names no action. Open the original trace again.", excerpt(name));
    }
    action->part = part;
    return *action;
}

bool spansFit(const Timeline& timeline, int rank) {
    const PipelineShape& shape = timeline.shape;
    const RankLanes& lanes = timeline.ranks[rank];
    const auto idOf = [](const Action& action) {
        return std::tuple<ActionKind, int, int, int>(action.kind, action.stage, action.microbatch, action.part);
    };
    std::set<decltype(idOf({}))> unlisted;
    const std::function<void(Action)> addNeeded = [&](Action action) {
        for (const auto& transfer : {receiveBefore(action, shape), sendAfter(action, shape)}) {
            if (transfer) {
                unlisted.insert(idOf(*transfer));
            }
        }
    };
    const bool blocking = timeline.transferMode == TransferMode::Blocking;
    double free = 0;
    for (const Block& block : lanes.blocks) {
        if (block.start < std::exchange(free, block.end) || block.parts >= std::ssize(timeline.parts)) {
            return false;
        }
        if (blocking || !lanes.transfers.empty()) {
            forEachAction(lanes, block, addNeeded);
        }
    }
    const auto isNeeded = [&](const Transfer& transfer) { return unlisted.erase(idOf(transfer.action)) == 1; };
    return free <= timeline.stepTime && std::ranges::all_of(lanes.transfers, isNeeded) &&
           (!blocking || unlisted.empty());
}

NamedSpan parseSpan(std::string_view text) {
    const auto words = splitAt(trimmed(text), " ");
    const auto number = [&](std::size_t word) { return word < words.size() ? parseNumber(words[word]) : std::nullopt; };
    const auto start = number(1);
    const auto end = number(2);
    if (!start || !end) {
        refuse(keptStepKey, "'{}' is not 'name start end'. Open the original trace again.", excerpt(text));
    }
    return {{*start, *end}, std::string(words[0]), number(3)};
}

} // namespace

void forEachSpan(const Timeline& timeline, int rank, const std::function<void(const NamedSpan&)>& visit) {
    const RankLanes& lanes = timeline.ranks[rank];
    for (int index = 0; const Block& block : lanes.blocks) {
        const auto parts = block.parts < 0 ? std::nullopt : std::optional<double>(block.parts);
        visit({block, blockName(timeline, {rank, index++}), parts});
    }
    const auto visitLanes = [&](bool beside) {
        for (const auto& [kind, spans] : lanes.others) {
            const std::string name(descriptorOf(kind).traceName);
            for (const Span& span : runsBeside(kind) == beside ? std::span(spans) : std::span<const Span>()) {
                visit(beside ? NamedSpan{span, name, span.bytes, false, kind} : NamedSpan{span, name});
            }
        }
    };
    visitLanes(false);
    for (const Transfer& transfer : lanes.transfers) {
        visit({transfer, actionName(transfer.action, timeline.shape.seqSplits), {}, true});
    }
    visitLanes(true);
}

void addSpan(RankLanes& lanes, const NamedSpan& span) {
    if (!(span.start >= 0 && span.end >= span.start && span.end <= Bounds{}.most)) {
        refuse(keptStepKey, "'{}' runs from {} to {}. Open the original trace again.", excerpt(span.name), span.start,
               span.end);
    }
    const auto parts = static_cast<std::int32_t>(std::clamp(span.detail.value_or(-1), -1.0, positiveCount.most));
    if (const auto lane = std::ranges::find(laneDescriptors, span.name, &LaneDescriptor::traceName);
        lane != laneDescriptors.end()) {
        lanes.add(static_cast<LaneKind>(lane - laneDescriptors.begin()), {span, span.detail.value_or(0)});
    } else if (const auto halves = splitAt(span.name, "(;)"); halves.size() == 4) {
        Action forward = spanAction(halves[1]);
        const Action backward = spanAction(halves[2]);
        if (forward.kind != ActionKind::Forward || backward.kind != ActionKind::Backward) {
            refuse(keptStepKey, "'{}' is not a forward fused with a backward.", excerpt(span.name));
        }
        forward.fused = true;
        lanes.blocks.push_back({span, forward, parts, static_cast<std::int32_t>(lanes.fusedBackwards.size())});
        lanes.fusedBackwards.push_back(backward);
    } else if (const Action action = spanAction(span.name); isTransfer(action.kind)) {
        lanes.transfers.push_back({span, action});
    } else {
        lanes.blocks.push_back({span, action, parts});
    }
}

KeptStep keptHeaderOf(const Timeline& timeline) {
    KeptStep step{.length = timeline.stepTime, .transferTimes = timeline.transferTimes};
    step.inSeconds = timeline.units == Units::Physical;
    step.transferMode = timeline.transferMode;
    for (const BlockCost& cost : timeline.parts) {
        step.parts.push_back({cost.compute, cost.recompute, cost.communication, cost.hideable});
    }
    return step;
}

KeptStep keptStepOf(const Timeline& timeline) {
    KeptStep step = keptHeaderOf(timeline);
    for (int rank = 0; rank < std::ssize(timeline.ranks); ++rank) {
        std::string& row = step.rows.emplace_back();
        forEachSpan(timeline, rank, [&](const NamedSpan& span) {
            fmt::format_to(std::back_inserter(row), "{}{} {} {}", row.empty() ? "" : ",", span.name, span.start,
                           span.end);
            if (span.detail) {
                fmt::format_to(std::back_inserter(row), " {}", *span.detail);
            }
        });
    }
    return step;
}

Timeline timelineOf(const KeptStep& header, std::vector<RankLanes> ranks) {
    Timeline timeline{.units = *header.inSeconds ? Units::Physical : Units::UsersOwn,
                      .transferMode = *header.transferMode,
                      .stepTime = header.length,
                      .ranks = std::move(ranks),
                      .transferTimes = header.transferTimes};
    for (std::vector<double> cost : header.parts) {
        cost.resize(4);
        timeline.parts.push_back({cost[0], cost[1], cost[2], cost[3]});
    }
    if (const std::string problem = findShape(timeline); !problem.empty()) {
        refuse(keptStepKey, "expected one whole step, but {}. Open a trace of a step that ran to its end.", problem);
    }
    bool fits =
        timeline.transferTimes.empty() || std::ssize(timeline.transferTimes) >= timeline.shape.placement.stages() - 1;
    for (int rank = 0; fits && rank < std::ssize(timeline.ranks); ++rank) {
        fits = spansFit(timeline, rank);
    }
    if (!fits) {
        refuse(keptStepKey,
               "its spans overlap, lie outside the step or lack a transfer. Open the original trace again.");
    }
    return timeline;
}

Timeline timelineOf(const KeptStep& step) {
    std::vector<RankLanes> ranks;
    for (const std::string& row : step.rows) {
        RankLanes& lanes = ranks.emplace_back();
        for (const std::string_view text : splitAt(row, ",")) {
            addSpan(lanes, parseSpan(text));
        }
    }
    return timelineOf(step, std::move(ranks));
}

} // namespace bubblescope
