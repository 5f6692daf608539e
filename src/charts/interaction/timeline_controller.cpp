#include "charts/interaction/timeline_controller.h"

#include "charts/common/descriptions.h"
#include "charts/interaction/picking.h"
#include "charts/interaction/timeline_plot.h"
#include "charts/timeline/arrangement.h"

namespace bubblescope::charts {

TimelineController::TimelineController(QWidget* parent)
    : QObject(parent), m_plot(new TimelinePlot(parent)), m_scene(m_plot->scene()) {}

QWidget& TimelineController::canvas() const {
    return *m_plot;
}

void TimelineController::setTracks(std::vector<Track> tracks) {
    const auto same = [](const Track& left, const Track& right) { return &left.simulation() == &right.simulation(); };
    if (std::ranges::equal(tracks, m_scene.tracks, same)) {
        return;
    }
    Target kept = m_scene.selected;
    QString keptName;
    if (kept.kind == Target::Kind::Block) {
        keptName = QString::fromStdString(blockName(m_scene.tracks[kept.track].timeline(), kept.block()));
    }
    const bool wasSelected = kept.kind != Target::Kind::None || m_scene.measure;
    m_scene.tracks = std::move(tracks);
    m_scene.hovered = m_scene.selected = {};
    m_history.clear();
    const bool rankRemains = kept.track < std::ssize(m_scene.tracks) && m_scene.tracks[kept.track].finished() &&
                             kept.rank < m_scene.tracks[kept.track].ranks();
    if (!rankRemains || (kept.kind != Target::Kind::Rank && kept.kind != Target::Kind::Segment)) {
        kept = targetNamed(m_scene, keptName);
    }
    m_plot->tracksChanged();
    if (wasSelected) {
        select(kept);
    }
    emit viewChanged();
}

void TimelineController::setPalette(const Palette& palette) {
    m_scene.palette = palette;
    m_plot->tracksChanged();
}

void TimelineController::setDimmed(bool dimmed) {
    m_scene.dimmed = dimmed;
    m_plot->highlightsChanged();
}

void TimelineController::changeView(const std::function<void(ViewState&)>& change) {
    const ViewState before = m_scene.view;
    change(m_scene.view);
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

void TimelineController::zoom(double factor) {
    const Interval range = m_scene.visibleRange();
    Interval around = m_scene.spanOf(m_scene.selected).value_or(range);
    if (!m_scene.frame.time.shows(around)) {
        around = range;
    }
    const double anchor =
        std::clamp(m_scene.pointerTime.value_or((around.start + around.end) / 2), range.start, range.end);
    const double kept = std::max(1 / factor, m_scene.extent().end * Scene::deepestZoom / range.length());
    showRange({anchor - (anchor - range.start) * kept, anchor + (range.end - anchor) * kept});
}

void TimelineController::pan(double shareOfWidth) {
    const Interval range = m_scene.visibleRange();
    const double shift = range.length() * shareOfWidth;
    showRange({range.start + shift, range.end + shift});
    if (m_scene.pointerTime) {
        *m_scene.pointerTime += m_scene.visibleRange().start - range.start;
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

void TimelineController::hover(const Target& target, std::optional<double> time) {
    m_scene.hovered = target;
    m_scene.pointerTime = time;
    m_plot->highlightsChanged();
}

void TimelineController::select(const Target& target) {
    m_scene.selected = target;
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
    const double length = tooNarrow ? range.length() * pixels / (5 * leastPixels) : range.length();
    const bool inView =
        span->length() > length ? frame.time.shows(*span) : span->start >= range.start && span->end <= range.end;
    if (tooNarrow || !inView) {
        const double middle = std::max((span->start + span->end) / 2, span->end - length / 4);
        jumpToRange({middle - length / 2, middle + length / 2});
    }
}

void TimelineController::measure(const Interval& range) {
    if (range.length() > 0) {
        m_scene.selected = m_scene.hovered = {};
        m_scene.measure = range;
        m_plot->highlightsChanged();
        emit selectionChanged(describeRange(m_scene, range));
    }
}

} // namespace bubblescope::charts
