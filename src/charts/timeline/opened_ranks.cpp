#include "charts/timeline/opened_ranks.h"

#include "charts/plots/memory_charts.h"
#include "charts/timeline/block_painter.h"
#include "charts/timeline/merged_strip.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

constexpr double leastOpenBlock = 48; ///< In pixels.

/// Visits the row's visible blocks that show their contents.
void forEachOpenBlock(const Scene& scene, const GanttRow& row, const auto& visit) {
    const Track& track = scene.tracks[row.track];
    for (const Scale& piece : scene.frame.time.pieces()) {
        const auto [first, end] = scene.blocksIn(row, piece.values);
        for (int index = first; index < end && end - first < piece.to - piece.from; ++index) {
            if (const Block& block = track.lanes(row.rank).blocks[index]; showsContents(scene, block)) {
                visit(block, track.detail(row.rank).contentsOf(block));
            }
        }
    }
}

void drawSlices(QPainter& painter, const Scene& scene, const GanttRow& row, const DetailLane& lane) {
    const Palette& palette = scene.palette;
    const std::array colours{palette.forward, palette.backward, palette.recompute, palette.communication};
    const QFont font = chartFont(10);
    std::vector<std::pair<QRectF, const Slice*>> labelled;
    RectBatch rects(painter, scene.surface);
    bool any = false;
    forEachOpenBlock(scene, row, [&](const Block& block, const BlockContents& contents) {
        any = true;
        double drawnTo = 0;
        for (const Slice& slice : lane.kind == DetailLane::Kind::Layers ? contents.layers : contents.operators) {
            const Interval span{block.start + slice.start, block.start + slice.end};
            // Of the slices that share a pixel, the one that reaches its end is drawn.
            const double right = scene.surface.snapped(scene.frame.time.clampedPixel(span.end));
            const double left = scene.surface.snapped(scene.frame.time.clampedPixel(span.start));
            if (right <= std::max(left, drawnTo)) {
                continue;
            }
            drawnTo = right;
            const QRectF rect(left, lane.rect.top(), right - left - (right - left >= 4 ? 1 : 0), lane.rect.height());
            rects.fill(rect, colours[static_cast<std::size_t>(slice.kind)]);
            if (rect.width() >= 30) {
                labelled.emplace_back(rect.adjusted(3, 0, -2, 0), &slice);
            }
        }
    });
    rects.flush();
    for (const auto& [rect, slice] : labelled) {
        const bool dark = qGray(colours[static_cast<std::size_t>(slice->kind)].rgb()) < 138;
        // A layer's number says more than the start of its name.
        const QString name = oneLine(slice->name);
        drawLabel(painter, rect,
                  lane.kind == DetailLane::Kind::Layers && textWidth(name, font) > rect.width() ? name.section(' ', -1)
                                                                                                : name,
                  font, dark ? QColor(Qt::white) : Palette::of(Theme::Light).text);
    }
    if (!any && lane.kind == DetailLane::Kind::Layers) {
        drawLabel(painter, lane.rect.adjusted(4, 0, 0, 0),
                  QObject::tr("Zoom in, or double-click a block, to see inside it"), font, palette.mutedText);
    }
}

void drawTrafficLane(QPainter& painter, const Scene& scene, const GanttRow& row, const DetailLane& lane) {
    const Palette& palette = scene.palette;
    const RankDetail& detail = scene.tracks[row.track].detail(row.rank);
    drawCoverage(painter, scene, lane.rect, detail.inBlocks(lane.traffic), palette.communication, 0.25);
    Coverage inPlace;
    forEachOpenBlock(scene, row, [&](const Block& block, const BlockContents& contents) {
        painter.fillRect(scene.spanRect(block, lane.rect), palette.lane);
        for (const Slice& slice : contents.operators) {
            if (slice.kind == Slice::Kind::Traffic && slice.traffic == lane.traffic) {
                inPlace.add({block.start + slice.start, block.start + slice.end});
            }
        }
    });
    drawCoverage(painter, scene, lane.rect, inPlace, palette.communication, 0.25);
    drawCoverage(painter, scene, lane.rect, detail.besideBlocks(lane.traffic),
                 lane.traffic == Traffic::Data ? palette.reduction : palette.transfer, 0.4);
}

QString nameOfLane(const DetailLane& lane) {
    const std::array names{QObject::tr("layers"), QObject::tr("operators"),
                           QObject::tr("%1 traffic").arg(oneLine(nameOf(lane.traffic))), QObject::tr("memory")};
    return names[static_cast<std::size_t>(lane.kind)];
}

} // namespace

std::vector<DetailLane> detailLanesOf(const Scene& scene, int track, int rank) {
    std::vector<DetailLane> lanes;
    if (!scene.view.openedRanks.contains(rank) || !scene.view.showTimeline) {
        return lanes;
    }
    const auto add = [&](DetailLane::Kind kind, double height, Traffic traffic = {}) {
        lanes.push_back({kind, traffic, {0, lanes.empty() ? 0 : lanes.back().rect.bottom() + 2, 1, height}});
    };
    const Track& opened = scene.tracks[track];
    const RankDetail& detail = opened.detail(rank);
    if (detail.hasContents()) {
        add(DetailLane::Kind::Layers, 17);
        add(DetailLane::Kind::Operators, 17);
    }
    for (const Traffic kind : trafficKinds) {
        if (detail.inBlocks(kind).size() + detail.besideBlocks(kind).size() > 0) {
            add(DetailLane::Kind::Traffic, 11, kind);
        }
    }
    if (opened.finished() && !opened.isMeasured() && opened.analysis().ranks[rank].peak.total > 0) {
        add(DetailLane::Kind::Memory, 36);
    }
    return lanes;
}

bool showsContents(const Scene& scene, const Block& block) {
    return block.length() * scene.frame.time.pixelsPerUnit() >= leastOpenBlock;
}

void drawOpenedRanks(QPainter& painter, const Scene& scene) {
    for (const GanttRow& row : scene.frame.rows) {
        for (const DetailLane& lane : row.details) {
            painter.fillRect(lane.rect, scene.palette.lane);
            drawLabel(painter, {lane.rect.left() - 66, lane.rect.top(), 59, lane.rect.height()}, nameOfLane(lane),
                      chartFont(10), scene.palette.mutedText, Qt::AlignRight);
            if (lane.kind == DetailLane::Kind::Traffic) {
                drawTrafficLane(painter, scene, row, lane);
            } else if (lane.kind != DetailLane::Kind::Memory) {
                drawSlices(painter, scene, row, lane);
            } else if (scene.tracks[row.track].finished()) {
                drawMemoryLane(painter, scene, row, lane.rect);
            }
        }
    }
}

} // namespace bubblescope::charts
