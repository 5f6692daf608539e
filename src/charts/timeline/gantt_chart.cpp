#include "charts/timeline/gantt_chart.h"

#include "charts/timeline/block_painter.h"
#include "charts/timeline/merged_strip.h"
#include "charts/timeline/opened_ranks.h"

namespace bubblescope::charts {
namespace {

constexpr double narrowestMeanBlock = 4; ///< In pixels.
constexpr double mostVectorBlocks = 9000;
constexpr std::ptrdiff_t mostPathBlocks = 2000;
constexpr double stuckWidth = 64;

int visibleBlocks(const Scene& scene, const GanttRow& row) {
    int count = 0;
    for (const Scale& piece : scene.frame.time.pieces()) {
        const auto [first, end] = scene.blocksIn(row, piece.values);
        count += end - first;
    }
    return count;
}

void drawTraffic(QPainter& painter, RectBatch& rects, const Scene& scene, const GanttRow& row) {
    const Track& track = scene.tracks[row.track];
    const RankLanes& lanes = track.lanes(row.rank);
    const Palette& palette = scene.palette;
    const bool single = !isMerged(scene, track);
    if (single && scene.surface.vector) {
        for (const Transfer& transfer : lanes.transfers) {
            if (track.shows(transfer) && transfer.length() > 0 && scene.frame.time.shows(transfer)) {
                rects.fill(scene.spanRect(transfer, transferLane(scene, row)), palette.transfer);
            }
        }
    } else if (track.contents().transfers) {
        drawCoverage(painter, scene, transferLane(scene, row), track.index(row.rank).transfers, palette.transfer,
                     single && !track.transfersBlock() ? 0.6 : 0);
    }
    for (const auto& [kind, spans] : lanes.others) {
        for (const Span& span : spans) {
            if (span.length() > 0 && scene.frame.time.shows(span)) {
                // A sliver of background parts one span from the next.
                const QRectF rect = scene.spanRect(span, runsBeside(kind) ? row.traffic : row.compute);
                rects.fill(rect.width() > 4 ? rect.adjusted(1, 0, 0, 0) : rect, palette.span(descriptorOf(kind).colour),
                           1);
            }
        }
    }
}

void drawCriticalPath(QPainter& painter, const Scene& scene, int trackIndex, const Interval& range) {
    const Track& track = scene.tracks[trackIndex];
    const Timeline& timeline = track.timeline();
    const std::vector<BlockRef>& path = track.waits().criticalPath();
    const auto first =
        std::ranges::partition_point(path, [&](BlockRef each) { return timeline.at(each).end < range.start; });
    const auto end =
        std::ranges::partition_point(path, [&](BlockRef each) { return timeline.at(each).start <= range.end; });
    const std::ptrdiff_t stride = 1 + (end - first) / mostPathBlocks;
    const bool single = !isMerged(scene, track);

    std::vector<QLineF> lines;
    {
        BlockPainter blocks(painter, scene);
        std::optional<QPointF> previous;
        for (std::ptrdiff_t step = 0; step < end - first; step += stride) {
            const GanttRow* row = scene.frame.rowOf(trackIndex, first[step].rank);
            if (row == nullptr) {
                previous.reset();
                continue;
            }
            const QRectF rect = scene.spanRect(timeline.at(first[step]), row->compute);
            const double middle = rect.center().y();
            if (previous && (!single || previous->y() != middle)) {
                lines.emplace_back(*previous, QPointF(rect.left(), middle));
            }
            previous = {rect.right(), middle};
            if (single) {
                blocks.draw(*row, first[step].index);
                lines.insert(lines.end(), {{rect.topLeft(), rect.topRight()},
                                           {rect.bottomLeft(), rect.bottomRight()},
                                           {rect.topLeft(), rect.bottomLeft()},
                                           {rect.topRight(), rect.bottomRight()}});
            } else {
                lines.emplace_back(rect.left(), middle, rect.right(), middle);
            }
        }
    }
    painter.save();
    const bool few = lines.size() < 1500;
    painter.setRenderHint(QPainter::Antialiasing, few);
    painter.setPen(QPen(scene.palette.criticalPath, few ? 1.5 : 0));
    painter.drawLines(lines.data(), static_cast<int>(lines.size()));
    painter.restore();
}

void drawDeadlock(QPainter& painter, const Scene& scene, int track) {
    const std::vector<StuckAction>& cycle = scene.tracks[track].simulation().deadlock->cycle;
    const Palette& palette = scene.palette;
    const auto count = static_cast<int>(cycle.size());
    std::vector<QRectF> rects(count);
    for (int index = 0; index < count; ++index) {
        const QRectF& rect = rects[index] = stuckRect(scene, track, index);
        if (rect.isEmpty()) {
            continue;
        }
        painter.fillRect(rect, blend(palette.background, palette.danger, 0.14));
        drawOutline(painter, rect, QPen(palette.danger, 1.5));
        if (rect.height() >= 10) {
            drawLabel(painter, rect, oneLine(cycle[index].name),
                      chartFont(rect.height() < 16 ? 9 : 11, QFont::DemiBold), palette.text, Qt::AlignHCenter);
        }
    }
    for (int index = 0; index < count; ++index) {
        const QRectF& from = rects[index];
        const QRectF& to = rects[(index + 1) % count];
        if (from.isEmpty() || to.isEmpty()) {
            continue;
        }
        // Arrows down and arrows up keep to different sides, so that a pair does not overlap.
        const bool down = to.top() > from.top();
        const double side = down ? -8 : 8;
        QLineF line(from.center().x() + side, down ? from.bottom() : from.top(), to.center().x() + side,
                    down ? to.top() : to.bottom());
        if (from.top() == to.top()) {
            const bool back = to.left() < from.left();
            const double y = from.center().y() + (back ? 3 : -3);
            line = {back ? from.left() : from.right(), y, back ? to.right() : to.left(), y};
        }
        drawArrow(painter, line, scene.frame.gantt, palette.danger, 1.5);
    }
}

} // namespace

void drawGantt(QPainter& painter, const Scene& scene) {
    std::vector<const GanttRow*> singly;
    RectBatch rects(painter, scene.surface);
    for (const GanttRow& row : scene.frame.rows) {
        if (row.rank == GanttRow::heading) {
            continue;
        }
        if (isMerged(scene, scene.tracks[row.track]) || visibleBlocks(scene, row) > row.compute.width() / 2) {
            drawMergedRow(painter, scene, row);
        } else {
            rects.fill(row.compute, scene.palette.lane);
            singly.push_back(&row);
        }
    }
    rects.flush();
    for (const GanttRow& row : scene.frame.rows) {
        if (row.rank != GanttRow::heading) {
            drawTraffic(painter, rects, scene, row);
        }
    }
    rects.flush();
    {
        BlockPainter blocks(painter, scene);
        for (const Scale& piece : scene.frame.time.pieces()) {
            for (const GanttRow* row : singly) {
                const auto [first, end] = scene.blocksIn(*row, piece.values);
                for (int index = first; index < end; ++index) {
                    blocks.draw(*row, index);
                }
            }
        }
    }
    drawOpenedRanks(painter, scene);
    for (int track = 0; track < std::ssize(scene.tracks); ++track) {
        if (!scene.tracks[track].finished()) {
            drawDeadlock(painter, scene, track);
        } else if (scene.view.criticalPath) {
            fadeTrack(painter, scene, track, 0.55);
            for (const Scale& piece : scene.frame.time.pieces()) {
                drawCriticalPath(painter, scene, track, piece.values);
            }
        }
    }
}

bool isMerged(const Scene& scene, const Track& track) {
    const Frame& frame = scene.frame;
    if (track.contents().meanBlock <= 0) {
        return false;
    }
    // A document has the time to draw blocks down to its own pixels.
    const double narrowest = narrowestMeanBlock * (scene.surface.document ? scene.surface.hairline() : 1);
    if (track.contents().meanBlock * frame.time.pixelsPerUnit() < narrowest) {
        return true;
    }
    double blocks = 0;
    for (const GanttRow& row : frame.rows) {
        if (scene.surface.vector && row.rank != GanttRow::heading) {
            blocks += visibleBlocks(scene, row);
        }
    }
    return blocks > mostVectorBlocks;
}

void fadeTrack(QPainter& painter, const Scene& scene, int track, double strength) {
    RectBatch rects(painter, scene.surface);
    for (const GanttRow& row : scene.frame.rows) {
        if (row.track == track && row.rank != GanttRow::heading) {
            const double bottom = row.details.empty() ? row.bounds.bottom() : row.details.front().rect.top();
            rects.fill({row.bounds.topLeft(), QPointF(row.bounds.right() + 1, bottom)},
                       withAlpha(scene.palette.background, strength));
        }
    }
}

QRectF rowsRect(const Scene& scene, int track) {
    QRectF rows;
    for (const GanttRow& row : scene.frame.rows) {
        rows |= row.track == track && row.rank != GanttRow::heading ? row.bounds : QRectF();
    }
    return rows;
}

QRectF transferLane(const Scene& scene, const GanttRow& row) {
    if (!scene.tracks[row.track].transfersBlock()) {
        return row.traffic;
    }
    // Half as tall as a block: the rank is held, but does no work.
    const double inset = scene.surface.snapped(row.compute.height() / 4);
    return row.compute.adjusted(0, inset, 0, -inset);
}

QRectF stuckRect(const Scene& scene, int track, int index) {
    const std::vector<StuckAction>& cycle = scene.tracks[track].simulation().deadlock->cycle;
    const GanttRow* row = scene.frame.rowOf(track, cycle[index].rank);
    if (row == nullptr) {
        return {};
    }
    const auto column = [&](int of) {
        const auto before = std::count_if(cycle.begin(), cycle.begin() + of, [&](const StuckAction& other) {
            return other.rank == cycle[of].rank && !other.next;
        });
        return cycle[of].next ? 0 : 1 + static_cast<double>(before);
    };
    double width = stuckWidth;
    for (const StuckAction& action : cycle) {
        width = std::max(width, 7.5 * static_cast<double>(action.name.size()) + 8);
    }
    const double left = scene.frame.time.pixel(scene.tracks[track].contents().end) + 12 + column(index) * (width + 36);
    const double inset = std::floor(row->compute.height() * 0.18);
    const QRectF rect(std::round(left), row->compute.top() + inset, width, row->compute.height() - 2 * inset);
    return rect.intersected(scene.frame.gantt);
}

QColor workColour(const Palette& palette, Work work) {
    const std::array colours{palette.forward,
                             palette.backward,
                             palette.backwardInput,
                             palette.backwardWeight,
                             blend(palette.forward, palette.backward, 0.5),
                             palette.recompute,
                             palette.communication};
    return colours[work];
}

QColor slackColour(const Palette& palette, int step, int steps) {
    return palette.slack(step == 0 ? 0 : (1 + 2.0 * step / steps) / 3);
}

double largestSlack(const Scene& scene) {
    double largest = 0;
    for (const Track& track : scene.tracks) {
        largest = std::max(largest, track.largestSlack());
    }
    return largest;
}

} // namespace bubblescope::charts
