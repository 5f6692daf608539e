#include "charts/export/timeline_data.h"

#include "charts/timeline/block_painter.h"
#include "charts/timeline/gantt_chart.h"
#include "charts/timeline/marks.h"
#include "schedule/notation.h"

#include <nlohmann/json.hpp>

namespace bubblescope::charts {
namespace {

constexpr std::size_t mostItemsInAPage = 300'000;
constexpr double ticksInAStep = 1e9;

class LaneWriter {
public:
    explicit LaneWriter(const Scene& scene) : m_scene(scene), m_tick(scene.extent().end / ticksInAStep) {}

    void addRow(const GanttRow& row) {
        const Track& track = m_scene.tracks[row.track];
        const RankLanes& lanes = track.lanes(row.rank);
        const BlockColours colours(m_scene, row.track, true);
        beginLane(row, row.compute);
        for (int index = 0; index < std::ssize(lanes.blocks); ++index) {
            const Block& block = lanes.blocks[index];
            const QRgb own = colours.of({row.rank, index}, block.action);
            const QRgb colour =
                block.action.fused
                    ? mixRgb(own, colours.of({row.rank, index}, lanes.fusedBackwards[block.partner]), 0.5)
                    : own;
            add(block, colour, blockName(track.timeline(), {row.rank, index}));
        }
        for (const auto& [kind, spans] : lanes.others) {
            beginLane(row, runsBeside(kind) ? row.traffic : row.compute);
            for (const Span& span : spans) {
                add(span, m_scene.palette.span(descriptorOf(kind).colour), descriptorOf(kind).spanName);
            }
        }
        beginLane(row, transferLane(m_scene, row));
        for (const Transfer& transfer : lanes.transfers) {
            if (track.shows(transfer)) {
                add(transfer, m_scene.palette.transfer, actionName(transfer.action, track.timeline().shape.seqSplits));
            }
        }
    }

    [[nodiscard]] Json take() { return {{"tick", m_tick}, {"colours", m_colours}, {"lanes", std::move(m_lanes)}}; }

private:
    void beginLane(const GanttRow& row, const QRectF& rect) {
        m_lanes.push_back(
            {{"rank", row.rank}, {"top", rect.top()}, {"height", rect.height()}, {"items", Json::array()}});
        m_lastEnd = 0;
    }

    /// Whole ticks since the last item's end make short numbers.
    void add(const Interval& span, const QColor& colour, std::string_view name) {
        if (span.length() <= 0) {
            return;
        }
        const std::string code = colour.name().toStdString();
        const auto index = std::ranges::find(m_colours, code) - m_colours.begin();
        if (index == std::ssize(m_colours)) {
            m_colours.push_back(code);
        }
        const std::int64_t start = std::llround(span.start / m_tick);
        const std::int64_t end = std::llround(span.end / m_tick);
        m_lanes.back()["items"].push_back({start - m_lastEnd, end - start, index, name});
        m_lastEnd = end;
    }

    const Scene& m_scene;
    double m_tick;
    std::int64_t m_lastEnd = 0;
    std::vector<std::string> m_colours;
    Json m_lanes = Json::array();
};

Json marksData(const Scene& scene) {
    Json marks = Json::array();
    for (int index = 0; index < std::ssize(scene.tracks); ++index) {
        for (const PlacedMark& placed : scene.tracks[index].marks()) {
            if (const std::optional<MarkLine> line = markLineOf(scene, index, placed)) {
                marks.push_back({{"from", line->from},
                                 {"to", line->to},
                                 {"fromY", line->fromY},
                                 {"toY", line->toY},
                                 {"text", line->text.toStdString()}});
            }
        }
    }
    return marks;
}

} // namespace

std::optional<QString> timelineData(const Scene& scene) {
    const Frame& frame = scene.frame;
    std::vector<GanttRow> rows;
    std::ranges::copy_if(frame.rows, std::back_inserter(rows),
                         [](const GanttRow& row) { return row.rank != GanttRow::heading; });
    std::size_t items = 0;
    for (const GanttRow& row : rows) {
        const Track& track = scene.tracks[row.track];
        items += track.lanes(row.rank).blocks.size() +
                 (track.contents().transfers ? track.lanes(row.rank).transfers.size() / 2 : 0);
    }
    if (frame.gantt.isEmpty() || items > mostItemsInAPage) {
        return std::nullopt;
    }
    LaneWriter writer(scene);
    for (const GanttRow& row : rows) {
        writer.addRow(row);
    }
    Json data = writer.take();
    const Palette& palette = scene.palette;
    data.update({{"width", frame.all.width()},
                 {"height", frame.all.height()},
                 {"left", frame.gantt.left()},
                 {"right", frame.gantt.right()},
                 {"top", frame.gantt.top()},
                 {"bottom", frame.gantt.bottom()},
                 {"end", scene.extent().end},
                 {"seconds", scene.units() == Units::Physical},
                 {"marks", marksData(scene)},
                 {"paper", palette.background.name().toStdString()},
                 {"idle", palette.lane.name().toStdString()},
                 {"ink", palette.text.name().toStdString()}});
    for (const Scale& piece : frame.time.pieces()) {
        data["pieces"].push_back(
            {{"start", piece.values.start}, {"end", piece.values.end}, {"from", piece.from}, {"to", piece.to}});
    }
    for (const GanttRow& row : rows) {
        data["rows"].push_back({row.compute.top(), row.compute.height()});
    }
    return QString::fromStdString(data.dump()).replace('<', "\\u003c");
}

} // namespace bubblescope::charts
