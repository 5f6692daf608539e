#include "charts/interaction/timeline_controller.h"

#include "charts/common/descriptions.h"
#include "charts/interaction/picking.h"
#include "charts/interaction/timeline_plot.h"
#include "charts/timeline/arrangement.h"

namespace bubblescope::charts {
namespace {

/// The names of the selected actions, the main one first.
QStringList selectedNames(const Scene& scene) {
    const Target& selected = scene.selected;
    if (selected.kind == Target::Kind::Stuck) {
        return {oneLine(scene.tracks[selected.track].simulation().deadlock->cycle[selected.index].name)};
    }
    QStringList names;
    for (const int block : scene.selectedBlocks()) {
        names << QString::fromStdString(blockName(scene.tracks[selected.track].timeline(), {selected.rank, block}));
    }
    return names;
}

Interval foldedRange(const Interval& range, const std::vector<Interval>& folds) {
    return {shownTime(folds, range.start), shownTime(folds, range.end)};
}

} // namespace

TimelineController::TimelineController(QWidget* parent)
    : QObject(parent), m_plot(new TimelinePlot(parent)), m_scene(m_plot->scene()) {}

QWidget& TimelineController::canvas() const {
    return *m_plot;
}

void TimelineController::setTracks(std::vector<Track> tracks) {
    const auto same = [](const Track& left, const Track& right) {
        return &left.simulation() == &right.simulation() && left.role() == right.role();
    };
    if (std::ranges::equal(tracks, m_scene.tracks, same)) {
        return;
    }
    m_history.clear();
    m_scene.drag.reset();
    m_scene.playhead.reset();
    keepingSelection([&] { m_scene.tracks = std::move(tracks); });
    emit tracksReplaced();
}

void TimelineController::replaceSubject(std::shared_ptr<const Evaluation> evaluation) {
    keepingSelection([&] { m_scene.tracks[m_scene.subject()] = Track(std::move(evaluation)); });
}

void TimelineController::keepingSelection(const std::function<void()>& changeTracks) {
    Target kept = m_scene.selected;
    const QStringList names = selectedNames(m_scene);
    changeTracks();
    m_scene.hovered = {};
    m_scene.arrowFrom.reset();
    m_scene.selected = {.track = kept.track < std::ssize(m_scene.tracks) ? kept.track : 0};
    m_scene.alsoSelected.clear();
    const bool rankRemains = kept.track < std::ssize(m_scene.tracks) && m_scene.tracks[kept.track].finished() &&
                             kept.rank < m_scene.tracks[kept.track].ranks();
    if (!rankRemains || (kept.kind != Target::Kind::Rank && kept.kind != Target::Kind::Segment)) {
        kept = targetNamed(m_scene, names.value(0));
    }
    std::set<int> others;
    for (const QString& name : names) {
        const Target other = targetNamed(m_scene, name);
        if (kept.kind == Target::Kind::Block && other.kind == kept.kind && other.rank == kept.rank && other != kept) {
            others.insert(other.index);
        }
    }
    m_plot->tracksChanged();
    selectBlocks(kept, std::move(others));
    emit viewChanged();
}

void TimelineController::setChartOnly(bool chartOnly) {
    m_scene.chartOnly = chartOnly;
    m_plot->viewChanged();
    emit viewChanged();
}

void TimelineController::setDrag(std::optional<BlockDrag> drag) {
    const bool ends = m_scene.drag && !drag;
    m_scene.drag = std::move(drag);
    ends ? m_plot->viewChanged() : m_plot->highlightsChanged();
}

void TimelineController::setArrowStart(std::optional<Target> block) {
    m_scene.arrowFrom = block;
    m_plot->highlightsChanged();
    emit selectionChanged(block ? tr("<p>Click the block that the arrow points to. Esc cancels it.</p>")
                                : describe(m_scene, m_scene.selected, Depth::Details));
}

void TimelineController::setPlayhead(std::optional<double> time) {
    m_scene.playhead = m_scene.tracks.empty() ? std::nullopt : time;
    m_plot->highlightsChanged();
    emit selectionChanged(m_scene.playhead ? describeMoment(m_scene, *m_scene.playhead)
                                           : describe(m_scene, m_scene.selected, Depth::Details));
}

void TimelineController::setPalette(const Palette& palette) {
    m_scene.palette = palette;
    m_plot->tracksChanged();
}

void TimelineController::setGhost(std::shared_ptr<const Evaluation> ghost) {
    m_scene.ghost = std::move(ghost);
    m_plot->highlightsChanged();
}

void TimelineController::setDimmed(bool dimmed) {
    m_scene.dimmed = dimmed;
    m_plot->highlightsChanged();
}

void TimelineController::changeView(const std::function<void(ViewState&)>& change) {
    const ViewState before = m_scene.view;
    change(m_scene.view);
    if (m_scene.drag) {
        m_scene.view = before;
    }
    if (m_scene.view == before) {
        return;
    }
    m_scene.hovered = {};
    m_plot->viewChanged();
    if (m_scene.view.breakdown != before.breakdown && m_scene.selected.kind == Target::Kind::Segment) {
        select({});
    }
    emit viewChanged();
}

void TimelineController::showRange(const Interval& range) {
    changeView([&](ViewState& view) {
        view.range = range;
        view.range =
            range.length() < m_scene.extent().end * (1 - 1e-9) ? m_scene.visibleRange() : std::optional<Interval>();
    });
}

void TimelineController::jumpToRange(const Interval& range) {
    const std::optional<Interval> before = m_scene.view.range;
    showRange(range);
    if (m_scene.view.range != before) {
        m_history.push_back(before);
    }
}

void TimelineController::zoomBack() {
    changeView([this](ViewState& view) { view.range = m_history.empty() ? std::nullopt : m_history.back(); });
    if (!m_history.empty()) {
        m_history.pop_back();
    }
}

void TimelineController::showFoldedRange(const Interval& range, const std::vector<Interval>& folds) {
    const double whole = shownTime(folds, m_scene.extent().end);
    const double length = std::min(range.length(), whole);
    const double start = std::clamp(range.start, 0.0, whole - length);
    showRange({realTime(folds, start), realTime(folds, start + length)});
}

void TimelineController::zoom(double factor) {
    const std::vector<Interval> folds = m_scene.frame.folds;
    const Interval range = foldedRange(m_scene.visibleRange(), folds);
    const auto selection = m_scene.spanOf(m_scene.selected);
    const Interval around = selection && m_scene.frame.time.shows(*selection) ? foldedRange(*selection, folds) : range;
    const double anchor =
        std::clamp(m_scene.pointerTime ? shownTime(folds, *m_scene.pointerTime) : (around.start + around.end) / 2,
                   range.start, range.end);
    const double kept = std::max(1 / factor, m_scene.extent().end * Scene::deepestZoom / range.length());
    showFoldedRange({anchor - (anchor - range.start) * kept, anchor + (range.end - anchor) * kept}, folds);
}

void TimelineController::shift(const Interval& range, double by, const std::vector<Interval>& folds) {
    const Interval folded = foldedRange(range, folds);
    showFoldedRange({folded.start + by, folded.end + by}, folds);
}

void TimelineController::pan(double shareOfWidth) {
    const std::vector<Interval> folds = m_scene.frame.folds;
    const double pointer = m_scene.frame.time.pixel(m_scene.pointerTime.value_or(0));
    shift(m_scene.visibleRange(), foldedRange(m_scene.visibleRange(), folds).length() * shareOfWidth, folds);
    if (m_scene.pointerTime) {
        m_scene.pointerTime = m_scene.frame.time.value(pointer);
    }
}

void TimelineController::zoomToSelection() {
    const auto span = m_scene.measure ? m_scene.measure : m_scene.spanOf(m_scene.selected);
    if (span && span->length() > 0) {
        const double margin = span->length() * (m_scene.measure ? 0.02 : 2);
        jumpToRange({span->start - margin, span->end + margin});
    }
    reveal(m_scene.selected, 0);
}

void TimelineController::scrollRows(int rows) {
    const Frame& frame = m_scene.frame;
    changeView([&](ViewState& view) { view.firstRow = std::clamp(frame.firstRow + rows, 0, frame.lastFirstRow); });
}

void TimelineController::scaleRows(double factor) {
    const auto height = static_cast<int>(std::lround(m_scene.frame.rowHeight * factor));
    changeView(
        [&](ViewState& view) { view.rowHeight = std::clamp(height, ViewState::shortestRow, ViewState::tallestRow); });
}

void TimelineController::togglePin(int rank) {
    changeView([rank](ViewState& view) {
        if (view.pinnedRanks.erase(rank) == 0) {
            view.pinnedRanks.insert(rank);
        }
    });
}

void TimelineController::toggleLanes(int rank) {
    changeView([rank](ViewState& view) {
        if (view.openedRanks.erase(rank) == 0) {
            view.openedRanks.insert(rank);
        }
    });
}

void TimelineController::lookInside(const Target& block) {
    const Interval span = m_scene.tracks[block.track].timeline().at(block.block());
    changeView([&](ViewState& view) { view.openedRanks.insert(block.rank); });
    if (span.length() > 0) {
        jumpToRange({span.start - span.length() / 10, span.end + span.length() / 10});
    }
    reveal(block, 0);
}

void TimelineController::hover(const Target& target, std::optional<double> time) {
    m_scene.hovered = target;
    m_scene.pointerTime = time;
    m_plot->highlightsChanged();
}

void TimelineController::select(const Target& target) {
    selectBlocks(target, {});
}

void TimelineController::extendSelection(const Target& block, bool withThoseBetween) {
    const Target anchor = m_scene.selected;
    if (anchor.kind != Target::Kind::Block || block.kind != anchor.kind || block.track != anchor.track ||
        block.rank != anchor.rank) {
        return select(block);
    }
    std::set<int> others = m_scene.alsoSelected;
    if (withThoseBetween) {
        for (int index = std::min(anchor.index, block.index); index <= std::max(anchor.index, block.index); ++index) {
            others.insert(index);
        }
    } else if (others.erase(block.index) == 0) {
        others.insert(block.index);
    }
    others.erase(anchor.index);
    selectBlocks(anchor, std::move(others));
}

void TimelineController::selectBlocks(const Target& target, std::set<int> others) {
    m_scene.selected = target;
    m_scene.alsoSelected = std::move(others);
    m_scene.arrowFrom = target.kind == Target::Kind::None ? std::nullopt : m_scene.arrowFrom;
    m_scene.measure.reset();
    m_scene.marked = target.kind == Target::Kind::Segment
                         ? placesOf(static_cast<Loss>(target.index), m_scene.tracks[target.track], target.rank)
                         : Coverage();
    m_plot->highlightsChanged();
    emit selectionChanged(describe(m_scene, target, Depth::Details));
}

void TimelineController::selectAndReveal(const Target& target) {
    select(target);
    reveal(target, target.kind == Target::Kind::Block ? 6 : 0);
}

void TimelineController::reveal(const Target& target, double leastPixels) {
    const Frame& frame = m_scene.frame;
    if (target.kind == Target::Kind::None) {
        return;
    }
    if (frame.rowOf(target.track, target.rank) == nullptr) {
        scrollRows(scrollIndexOf(m_scene, target.track, target.rank) - frame.scrollingRows / 2 - frame.firstRow);
    }
    const auto span = m_scene.spanOf(target);
    if (!span) {
        return;
    }
    const Interval range = m_scene.visibleRange();
    const double pixels = span->length() * frame.time.pixelsPerUnit();
    const bool tooNarrow = pixels > 0 && pixels < leastPixels;
    const double width = foldedRange(range, frame.time.hidden).length();
    const double length = tooNarrow ? width * pixels / (5 * leastPixels) : width;
    const bool inView =
        frame.time.shows(*span) && (span->length() > length || (span->start >= range.start && span->end <= range.end));
    if (tooNarrow || !inView) {
        const double middle = std::max((span->start + span->end) / 2, span->end - length / 4);
        jumpToRange({middle - length / 2, middle + length / 2});
    }
}

void TimelineController::measure(const Interval& range) {
    if (range.length() > 0) {
        m_scene.selected = m_scene.hovered = {};
        m_scene.alsoSelected.clear();
        m_scene.measure = range;
        m_plot->highlightsChanged();
        emit selectionChanged(describeRange(m_scene, range));
    }
}

} // namespace bubblescope::charts
