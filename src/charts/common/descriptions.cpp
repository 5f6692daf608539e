#include "charts/common/descriptions.h"

#include "base/text.h"
#include "charts/interaction/picking.h"
#include "charts/plots/memory_charts.h"
#include "charts/timeline/folds.h"
#include "charts/timeline/marks.h"
#include "replay/waterfall.h"
#include "schedule/notation.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

/// A heading, sentences and a table of facts. Its callers give plain text, except for links.
class Card {
public:
    Card(const QString& title, const QString& subtitle)
        : m_html(QStringLiteral("<p style='margin:0 0 4px 0'><b>%1</b>&nbsp; %2</p>")
                     .arg(title.toHtmlEscaped(), subtitle.toHtmlEscaped())) {}

    void say(const QString& sentence) {
        m_html += QStringLiteral("<p style='margin:0 0 6px 0'>%1</p>").arg(sentence.toHtmlEscaped());
    }
    void add(const QString& label, const QString& value) { addRow(label, value.toHtmlEscaped()); }
    void addLinks(const QString& label, const QStringList& names) {
        QStringList links;
        for (const QString& name : names) {
            links << QStringLiteral("<a href=\"%1\">%1</a>").arg(name.toHtmlEscaped());
        }
        if (!links.empty()) {
            addRow(label, links.join(QStringLiteral(", ")));
        }
    }
    /// A link that runs one of the timeline's commands.
    void offer(const char* command, const QString& text) {
        m_offers += QStringLiteral("<p style='margin:5px 0 0 0'><a href='#%1'>%2</a></p>").arg(command, text);
    }
    /// A tooltip would wrap every cell as narrowly as it can; a panel has its own width.
    [[nodiscard]] QString html(Depth depth) const {
        const QString style = depth == Depth::Tooltip ? "<style>td { white-space: pre }</style>" : "";
        return "<html>" + style + m_html + "<table cellspacing='0' cellpadding='1'>" + m_rows + "</table>" +
               (depth == Depth::Details ? m_offers : QString()) + "</html>";
    }

private:
    void addRow(const QString& label, const QString& value) {
        m_rows += QStringLiteral("<tr><td style='white-space:pre; padding-right:12px'>%1</td>"
                                 "<td>%2</td></tr>")
                      .arg(label.toHtmlEscaped(), value);
    }

    QString m_html;
    QString m_rows;
    QString m_offers;
};

/// Start and end get the digits that it takes to tell them apart.
void addTimes(Card& card, const Interval& span, Units units) {
    const DisplayUnit unit = timeUnitFor(span.end, units);
    const double apart = span.length() > 0 && span.end > 0 ? std::log10(span.end / span.length()) : 0;
    const auto text = [&](double time) {
        return QString::number(time / unit.size, 'g', std::clamp(static_cast<int>(apart) + 4, 6, 14));
    };
    card.add(QObject::tr("Length"), timeText(span.length(), units));
    const QString symbol = ' ' + QString::fromUtf8(unit.symbol);
    card.add(QObject::tr("Starts"), (text(span.start) + symbol).trimmed());
    card.add(QObject::tr("Ends"), (text(span.end) + symbol).trimmed());
}

QStringList blockNames(const Track& track, const std::vector<BlockRef>& blocks) {
    QStringList names;
    for (const BlockRef block : blocks) {
        names << QString::fromStdString(blockName(track.timeline(), block));
    }
    return names;
}

QString actionPhrase(const Timeline& timeline, int rank, Action action) {
    constexpr std::array kinds{"Forward",         "Backward",          "Input gradient",
                               "Weight gradient", "Sends activations", "Receives activations",
                               "Sends gradients", "Receives gradients"};
    QString phrase = QObject::tr("%1 of micro-batch %2")
                         .arg(QObject::tr(kinds[static_cast<std::size_t>(action.kind)]))
                         .arg(action.microbatch);
    if (timeline.shape.seqSplits > 1) {
        phrase += QObject::tr(", sequence part %1").arg(static_cast<int>(action.part));
    }
    phrase += QObject::tr(" on stage %1").arg(static_cast<int>(action.stage));
    if (timeline.shape.placement.chunks() > 1) {
        phrase += QObject::tr(" (chunk %1)").arg(timeline.chunkOf(rank, action));
    }
    return phrase + '.';
}

Card blockCard(const Track& track, BlockRef where, const QString& place, Depth depth) {
    const Timeline& timeline = track.timeline();
    const Block& block = timeline.at(where);
    Card card(QString::fromStdString(blockName(timeline, where)), place);
    card.say(actionPhrase(timeline, where.rank, block.action));
    if (block.action.fused) {
        card.say(QObject::tr("Fused with: %1")
                     .arg(actionPhrase(timeline, where.rank, track.lanes(where.rank).fusedBackwards[block.partner])));
    }
    addTimes(card, block, timeline.units);
    const BlockCost parts = timeline.partsOf(block);
    for (const auto& [label, time] : {std::pair{QObject::tr("Compute"), parts.compute},
                                      {QObject::tr("Recompute"), parts.recompute},
                                      {QObject::tr("Collectives"), parts.communication}}) {
        if (time > 0 && parts.compute < parts.total()) {
            card.add(label, timeText(time, timeline.units));
        }
    }
    const std::vector<KernelSum> kernels =
        track.isMeasured() ? kernelsOf(track.evaluation(), block.action) : std::vector<KernelSum>();
    for (const KernelSum& kernel : std::span(kernels).first(
             std::min<std::size_t>(kernels.size(), depth == Depth::Details ? kernels.size() : 3))) {
        card.add(oneLine(excerpt(kernel.name)), timeText(kernel.seconds, timeline.units));
    }
    if (depth == Depth::Details) {
        const Waits& waits = track.waits();
        if (track.finished()) {
            const double slack = waits.slack(where);
            card.add(QObject::tr("Slack"), slack > 1e-9 * timeline.stepTime ? timeText(slack, timeline.units)
                                                                            : QObject::tr("none: it is critical"));
        }
        if (const auto binding = waits.bindingPredecessor(where)) {
            card.addLinks(QObject::tr("Started after"), blockNames(track, {*binding}));
        }
        card.addLinks(QObject::tr("Needs"), blockNames(track, waits.inputsOf(where)));
        card.addLinks(QObject::tr("Feeds"), blockNames(track, waits.consumersOf(where)));
    }
    return card;
}

Card gapCard(const Scene& scene, const Target& target, const QString& place, Depth depth) {
    const Track& track = scene.tracks[target.track];
    const bool last = target.index == std::ssize(track.lanes(target.rank).blocks);
    Card card(last && track.finished() ? nameOf(Loss::Cooldown)
              : target.index == 0      ? nameOf(Loss::Warmup)
                                       : QObject::tr("Gap"),
              place);
    card.say(last && !track.finished() ? QObject::tr("The rank gets no further, because of the deadlock.")
                                       : QString::fromStdString(track.waits().explainGapBefore(target.block())));
    addTimes(card, track.gapBefore(target.block()), track.timeline().units);
    if (const auto cause = causeOfGap(scene, target); cause && depth == Depth::Details) {
        card.addLinks(QObject::tr("Waited for"), blockNames(track, {*cause}));
    }
    return card;
}

Card rankCard(const Scene& scene, const Target& target, const QString& place, Depth depth) {
    const Track& track = scene.tracks[target.track];
    const Units units = track.timeline().units;
    Card card(place, {});
    if (!track.finished()) {
        card.add(QObject::tr("Blocks that ran"), QString::number(track.lanes(target.rank).blocks.size()));
        return card;
    }
    const RankAnalysis& rank = track.analysis().ranks[target.rank];
    const StageCosts& costs = track.evaluation().costs;
    if (!rank.fits) {
        card.say(
            QObject::tr("Out of memory by %1.").arg(memoryText(costs.excess(rank.peak.total, target.rank), units)));
    }
    if (target.kind == Target::Kind::Memory && scene.pointerTime) {
        card.add(QObject::tr("Memory at %1").arg(timeText(*scene.pointerTime, units)),
                 memoryText(memoryAt(track, target.rank, *scene.pointerTime).memory, units));
    } else {
        card.add(QObject::tr("Compute"), timeText(rank.compute, units));
        card.add(QObject::tr("Lost"), timeText(rank.lost.total(), units));
    }
    card.add(QObject::tr("Peak memory"), memoryText(rank.peak.total, units));
    const auto parts = memoryPartsOf(track.evaluation(), target.rank);
    for (std::size_t part = 0; part < memoryPartCount; ++part) {
        if (parts[part] > 0) {
            card.add("    " + memoryPartName(track.evaluation(), part), memoryText(parts[part], units));
        }
    }
    card.add(QObject::tr("Most in flight"), QString::number(rank.peak.inflight));
    card.offer("openRank", QObject::tr("Open or close its lanes (E)"));
    if (depth == Depth::Tooltip && target.kind == Target::Kind::Rank) {
        card.add(QObject::tr("Double-click"),
                 scene.view.pinnedRanks.contains(target.rank) ? QObject::tr("to unpin") : QObject::tr("to pin"));
    }
    return card;
}

Card segmentCard(const Track& track, const Target& target, const QString& place) {
    const auto loss = static_cast<Loss>(target.index);
    const double amount = amountOf(loss, track.analysis().ranks[target.rank]);
    Card card(nameOf(loss), place);
    card.say(meaningOf(loss));
    card.add(QObject::tr("Time"), timeText(amount, track.timeline().units));
    card.add(QObject::tr("Share of the step"), percentText(amount == 0 ? 0 : amount / track.analysis().stepTime));
    return card;
}

Card stuckCard(const Track& track, int index, const QString& place) {
    const std::vector<StuckAction>& cycle = track.simulation().deadlock->cycle;
    const StuckAction& awaited = cycle[(index + 1) % cycle.size()];
    Card card(oneLine(cycle[index].name), place);
    card.say(QObject::tr("It never starts: it is one of %1 actions that wait for each other.").arg(cycle.size()));
    card.addLinks(cycle[index].next ? QObject::tr("Waits for") : QObject::tr("Stands behind"), {oneLine(awaited.name)});
    card.offer("openBlock", cycle[index].next ? QObject::tr("Move what it waits for ahead (Enter)")
                                              : QObject::tr("Move it ahead (Enter)"));
    return card;
}

Card trafficCard(const Track& track, const Target& target, const QString& place) {
    const RankLanes& lanes = track.lanes(target.rank);
    if (target.kind == Target::Kind::Transfer) {
        const Action action = lanes.transfers[target.index].action;
        Card card(QString::fromStdString(actionName(action, track.timeline().shape.seqSplits)), place);
        card.say(actionPhrase(track.timeline(), target.rank, action));
        return card;
    }
    const LaneDescriptor& lane = descriptorOf(target.lane);
    const std::vector<Span>& spans = lanes.spansOf(target.lane);
    const QString number = QObject::tr(" %1 of %2").arg(target.index + 1).arg(spans.size());
    Card card(oneLine(lane.spanName) + (runsBeside(target.lane) ? number : QString()), place);
    if (!lane.description.empty()) {
        card.say(oneLine(lane.description));
    }
    if (const double bytes = spans[target.index].bytes; bytes > 0) {
        card.add(QObject::tr("Size"), memoryText(bytes / bytesPerGiB, Units::Physical));
    }
    return card;
}

void offerBlockCommands(Card& card, const Scene& scene, const Target& target) {
    const Track& track = scene.tracks[target.track];
    if (track.evaluation().profile && !track.isMeasured()) {
        card.offer("openBlock", QObject::tr("Look inside (Enter)"));
    }
    if (!scene.editable || target.track != scene.subject()) {
        return;
    }
    card.offer("addNote", QObject::tr("Add a note (N)"));
    card.offer("moveEarlier", QObject::tr("Move earlier (Alt+Left)"));
    card.offer("moveLater", QObject::tr("Move later (Alt+Right)"));
    if (const Work work = workOf(track.timeline().at(target.block())); work == Backward) {
        card.offer("splitBackward", QObject::tr("Split into I and W (X)"));
    } else if (work == BackwardInput || work == BackwardWeight) {
        card.offer("joinBackward", QObject::tr("Join I and W (J)"));
    }
}

Card sliceCard(const Scene& scene, const Target& target, const QString& place) {
    const Track& track = scene.tracks[target.track];
    const Slice& slice = scene.sliceOf(target);
    constexpr std::array kinds{"Forward.", "Backward.", "Repeated for the backward.", "Traffic that no compute hides."};
    Card card(oneLine(slice.name), place);
    card.say(QObject::tr(kinds[static_cast<std::size_t>(slice.kind)]));
    addTimes(card, *scene.spanOf(target), track.timeline().units);
    card.add(QObject::tr("Of its block"), percentText(slice.length() / track.timeline().at(target.block()).length()));
    card.addLinks(QObject::tr("Block"), blockNames(track, {target.block()}));
    return card;
}

Card markCard(const Scene& scene, const Target& target) {
    const Mark& mark = markOf(scene, target);
    constexpr std::array kinds{"Note", "Arrow", "Span"};
    Card card(QObject::tr(kinds[static_cast<std::size_t>(*mark.kind)]), {});
    card.say(oneLine(mark.text));
    card.addLinks(QObject::tr("Tied to"), mark.to.empty() ? QStringList{oneLine(mark.block)}
                                                          : QStringList{oneLine(mark.block), oneLine(mark.to)});
    if (scene.editable && target.track == scene.subject()) {
        card.offer("addNote", QObject::tr("Change its text (N)"));
        card.offer("removeMark", QObject::tr("Remove it (Delete)"));
    }
    return card;
}

Card breakCard(const Scene& scene, const Target& target) {
    const Interval& fold = scene.frame.time.hidden[target.index];
    const SteadyState& steady = steadyStateIn(scene.tracks[scene.subject()], fold);
    Card card(QObject::tr("Steady state"), {});
    card.say(QObject::tr("The marked period runs %1 times, exactly alike. Click to unfold it.").arg(steady.periods));
    card.add(QObject::tr("Period"), timeText(steady.period, scene.units()));
    card.add(QObject::tr("Not drawn"), timeText(fold.length(), scene.units()));
    return card;
}

QString doingAt(const Scene& scene, int track, int rank, double time) {
    const Target target = targetAtTime(scene, track, rank, time);
    if (target.kind == Target::Kind::Block) {
        const QString name = QString::fromStdString(blockName(scene.tracks[track].timeline(), target.block()));
        return name.section(')', 0, 0).remove('(').replace(';', '+');
    }
    return target.kind == Target::Kind::Span ? oneLine(descriptorOf(target.lane).name).section(' ', -1).toLower()
                                             : QObject::tr("idle");
}

QStringList sendsAt(const Track& track, int rank, double time) {
    constexpr std::ptrdiff_t mostOverlapping = 16;
    const std::vector<Transfer>& transfers = track.lanes(rank).transfers;
    const auto after = std::ranges::upper_bound(transfers, time, {}, &Transfer::start);
    QStringList names;
    for (const Transfer& transfer : std::span(after - std::min(mostOverlapping, after - transfers.begin()), after)) {
        if (transfer.end > time && isSend(transfer.action.kind)) {
            names << QString::fromStdString(actionName(transfer.action, track.timeline().shape.seqSplits));
        }
    }
    return names;
}

} // namespace

QString describe(const Scene& scene, const Target& target, Depth depth) {
    if (target.kind == Target::Kind::None) {
        return {};
    }
    const Track& track = scene.tracks[target.track];
    const QString place =
        QObject::tr("rank %1").arg(target.rank) + (scene.tracks.size() > 1 ? " · " + track.title() : QString());
    switch (target.kind) {
    case Target::Kind::Block: {
        Card card = blockCard(track, target.block(), place, depth);
        if (!scene.alsoSelected.empty() && depth == Depth::Details) {
            card = Card(QObject::tr("%1 blocks").arg(scene.alsoSelected.size() + 1), place);
        }
        offerBlockCommands(card, scene, target);
        return card.html(depth);
    }
    case Target::Kind::Layer:
    case Target::Kind::Operator:
        return sliceCard(scene, target, place).html(depth);
    case Target::Kind::Mark:
        return markCard(scene, target).html(depth);
    case Target::Kind::Break:
        return breakCard(scene, target).html(depth);
    case Target::Kind::Gap:
        return gapCard(scene, target, place, depth).html(depth);
    case Target::Kind::Segment:
        return segmentCard(track, target, place).html(depth);
    case Target::Kind::Stuck:
        return stuckCard(track, target.index, place).html(depth);
    case Target::Kind::Rank:
    case Target::Kind::Memory:
        return rankCard(scene, target, place.front().toUpper() + place.mid(1), depth).html(depth);
    default:
        Card card = trafficCard(track, target, place);
        addTimes(card, *scene.spanOf(target), track.timeline().units);
        return card.html(depth);
    }
}

QString describeRange(const Scene& scene, const Interval& range) {
    Card card(QObject::tr("Range"), {});
    addTimes(card, range, scene.units());
    for (const Track& track : scene.tracks) {
        double busy = 0;
        for (int rank = 0; rank < track.ranks(); ++rank) {
            busy += track.index(rank).blocks.within(range) / range.length() / track.ranks();
        }
        card.add(scene.tracks.size() > 1 ? track.title() : QObject::tr("All ranks"),
                 QObject::tr("in blocks for %1 of it").arg(percentText(busy)));
    }
    return card.html(Depth::Details);
}

QString describeMoment(const Scene& scene, double time) {
    const Track& track = scene.tracks[scene.subject()];
    const Units units = track.timeline().units;
    QString html =
        QObject::tr("<p><b>At %1</b></p><table cellspacing='0' width='100%'><tr><td>Rank&nbsp;</td><td>Runs</td><td "
                    "align='right'>Holds</td><td align='right'>Memory</td></tr>")
            .arg(timeText(time, units));
    constexpr int mostListed = 48;
    QStringList sends;
    int listed = 0;
    for (const GanttRow& row : scene.frame.rows) {
        if (row.track == scene.subject() && row.rank != GanttRow::heading && listed++ < mostListed) {
            const MemoryPoint held = memoryAt(track, row.rank, time);
            html += QStringLiteral("<tr><td>%1</td><td>%2</td><td align='right'>%3</td><td align='right' "
                                   "style='white-space:pre'>%4</td></tr>")
                        .arg(QString::number(row.rank), doingAt(scene, row.track, row.rank, time),
                             QString::number(held.inflight), memoryText(held.memory, units));
            sends << sendsAt(track, row.rank, time);
        }
    }
    html += QObject::tr("</table><p>Holds is the number of forwards whose activations are still in memory.</p>");
    return sends.empty() ? html : html + QObject::tr("<p>On the links: %1</p>").arg(sends.join(", "));
}

} // namespace bubblescope::charts
