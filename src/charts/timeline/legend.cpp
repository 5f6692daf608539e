#include "charts/timeline/legend.h"

#include "charts/plots/memory_charts.h"
#include "charts/timeline/bubble_bars.h"
#include "charts/timeline/gantt_chart.h"
#include "charts/timeline/merged_strip.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

constexpr double entryGap = 12;
constexpr double markGap = 5;

double markWidth(const LegendEntry& entry) {
    if (entry.mark == LegendEntry::Mark::None) {
        return 0;
    }
    const auto colours = static_cast<double>(entry.colours.size());
    return entry.mark == LegendEntry::Mark::Dashes ? 16 : std::min(10 + 6 * (colours - 1), 64.0);
}

double leadWidth(const LegendEntry& entry) {
    return entry.lead.isEmpty() ? 0 : textWidth(entry.lead, chartFont(11)) + markGap;
}

/// Each entry's rectangle, flowing into lines below the heading.
std::vector<QRectF> flowEntries(const Legend& legend, const QRectF& rect) {
    std::vector<QRectF> places;
    QPointF next = rect.topLeft() + QPointF(0, legend.heading.isEmpty() ? 0 : Legend::lineHeight);
    for (const LegendEntry& entry : legend.entries) {
        const double width = leadWidth(entry) + markWidth(entry) + markGap + textWidth(entry.text, chartFont(11));
        if (next.x() > rect.left() && next.x() + width > rect.right()) {
            next = {rect.left(), next.y() + Legend::lineHeight};
        }
        places.emplace_back(next, QSizeF(std::min(width, rect.width()), Legend::lineHeight));
        next.setX(std::round(next.x() + width + entryGap));
    }
    return places;
}

void drawMark(QPainter& painter, const LegendEntry& entry, const QRectF& rect, const Palette& palette) {
    if (entry.mark == LegendEntry::Mark::Outline) {
        drawOutline(painter, rect.adjusted(0.5, 0.5, -0.5, -0.5), QPen(entry.colours.front(), 1.5));
    } else if (entry.mark == LegendEntry::Mark::Dot || entry.mark == LegendEntry::Mark::Ring) {
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(entry.colours.front(), 1.5));
        painter.setBrush(entry.mark == LegendEntry::Mark::Dot ? QBrush(entry.colours.front()) : QBrush());
        painter.drawEllipse(rect.center(), 3.5, 3.5);
        painter.restore();
    } else if (entry.mark == LegendEntry::Mark::Dashes) {
        for (const double left : {0, 6, 12}) {
            painter.fillRect(QRectF(rect.left() + left, rect.center().y(), 4, 1), entry.colours.front());
        }
    } else if (entry.mark == LegendEntry::Mark::Swatch) {
        painter.fillRect(rect, blend(entry.colours.front(), palette.mutedText, 0.3));
        QRectF rest = rect.adjusted(1, 1, -1, -1);
        const double step = rest.width() / static_cast<double>(entry.colours.size());
        for (const QColor& colour : entry.colours) {
            painter.fillRect(rest, colour);
            rest.setLeft(rest.left() + step);
        }
    }
}

std::vector<QColor> sampledColours(int count, const std::function<QColor(int)>& colourAt) {
    std::vector<QColor> colours(count);
    for (int index = 0; index < count; ++index) {
        colours[index] = colourAt(index);
    }
    return colours;
}

/// What the tracks hold between them.
struct SceneContents : TrackContents {
    int chunks = 1;
    bool deadlock = false;
};

SceneContents contentsOf(const Scene& scene) {
    SceneContents all;
    for (const Track& track : scene.tracks) {
        all.work |= track.contents().work;
        all.transfers |= track.contents().transfers;
        all.lanes |= track.contents().lanes;
        all.chunks = std::max(all.chunks, track.timeline().shape.placement.chunks());
        all.deadlock |= !track.finished();
    }
    return all;
}

std::vector<LegendEntry> blockEntries(const Scene& scene, const SceneContents& contents) {
    const Palette& palette = scene.palette;
    if (scene.view.colouring == Colouring::Microbatch) {
        return {{QObject::tr("Micro-batch 0, 1, 2, …; backward is paler"),
                 sampledColours(7, [&](int index) { return palette.microbatch(index); })}};
    }
    if (scene.view.colouring == Colouring::Slack) {
        const auto ramp = sampledColours(8, [&](int step) { return slackColour(palette, step + 1, 8); });
        return {{QObject::tr("No slack"), {palette.slack(0)}},
                {timeText(largestSlack(scene), scene.units()), ramp, LegendEntry::Mark::Swatch,
                 QObject::tr("Slack up to")}};
    }
    const std::array names{QObject::tr("Forward"), QObject::tr("Backward"), QObject::tr("Input gradient"),
                           QObject::tr("Weight gradient")};
    std::vector<LegendEntry> entries;
    for (std::size_t kind = 0; kind < names.size(); ++kind) {
        if (contents.work[kind]) {
            entries.push_back({names[kind], sampledColours(std::min(contents.chunks, 16), [&](int chunk) {
                                   return palette.block(static_cast<ActionKind>(kind), chunk);
                               })});
        }
    }
    if (contents.work[Fused]) {
        entries.push_back({QObject::tr("Fused forward and backward"),
                           {palette.forward, workColour(palette, Fused), palette.backward}});
    }
    return entries;
}

} // namespace

double Legend::heightFor(double width) const {
    const std::vector<QRectF> places = flowEntries(*this, {0, 0, width, 0});
    return places.empty() ? lineHeight : places.back().bottom();
}

void Legend::draw(QPainter& painter, const QRectF& rect, const Palette& palette) const {
    const QFont font = chartFont(11);
    const std::vector<QRectF> places = flowEntries(*this, rect);
    QRectF rest(rect.topLeft(), QSizeF(rect.width(), lineHeight));
    if (!heading.isEmpty()) {
        const QFont bold = chartFont(12, QFont::DemiBold);
        drawLabel(painter, rest, heading, bold, palette.text);
        rest.setLeft(rest.left() + textWidth(heading, bold) + 7);
        drawLabel(painter, rest, subheading, font, palette.mutedText);
        rest.setLeft(rest.left() + textWidth(subheading, font) + entryGap);
    } else if (!places.empty()) {
        rest = {places.back().topRight() + QPointF(entryGap, 0), QPointF(rect.right(), places.back().bottom())};
    }
    if (textWidth(note, font) <= rest.width()) {
        drawLabel(painter, rest, note, font, palette.mutedText, Qt::AlignRight);
    }
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const LegendEntry& entry = entries[index];
        QRectF place = places[index];
        drawLabel(painter, place, entry.lead, font, palette.mutedText);
        const QRectF mark(std::round(place.left() + leadWidth(entry)), place.top() + 4, markWidth(entry), 10);
        drawMark(painter, entry, mark, palette);
        place.setLeft(mark.right() + markGap);
        drawLabel(painter, place.adjusted(0, 0, 1, 0), entry.text, font, palette.mutedText);
    }
}

Legend ganttLegend(const Scene& scene) {
    const Palette& palette = scene.palette;
    const SceneContents contents = contentsOf(scene);
    Legend legend{.entries = blockEntries(scene, contents)};
    const auto addIf = [&](bool present, const LegendEntry& entry) {
        if (present) {
            legend.entries.push_back(entry);
        }
    };
    const bool byKind = scene.view.colouring == Colouring::Kind;
    addIf(byKind && contents.work[Recompute], {QObject::tr("Recompute"), {palette.recompute}});
    addIf(byKind && contents.work[Collective], {QObject::tr("Exposed collectives"), {palette.communication}});
    addIf(contents.transfers, {QObject::tr("Transfer"), {palette.transfer}});
    for (std::size_t kind = 0; const LaneDescriptor& lane : laneDescriptors) {
        const QString name = oneLine(lane.name);
        addIf(contents.lanes[kind++] && std::ranges::count(legend.entries, name, &LegendEntry::text) == 0,
              {name, {palette.span(lane.colour)}});
    }
    addIf(isMixed(scene, scene.tracks.front()),
          {QObject::tr("Many blocks"), {mergedColour(palette, blend(palette.forward, palette.backward, 2.0 / 3))}});
    addIf(true, {QObject::tr("Idle"), {palette.lane}});
    addIf(scene.view.criticalPath, {QObject::tr("Critical path"), {palette.criticalPath}, LegendEntry::Mark::Outline});
    addIf(contents.deadlock && !scene.drag, {QObject::tr("Never starts: an arrow points at what it waits for"),
                                             {palette.danger},
                                             LegendEntry::Mark::Outline});
    if (!scene.frame.time.hidden.empty()) {
        legend.note = scene.surface.document ? QObject::tr("The marked period repeats")
                                             : QObject::tr("Click the break to unfold");
    } else if (isMerged(scene, scene.tracks.front())) {
        legend.note = QObject::tr("Narrow blocks are merged; fainter means more idle");
    } else if (scene.frame.rowHeight >= 12) {
        legend.note = byKind && contents.chunks > 1 ? QObject::tr("Numbers are micro-batches, shades are chunks")
                                                    : QObject::tr("Numbers are micro-batches");
    }
    if (scene.surface.document) {
        legend.heading = QObject::tr("Timeline");
        if (scene.frame.rankStride > 1) {
            legend.subheading = QObject::tr("one rank in %1").arg(scene.frame.rankStride);
        }
    }
    return legend;
}

Legend barsLegend(const Scene& scene) {
    Legend legend{scene.view.breakdown == Breakdown::When ? QObject::tr("When time is lost")
                                                          : QObject::tr("Why time is lost"),
                  scene.view.percent ? QObject::tr("% of step") : QString()};
    for (const Loss loss : lossesOf(scene.view.breakdown)) {
        const auto occurs = [loss](const Track& track) {
            return std::ranges::any_of(track.analysis().ranks,
                                       [loss](auto& rank) { return amountOf(loss, rank) != 0; });
        };
        if (std::ranges::any_of(scene.tracks, occurs)) {
            legend.entries.push_back({nameOf(loss), {colourOf(loss, scene.palette)}});
        }
    }
    if (hasNetMarks(scene)) {
        legend.entries.push_back({QObject::tr("◆ Net"), {}, LegendEntry::Mark::None});
    }
    return legend;
}

Legend memoryLegend(const Scene& scene) {
    const Track& track = scene.tracks[scene.subject()];
    const StageCosts& costs = track.evaluation().costs;
    const Palette& palette = scene.palette;
    Legend legend{QObject::tr("Memory over time"), scene.tracks.size() > 1 ? track.title() : QString()};
    const int ranks = track.ranks();
    if (ranks <= 4) {
        for (int rank = 0; rank < ranks; ++rank) {
            legend.entries.push_back({QObject::tr("Rank %1").arg(rank), {rankColour(palette, rank, ranks)}});
        }
    } else {
        const int steps = std::min(ranks, 16);
        legend.entries.push_back({QString::number(ranks - 1),
                                  sampledColours(steps, [&](int step) { return rankColour(palette, step, steps); }),
                                  LegendEntry::Mark::Swatch, QObject::tr("Rank 0")});
    }
    if (costs.memoryLimit) {
        const QString limit = memoryText(*costs.memoryLimit, costs.units);
        if (*costs.memoryLimit > scene.frame.allocated.values.end) {
            legend.entries.push_back(
                {QObject::tr("The limit, %1, is far above").arg(limit), {}, LegendEntry::Mark::None});
        } else {
            legend.entries.push_back({QObject::tr("Limit %1").arg(limit), {palette.danger}, LegendEntry::Mark::Dashes});
            if (*costs.allocatable() < *costs.memoryLimit) {
                legend.entries.push_back({QObject::tr("Runtime's reserve"), {reserveColour(palette)}});
            }
        }
    }
    if (curveStride(ranks) > 1) {
        legend.note = QObject::tr("One rank in %1, and the fullest").arg(curveStride(ranks));
    }
    return legend;
}

Legend peaksLegend(const Scene& scene) {
    const Track& track = scene.tracks[scene.subject()];
    const auto over = std::ranges::count(track.analysis().ranks, false, &RankAnalysis::fits);
    Legend legend{QObject::tr("Peak by rank"), over > 0 ? QObject::tr("%1 over the limit").arg(over) : QString()};
    std::array<bool, memoryPartCount> occurs{};
    for (int rank = 0; rank < track.ranks(); ++rank) {
        const auto amounts = memoryPartsOf(track.evaluation(), rank);
        std::ranges::transform(amounts, occurs, occurs.begin(),
                               [](double part, bool seen) { return seen || part > 0; });
    }
    for (std::size_t part = 0; part < memoryPartCount; ++part) {
        if (occurs[part]) {
            legend.entries.push_back(
                {memoryPartName(track.evaluation(), part), {memoryPartColour(scene.palette, part)}});
        }
    }
    return legend;
}

} // namespace bubblescope::charts
