#include "charts/timeline/highlights.h"

#include "charts/interaction/picking.h"
#include "charts/plots/memory_charts.h"
#include "charts/timeline/block_painter.h"
#include "charts/timeline/bubble_bars.h"
#include "charts/timeline/folds.h"
#include "charts/timeline/gantt_chart.h"
#include "charts/timeline/marks.h"
#include "charts/timeline/merged_strip.h"

namespace bubblescope::charts {
namespace {

constexpr std::size_t mostArrows = 400;

/// The blocks of one micro-batch on the rows in view.
std::vector<BlockRef> blocksOfMicrobatch(const Scene& scene, int trackIndex, int microbatch) {
    const Track& track = scene.tracks[trackIndex];
    const PipelineShape& shape = track.timeline().shape;
    const Placement& placement = shape.placement;
    std::vector<BlockRef> blocks;
    for (const GanttRow& row : scene.frame.rows) {
        if (row.track != trackIndex || row.rank == GanttRow::heading) {
            continue;
        }
        for (int piece = 0; piece < placement.chunks() * shape.seqSplits; ++piece) {
            const int stage = placement.stageOfCell(placement.cellAt(piece / shape.seqSplits, row.rank));
            for (const ActionKind kind : {ActionKind::Forward, ActionKind::Backward, ActionKind::BackwardWeight}) {
                const auto block = track.waits().find({kind, stage, microbatch, piece % shape.seqSplits});
                if (block && block->rank == row.rank) {
                    blocks.push_back(*block);
                }
            }
        }
    }
    std::ranges::sort(blocks);
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
    return blocks;
}

/// A rank that is scrolled out of view is met at the edge that it lies beyond.
double rankMiddle(const Scene& scene, int track, int rank, int seenFrom) {
    if (const GanttRow* row = scene.frame.rowOf(track, rank)) {
        return row->compute.center().y();
    }
    return rank < seenFrom ? scene.frame.gantt.top() : scene.frame.gantt.bottom();
}

void drawDependency(QPainter& painter, const Scene& scene, int track, BlockRef from, BlockRef to, bool strong) {
    const Timeline& timeline = scene.tracks[track].timeline();
    const Scale& time = scene.frame.time;
    QLineF line(time.pixel(timeline.at(from).end), rankMiddle(scene, track, from.rank, to.rank),
                time.pixel(timeline.at(to).start), rankMiddle(scene, track, to.rank, from.rank));
    drawArrow(painter, line, scene.frame.gantt, strong ? scene.palette.accent : withAlpha(scene.palette.text, 0.7),
              strong ? 1.8 : 1);
}

/// The sends that carry a block's results.
void drawSendsOf(QPainter& painter, const Scene& scene, const GanttRow& row, int index, int microbatch) {
    constexpr std::ptrdiff_t furthest = 16;
    const RankLanes& lanes = scene.tracks[row.track].lanes(row.rank);
    const Block& block = lanes.blocks[index];
    const auto first = std::ranges::lower_bound(lanes.transfers, block.end, {}, &Transfer::start);
    for (const Transfer& transfer : std::span(first, std::min(furthest, lanes.transfers.end() - first))) {
        if (isSend(transfer.action.kind) && transfer.action.microbatch == microbatch && transfer.length() > 0 &&
            scene.frame.time.shows(transfer)) {
            painter.fillRect(scene.spanRect(transfer, transferLane(scene, row)), scene.palette.transfer);
        }
    }
}

void drawMicrobatch(QPainter& painter, const Scene& scene, const Target& target, int microbatch) {
    const Track& track = scene.tracks[target.track];

    const std::vector<BlockRef> blocks = blocksOfMicrobatch(scene, target.track, microbatch);
    {
        BlockPainter blockPainter(painter, scene);
        for (const BlockRef block : blocks) {
            const GanttRow& row = *scene.frame.rowOf(target.track, block.rank);
            if (scene.frame.time.shows(track.timeline().at(block))) {
                blockPainter.draw(row, block.index);
            }
            drawSendsOf(painter, scene, row, block.index, microbatch);
        }
    }
    for (const BlockRef block : blocks.size() <= mostArrows ? blocks : std::vector<BlockRef>()) {
        for (const BlockRef input : track.waits().inputsOf(block)) {
            if (input.rank != block.rank && std::ranges::binary_search(blocks, input)) {
                drawDependency(painter, scene, target.track, input, block, false);
            }
        }
    }
}

void drawFlowThrough(QPainter& painter, const Scene& scene, const Target& target) {
    const Track& track = scene.tracks[target.track];
    const Block& block = track.timeline().at(target.block());
    fadeTrack(painter, scene, target.track, 0.62);
    drawMicrobatch(painter, scene, target, block.action.microbatch);
    if (block.action.fused) {
        drawMicrobatch(painter, scene, target, track.lanes(target.rank).fusedBackwards[block.partner].microbatch);
    }
    for (const BlockRef input : track.waits().inputsOf(target.block())) {
        drawDependency(painter, scene, target.track, input, target.block(), true);
    }
    for (const BlockRef consumer : track.waits().consumersOf(target.block())) {
        drawDependency(painter, scene, target.track, target.block(), consumer, true);
    }
}

/// Empty when the target is out of view.
QRectF rectOfTarget(const Scene& scene, const Target& target) {
    const GanttRow* row = scene.frame.rowOf(target.track, target.rank);
    if (row == nullptr) {
        return {};
    }
    if (target.kind == Target::Kind::Mark || target.kind == Target::Kind::Break) {
        return {};
    }
    if (target.kind == Target::Kind::Stuck) {
        return stuckRect(scene, target.track, target.index);
    }
    if (target.kind == Target::Kind::Segment) {
        const std::vector<BarSegment> segments = barSegments(scene, *row);
        const auto segment = std::ranges::find(segments, static_cast<Loss>(target.index), &BarSegment::loss);
        return segment == segments.end() || scene.frame.bars.isEmpty() ? QRectF() : segment->rect;
    }
    if (scene.frame.gantt.isEmpty()) {
        return {};
    }
    const auto span = scene.spanOf(target);
    if (!span) {
        return target.kind == Target::Kind::None ? QRectF() : row->compute;
    }
    if (target.kind == Target::Kind::Layer || target.kind == Target::Kind::Operator) {
        const std::size_t lane = target.kind == Target::Kind::Layer ? 0 : 1;
        return lane < row->details.size() && scene.frame.time.shows(*span)
                   ? scene.spanRect(*span, row->details[lane].rect)
                   : QRectF();
    }
    const QRectF lane = target.kind == Target::Kind::Transfer                          ? transferLane(scene, *row)
                        : target.kind == Target::Kind::Span && runsBeside(target.lane) ? row->traffic
                                                                                       : row->compute;
    return scene.frame.time.shows(*span) ? scene.spanRect(*span, lane) : QRectF();
}

void outlineTarget(QPainter& painter, const Scene& scene, const Target& target, const QPen& pen) {
    if (const QRectF rect = rectOfTarget(scene, target); !rect.isEmpty()) {
        if (target.kind == Target::Kind::Gap) {
            painter.fillRect(rect, withAlpha(scene.palette.accent, 0.16));
        }
        drawOutline(painter, rect, pen);
    }
}

void drawSelection(QPainter& painter, const Scene& scene) {
    const Target& target = scene.selected;
    const GanttRow* row = scene.frame.rowOf(target.track, target.rank);
    if (target.kind == Target::Kind::Segment && row != nullptr && !scene.frame.gantt.isEmpty()) {
        fadeTrack(painter, scene, target.track, 0.62);
        drawCoverage(painter, scene, row->compute, scene.marked,
                     colourOf(static_cast<Loss>(target.index), scene.palette), 0.35);
    }
    if (const auto cause = causeOfGap(scene, target); cause && !scene.frame.gantt.isEmpty()) {
        outlineTarget(painter, scene, {Target::Kind::Block, target.track, cause->rank, cause->index},
                      QPen(scene.palette.accent, 1.5, Qt::DashLine));
        if (target.index < std::ssize(scene.tracks[target.track].lanes(target.rank).blocks)) {
            drawDependency(painter, scene, target.track, *cause, target.block(), true);
        }
    }
    outlineTarget(painter, scene, target, QPen(scene.palette.accent, 2));
    for (const int block : scene.alsoSelected) {
        outlineTarget(painter, scene, {Target::Kind::Block, target.track, target.rank, block},
                      QPen(scene.palette.accent, 2));
    }
}

/// A label on the time axis, kept inside the chart's width.
void drawTimeBadge(QPainter& painter, const Scene& scene, double x, const QString& text, const QColor& colour) {
    const QRectF& area = scene.frame.gantt;
    const QFont font = chartFont(11, QFont::DemiBold);
    const double width = textWidth(text, font) + 14;
    const QRectF badge(std::max(area.left(), std::min(x - width / 2, area.right() - width)), area.bottom() + 4, width,
                       18);
    painter.save();
    painter.fillRect(badge.adjusted(-14, 0, 14, 0), scene.palette.background);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(badge, 4, 4);
    drawLabel(painter, badge, text, font, scene.palette.background, Qt::AlignHCenter);
    painter.restore();
}

void drawRulers(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    const Palette& palette = scene.palette;
    const bool measuring = scene.measure && frame.time.shows(*scene.measure);
    for (const QRectF& area : {frame.gantt, frame.memory}) {
        if (measuring && !area.isEmpty()) {
            const QRectF band = scene.spanRect(*scene.measure, area);
            painter.fillRect(band, withAlpha(palette.accent, 0.13));
            painter.fillRect(QRectF(band.topLeft(), QSizeF(1, band.height())), palette.accent);
            painter.fillRect(QRectF(band.topRight(), QSizeF(1, band.height())), palette.accent);
        }
        if (scene.pointerTime && !area.isEmpty()) {
            painter.fillRect(scene.spanRect({*scene.pointerTime, *scene.pointerTime}, area),
                             withAlpha(palette.text, 0.3));
        }
    }
    if (measuring && !frame.gantt.isEmpty()) {
        drawTimeBadge(painter, scene, scene.spanRect(*scene.measure, frame.gantt).center().x(),
                      timeText(scene.measure->length(), scene.units()), palette.accent);
    }
}

/// The memory of the rank that is pointed at or selected stands out from the others'.
void drawRankMemory(QPainter& painter, const Scene& scene, const Target& target) {
    const Frame& frame = scene.frame;
    if (target.kind == Target::Kind::None || frame.memory.isEmpty() || target.track != scene.subject()) {
        return;
    }
    const int ranks = scene.tracks[target.track].ranks();
    painter.fillRect(frame.memory.adjusted(0, 0, 1, -1), withAlpha(scene.palette.background, 0.55));
    drawMemoryCurve(painter, scene, target.rank, QPen(rankColour(scene.palette, target.rank, ranks), 2));
    if (!frame.peaks.isEmpty()) {
        drawOutline(painter, peakBarRect(scene, target.rank), QPen(scene.palette.accent, 1.5));
    }
}

void drawPlayhead(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    const double time = *scene.playhead;
    if (frame.gantt.isEmpty() || time < frame.time.values.start || time > frame.time.values.end) {
        return;
    }
    for (const GanttRow& row : frame.rows) {
        if (row.rank != GanttRow::heading && !isMerged(scene, scene.tracks[row.track])) {
            if (const Target running = targetAtTime(scene, row.track, row.rank, time);
                running.kind == Target::Kind::Block) {
                outlineTarget(painter, scene, running, QPen(scene.palette.text, 1.5));
            }
        }
    }
    const double x = scene.surface.snapped(frame.time.pixel(time));
    painter.fillRect(QRectF(x - 1, frame.gantt.top(), 2, frame.gantt.united(frame.memory).height() + 4),
                     scene.palette.text);
    drawTimeBadge(painter, scene, x, timeText(time, scene.units()), scene.palette.text);
}

void drawBlockDrag(QPainter& painter, const Scene& scene) {
    const BlockDrag& drag = *scene.drag;
    const Palette& palette = scene.palette;
    const Track& track = scene.tracks[scene.subject()];
    const GanttRow* row = scene.frame.rowOf(scene.subject(), drag.rank);
    if (row == nullptr) {
        return;
    }
    if (!drag.places.empty()) {
        const QRectF window =
            scene.spanRect({drag.places.front(), drag.places.back()}, row->compute.adjusted(0, -3, 0, 3));
        painter.fillRect(window, withAlpha(palette.accent, 0.16));
        RectBatch(painter, scene.surface).frame(window, 1, palette.accent);
        for (const double time :
             window.width() > 4.0 * static_cast<double>(drag.places.size()) ? drag.places : std::vector<double>()) {
            if (scene.frame.time.shows({time, time})) {
                painter.fillRect(scene.spanRect({time, time}, window).adjusted(-1, -2, 0, 2), palette.accent);
            }
        }
    }
    double x = scene.frame.time.clampedPixel(track.contents().end);
    for (const int block : drag.blocks) {
        if (block < std::ssize(track.lanes(drag.rank).blocks)) {
            outlineTarget(painter, scene, {Target::Kind::Block, scene.subject(), drag.rank, block},
                          QPen(palette.text, 2.5));
            x = scene.frame.time.clampedPixel(track.lanes(drag.rank).blocks[block].start);
        }
    }
    drawTimeBadge(painter, scene, x, drag.outcome,
                  track.finished() && track.analysis().fits ? palette.accent : palette.danger);
}

/// The ghost's blocks lie as a strip along each row, and a badge marks the end of its step.
void drawGhost(QPainter& painter, const Scene& scene) {
    constexpr std::size_t mostDrawnInRow = 2000;
    const Timeline& ghost = scene.ghost->timeline;
    const QRectF& area = scene.frame.gantt;
    painter.fillRect(area, withAlpha(scene.palette.background, 0.6));
    for (const GanttRow& row : scene.frame.rows) {
        if (row.track != scene.subject() || row.rank < 0 || row.rank >= std::ssize(ghost.ranks)) {
            continue;
        }
        const QRectF strip = row.compute.adjusted(0, row.compute.height() / 2, 0, 0);
        const std::vector<Block>& blocks = ghost.ranks[row.rank].blocks;
        const std::size_t stride = 1 + blocks.size() / mostDrawnInRow;
        for (std::size_t index = 0; index < blocks.size(); index += stride) {
            const Interval span{blocks[index].start, blocks[std::min(index + stride, blocks.size()) - 1].end};
            if (scene.frame.time.shows(span)) {
                painter.fillRect(scene.spanRect(span, strip), scene.palette.block(blocks[index].action.kind, 0));
            }
        }
    }
    const double x = scene.frame.time.clampedPixel(ghost.stepTime);
    painter.fillRect(QRectF(x - 1, area.top(), 2, area.height()), scene.palette.accent);
    drawTimeBadge(painter, scene, x, QObject::tr("With this change: %1").arg(timeText(ghost.stepTime, ghost.units)),
                  scene.palette.accent);
}

void drawFocus(QPainter& painter, const Scene& scene) {
    // The selection holds the light, so that the pointer can follow its arrows without putting it out.
    const Target& focus = scene.selected.kind == Target::Kind::None || scene.selected.kind == Target::Kind::Rank
                              ? (scene.hovered.kind == Target::Kind::None ? scene.selected : scene.hovered)
                              : scene.selected;
    if (focus.kind == Target::Kind::Block && !scene.frame.gantt.isEmpty() && scene.alsoSelected.empty() &&
        !scene.arrowFrom) {
        drawFlowThrough(painter, scene, focus);
    }
    drawRankMemory(painter, scene, scene.hovered.kind == Target::Kind::Memory ? scene.hovered : focus);
    drawSelection(painter, scene);
    outlineTarget(painter, scene, scene.hovered, QPen(scene.palette.text, 1));
    if (scene.arrowFrom && scene.hovered.kind == Target::Kind::Block) {
        const QRectF from = rectOfTarget(scene, *scene.arrowFrom);
        drawArrow(painter, {from.center(), rectOfTarget(scene, scene.hovered).center()},
                  from.isEmpty() ? QRectF() : scene.frame.gantt, scene.palette.accent, 2);
    }
}

} // namespace

void drawHighlights(QPainter& painter, const Scene& scene) {
    if (scene.tracks.empty()) {
        return;
    }
    painter.save();
    QRegion outsideBreaks(scene.frame.all.toRect());
    for (int index = 0; index < std::ssize(scene.frame.time.hidden); ++index) {
        outsideBreaks -= breakRect(scene, index).toRect();
    }
    painter.setClipRegion(outsideBreaks);
    scene.drag ? drawBlockDrag(painter, scene) : drawFocus(painter, scene);
    painter.restore();
    if (scene.hovered.kind == Target::Kind::Break) {
        painter.fillRect(breakRect(scene, scene.hovered.index), withAlpha(scene.palette.accent, 0.12));
    }
    drawMarks(painter, scene);
    drawRulers(painter, scene);
    if (scene.ghost && !scene.frame.gantt.isEmpty()) {
        drawGhost(painter, scene);
    }
    if (scene.playhead && !scene.drag) {
        drawPlayhead(painter, scene);
    }
    if (scene.dimmed) {
        painter.fillRect(scene.frame.all, withAlpha(scene.palette.background, 0.65));
    }
}

Scale overviewScale(const Scene& scene) {
    return {scene.extent(), scene.frame.overview.left(), scene.frame.overview.right()};
}

void drawOverview(QPainter& painter, const Scene& scene, const QImage& image) {
    const QRectF& strip = scene.frame.overview;
    const Scale scale = overviewScale(scene);
    painter.drawImage(strip, image);
    const double left = std::min(scale.pixel(scene.frame.time.values.start), strip.right() - 3);
    const double right = std::max(scale.pixel(scene.frame.time.values.end), left + 3);
    for (const Interval& fold : scene.frame.time.hidden) {
        painter.fillRect(
            QRectF(QPointF(scale.pixel(fold.start), strip.top()), QPointF(scale.pixel(fold.end), strip.bottom())),
            QBrush(scene.palette.background, Qt::BDiagPattern));
    }
    const QColor veil = withAlpha(scene.palette.background, 0.6);
    painter.fillRect(QRectF(strip.topLeft(), QPointF(left, strip.bottom())), veil);
    painter.fillRect(QRectF(QPointF(right, strip.top()), strip.bottomRight()), veil);
    drawOutline(painter, {QPointF(left, strip.top()), QPointF(right, strip.bottom())},
                scene.view.range ? QPen(scene.palette.accent, 1.5) : QPen(scene.palette.grid, 1));
    drawLabel(painter, {strip.left() - 62, strip.top(), 55, strip.height()}, QObject::tr("overview"), chartFont(10),
              scene.palette.mutedText, Qt::AlignRight);
}

} // namespace bubblescope::charts
