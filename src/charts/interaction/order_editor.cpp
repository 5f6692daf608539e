#include "charts/interaction/order_editor.h"

#include "charts/timeline/gantt_chart.h"
#include "charts/timeline/marks.h"
#include "evaluate/order_trial.h"
#include "schedule/notation.h"

namespace bubblescope::charts {
namespace {

std::vector<Action> selectedActions(const Scene& scene) {
    const Target& selected = scene.selected;
    const Track& track = scene.tracks[selected.track];
    if (selected.kind == Target::Kind::Stuck) {
        return {track.simulation().deadlock->cycle[selected.index].action};
    }
    std::vector<Action> actions;
    for (const int block : scene.selectedBlocks()) {
        actions.push_back(track.lanes(selected.rank).blocks[block].action);
    }
    return actions;
}

/// The blocks of a run that are not held.
std::vector<Interval> stayingBlocks(std::span<const Block> run, const std::vector<int>& held) {
    std::vector<Interval> staying;
    for (int block = 0; block < std::ssize(run); ++block) {
        if (!std::ranges::binary_search(held, block)) {
            staying.push_back(run[block]);
        }
    }
    return staying;
}

std::span<const Block> runOf(const Timeline& timeline, int rank, int first, int length) {
    const std::span<const Block> blocks = timeline.ranks[rank].blocks;
    const std::span<const Block> rest = blocks.subspan(std::min<std::size_t>(first, blocks.size()));
    return rest.first(std::min<std::size_t>(length, rest.size()));
}

QString outcomeText(const Evaluation& before, const Evaluation& after) {
    if (after.deadlock) {
        return QObject::tr("Deadlock");
    }
    const Units units = after.timeline.units;
    QString text = QObject::tr("Step %1").arg(timeText(after.analysis.stepTime, units));
    if (!before.deadlock) {
        text += ", " + changeText(before.analysis.stepTime, after.analysis.stepTime, units);
    }
    if (after.analysis.peakMemory() > 0) {
        text += QObject::tr(" \u00b7 peak memory %1").arg(memoryText(after.analysis.peakMemory(), units));
    }
    return after.analysis.fits ? text : text + QObject::tr(", does not fit");
}

QString undoTextOf(const Order& order, const OrderEdit& edit) {
    constexpr std::array verbs{"Move %1", "Split %1", "Join %1"};
    const Row& row = order.rows[edit.rank];
    return QObject::tr(verbs[static_cast<std::size_t>(edit.kind)])
        .arg(edit.blocks.size() == 1 ? QString::fromStdString(actionName(row[blockStarts(row)[edit.blocks.front()]], 1))
                                     : QObject::tr("%1 blocks").arg(edit.blocks.size()));
}

} // namespace

OrderEditor::OrderEditor(TimelineController& controller) : m_controller(controller), m_scene(controller.scene()) {
    connect(&controller, &TimelineController::tracksReplaced, this, [this] {
        if (std::exchange(m_drag, std::nullopt)) {
            emit previewed(nullptr);
        }
    });
}

void OrderEditor::withOrder(const std::function<void(Order)>& work) {
    if (!m_scene.editable || m_scene.dimmed || m_scene.tracks.empty() || m_drag) {
        return;
    }
    try {
        work(editableOrder(m_scene.tracks[m_scene.subject()].evaluation()));
    } catch (const Refusal& refusal) {
        emit refused(QString::fromStdString(refusal.diagnostic().message));
    }
}

OrderEdit OrderEditor::editOfSelection(const Order& order, OrderEdit::Kind kind) const {
    std::set<int> blocks;
    const int rank = m_scene.selected.rank;
    for (Action action :
         m_scene.selected.track == m_scene.subject() ? selectedActions(m_scene) : std::vector<Action>()) {
        action.microbatch %= order.shape.microbatches;
        if (!isTransfer(action.kind)) {
            blocks.insert(blockHolding(order.rows[rank], action));
        }
    }
    if (blocks.empty()) {
        refuse("", "select a block of this scenario's simulated timeline first.");
    }
    return {kind, rank, {blocks.begin(), blocks.end()}};
}

void OrderEditor::apply(Order before, const OrderEdit& edit) {
    const Order after = bubblescope::edited(before, edit);
    if (after.rows == before.rows) {
        return;
    }
    m_controller.replaceSubject(
        std::make_shared<const Evaluation>(tryOrder(m_scene.tracks[m_scene.subject()].evaluation(), after)));
    const QString undoText = undoTextOf(before, edit);
    m_last = {std::move(before), edit};
    emit edited(after, undoText);
}

void OrderEditor::move(int offset) {
    withOrder([&](Order order) {
        OrderEdit edit = editOfSelection(order, OrderEdit::Kind::Move);
        edit.offset = offset;
        apply(std::move(order), edit);
        m_controller.reveal(m_scene.selected, 0);
    });
}

void OrderEditor::recut(OrderEdit::Kind kind) {
    withOrder([&](Order order) {
        const OrderEdit edit = editOfSelection(order, kind);
        if (bubblescope::edited(order, edit).rows == order.rows) {
            refuse("", "select {} first.",
                   kind == OrderEdit::Kind::Split ? "a whole backward (B) that is not fused with a forward"
                                                  : "an input gradient (I) or a weight gradient (W)");
        }
        apply(std::move(order), edit);
    });
}

void OrderEditor::moveStuckAhead() {
    withOrder([&](Order order) {
        const Target& stuck = m_scene.selected;
        if (stuck.kind != Target::Kind::Stuck || stuck.track != m_scene.subject()) {
            return;
        }
        const std::optional<OrderEdit> edit =
            moveAhead(order, *m_scene.tracks[stuck.track].simulation().deadlock, stuck.index);
        if (!edit) {
            refuse("",
                   "only transfers stand in the way here. Make them asynchronous, or change them in the order's file.");
        }
        apply(std::move(order), *edit);
    });
}

void OrderEditor::repeatForAll() {
    withOrder([&](const Order& order) {
        if (!m_last || bubblescope::edited(m_last->before, m_last->edit).rows != order.rows) {
            refuse("", "move, split or join a block first. That edit is then repeated for every micro-batch.");
        }
        apply(m_last->before, forAllMicrobatches(m_last->before, m_last->edit));
    });
}

bool OrderEditor::canDrag(const Target& target) const {
    return m_scene.editable && !m_scene.dimmed && target.kind == Target::Kind::Block &&
           target.track == m_scene.subject() && !isMerged(m_scene, m_scene.tracks[target.track]);
}

void OrderEditor::beginDrag(const Target& block) {
    if (m_scene.selected != block && (m_scene.selected.rank != block.rank || m_scene.selected.track != block.track ||
                                      !m_scene.alsoSelected.contains(block.index))) {
        m_controller.select(block);
    }
    withOrder([&](Order order) {
        const OrderEdit move = editOfSelection(order, OrderEdit::Kind::Move);
        const auto runLength = static_cast<int>(blockStarts(order.rows[move.rank]).size());
        const auto valid = validOffsets(order, move);
        m_drag = {m_scene.tracks[block.track].shared(),
                  std::move(order),
                  move,
                  selectedActions(m_scene),
                  block.index / runLength * runLength,
                  runLength,
                  block.index % runLength,
                  valid};
        m_controller.hover({}, std::nullopt);
        showDrag(*m_drag, m_scene.frame);
    });
}

void OrderEditor::showDrag(const Drag& drag, const Frame& frame) {
    const Track& track = m_scene.tracks[m_scene.subject()];
    BlockDrag shown{frame, drag.move.rank, {}, {}, outcomeText(*drag.base, track.evaluation())};
    std::vector<int> held;
    for (const Action action : drag.actions) {
        if (const auto block = track.waits().find(action)) {
            shown.blocks.push_back(block->index);
            held.push_back(block->index % drag.runLength);
        }
    }
    std::ranges::sort(held);
    // A deadlock cuts the row short, so the places stay where they were last seen.
    if (!track.finished() && m_scene.drag) {
        shown.places = m_scene.drag->places;
    } else if (drag.validOffsets) {
        const std::vector<Interval> staying =
            stayingBlocks(runOf(track.timeline(), drag.move.rank, drag.firstOfRun, drag.runLength), held);
        const auto count = static_cast<int>(staying.size());
        const int first = std::max(0, drag.move.blocks.front() + drag.validOffsets->first);
        const int last = drag.move.blocks.back() + 1 - static_cast<int>(held.size()) + drag.validOffsets->second;
        for (int place = first; place <= std::min(last, count) && count > 0; ++place) {
            shown.places.push_back(place == 0 ? staying.front().start : staying[place - 1].end);
        }
        for (const int block : shown.blocks) {
            shown.places.insert(shown.places.end(), {track.lanes(drag.move.rank).blocks[block].start,
                                                     track.lanes(drag.move.rank).blocks[block].end});
        }
        std::ranges::sort(shown.places);
    }
    m_controller.setDrag(std::move(shown));
}

void OrderEditor::dragTo(double time) {
    if (!m_drag || !m_scene.drag) {
        return;
    }
    Drag& drag = *m_drag;
    const std::vector<Interval> staying =
        stayingBlocks(runOf(drag.base->timeline, drag.move.rank, drag.firstOfRun, drag.runLength), drag.move.blocks);
    const auto passed = std::ranges::partition_point(
                            staying, [&](const Interval& block) { return block.start + block.end < 2 * time; }) -
                        staying.begin();
    const auto heldBefore = std::ranges::lower_bound(drag.move.blocks, drag.grabbed) - drag.move.blocks.begin();
    auto offset = static_cast<int>(passed - (drag.grabbed - heldBefore));
    // The last valid place holds on for one block more, so that it is easy to hit.
    if (drag.validOffsets && offset >= drag.validOffsets->first - 1 && offset <= drag.validOffsets->second + 1) {
        offset = std::clamp(offset, drag.validOffsets->first, drag.validOffsets->second);
    }
    if (std::exchange(drag.move.offset, offset) == offset) {
        return;
    }
    try {
        const auto tried =
            offset == 0
                ? drag.base
                : std::make_shared<const Evaluation>(tryOrder(*drag.base, bubblescope::edited(drag.order, drag.move)));
        m_controller.replaceSubject(tried);
        showDrag(drag, m_scene.frame);
        emit previewed(tried);
    } catch (const Refusal& refusal) {
        cancelDrag();
        emit refused(QString::fromStdString(refusal.diagnostic().message));
    }
}

void OrderEditor::drop() {
    if (!m_drag) {
        return;
    }
    const Order after = bubblescope::edited(m_drag->order, m_drag->move);
    if (after.rows == m_drag->order.rows) {
        return cancelDrag();
    }
    const QString undoText = undoTextOf(m_drag->order, m_drag->move);
    m_last = {std::move(m_drag->order), m_drag->move};
    m_drag.reset();
    m_controller.setDrag(std::nullopt);
    emit edited(after, undoText);
    emit previewed(nullptr);
}

void OrderEditor::cancelDrag() {
    if (const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt)) {
        m_controller.setDrag(std::nullopt);
        m_controller.replaceSubject(drag->base);
        emit previewed(nullptr);
    }
}

} // namespace bubblescope::charts
