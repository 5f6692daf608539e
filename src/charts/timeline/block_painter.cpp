#include "charts/timeline/block_painter.h"

#include "charts/timeline/gantt_chart.h"
#include "schedule/notation.h"

#include <QGlyphRun>

namespace bubblescope::charts {
namespace {

constexpr int computeKinds = 4;
constexpr int microbatchColours = 70; ///< A multiple of the length of each palette's cycle.
constexpr int slackSteps = 32;
constexpr std::array<QRgb, 2> inks{0xff232838, 0xffffffff};
constexpr double shortestLabelledLane = 10;

enum RectLayer { EdgeLayer, FaceLayer, BandLayer, PartLayer };

/// The smaller size serves low rows, and forwards too narrow for the largest micro-batch number.
QFont labelFont(const Scene& scene) {
    const auto cramped = [&](const Track& track) {
        return track.contents().meanForward * scene.frame.time.pixelsPerUnit() < 1.25 * leastLabelledWidth(track) + 2;
    };
    return chartFont(scene.frame.rowHeight < 22 || std::ranges::any_of(scene.tracks, cramped) ? 9 : 11);
}

QString asciiCharacters() {
    QString characters;
    for (char16_t code = 0; code < 128; ++code) {
        characters += QChar(std::clamp(code, u' ', u'~'));
    }
    return characters;
}

/// The larger part of a block that a break cuts.
QRectF besideBreaks(QRectF rect, const Scale& time) {
    for (const Interval& fold : time.hidden) {
        const double left = time.pixel(fold.start);
        const double right = left + Scale::breakWidth;
        if (rect.right() > left && rect.left() < right) {
            left - rect.left() > rect.right() - right ? rect.setRight(left) : rect.setLeft(right);
        }
    }
    return rect;
}

} // namespace

double leastLabelledWidth(const Track& track) {
    return 5.7 * static_cast<double>(std::to_string(track.timeline().shape.microbatches - 1).size()) + 1.5;
}

BlockColours::BlockColours(const Scene& scene, int track, bool edged) : m_scene(scene), m_track(scene.tracks[track]) {
    const Palette& palette = scene.palette;
    switch (scene.view.colouring) {
    case Colouring::Kind:
        for (int entry = 0; entry < m_track.timeline().shape.placement.chunks() * computeKinds; ++entry) {
            const auto kind = static_cast<ActionKind>(entry % computeKinds);
            const int chunk = entry / computeKinds;
            m_table.push_back(
                blend(palette.block(kind, chunk), palette.block(kind, chunk - chunk % 4), edged ? 0 : 0.55).rgb());
        }
        break;
    case Colouring::Microbatch:
        for (int index = 0; index < microbatchColours; ++index) {
            m_table.push_back(palette.microbatch(index).rgb());
            m_table.push_back(blend(palette.microbatch(index), Qt::white, 0.4).rgb());
        }
        break;
    case Colouring::Slack:
        m_largestSlack = largestSlack(scene);
        for (int step = 0; step <= slackSteps; ++step) {
            m_table.push_back(slackColour(palette, step, slackSteps).rgb());
        }
        break;
    }
}

QRgb BlockColours::of(BlockRef block, Action action) const {
    if (m_scene.view.colouring == Colouring::Kind) {
        return m_table[m_track.timeline().chunkOf(block.rank, action) * computeKinds + static_cast<int>(action.kind)];
    }
    if (m_scene.view.colouring == Colouring::Microbatch) {
        return m_table[action.microbatch % microbatchColours * 2 + (action.kind == ActionKind::Forward ? 0 : 1)];
    }
    if (!m_track.finished()) {
        return m_scene.palette.unexplained.rgb();
    }
    const double slack = m_track.waits().slack(block);
    const bool critical = slack <= 1e-9 * m_track.timeline().stepTime;
    return m_table[critical ? 0 : static_cast<std::size_t>(std::ceil(slack / m_largestSlack * slackSteps))];
}

BlockPainter::BlockPainter(QPainter& painter, const Scene& scene)
    : m_painter(painter), m_scene(scene), m_rects(painter, scene.surface), m_font(labelFont(scene)),
      m_rawFont(QRawFont::fromFont(m_font)), m_capHeight(QFontMetricsF(m_font).capHeight()),
      m_asciiGlyphs(m_rawFont.glyphIndexesForString(asciiCharacters())),
      m_asciiAdvances(m_rawFont.advancesForGlyphIndexes(m_asciiGlyphs, QRawFont::UseDesignMetrics)) {
    for (int track = 0; track < std::ssize(scene.tracks); ++track) {
        m_colours.emplace_back(scene, track, true);
    }
}

BlockPainter::~BlockPainter() {
    m_rects.flush();
    m_painter.setFont(m_font);
    for (std::size_t ink = 0; ink < inks.size(); ++ink) {
        const Labels& labels = m_labels[ink];
        m_painter.setPen(QColor(inks[ink]));
        for (const auto& [position, text] : labels.texts) {
            m_painter.drawText(position, QString::fromStdString(text));
        }
        if (!labels.glyphs.empty()) {
            QGlyphRun run;
            run.setRawFont(m_rawFont);
            run.setGlyphIndexes(labels.glyphs);
            run.setPositions(labels.positions);
            m_painter.drawGlyphRun({}, run);
        }
    }
}

void BlockPainter::draw(const GanttRow& row, int index) {
    const Track& track = m_scene.tracks[row.track];
    const RankLanes& lanes = track.lanes(row.rank);
    const Block& block = lanes.blocks[index];
    const BlockRef where{row.rank, index};
    const BlockColours& colours = m_colours[row.track];
    const QRgb first = colours.of(where, block.action);
    const QRgb second = block.action.fused ? colours.of(where, lanes.fusedBackwards[block.partner]) : first;
    const QRgb colour = mixRgb(first, second, 0.5);

    QRectF face = m_scene.spanRect(block, row.compute);
    const double line = m_scene.surface.hairline();
    if (face.width() >= 3 * line && face.height() >= 7 * line) {
        // Neighbours share an edge: each block's reaches under the next.
        const bool light = m_scene.palette.theme == Theme::Light;
        m_rects.fill(face.adjusted(0, 0, line, 0), mixRgb(colour, light ? 0x3c4258 : 0x14161c, light ? 0.28 : 0.6),
                     EdgeLayer);
        face.adjust(line, line, 0, -line);
    }
    m_rects.fill(face, colour, FaceLayer);
    if (first != second) {
        drawBlend(face, first, second);
    }
    if (block.parts >= 0 && m_scene.view.colouring == Colouring::Kind) {
        drawParts(track.timeline(), block, face);
    }
    if (row.compute.height() >= shortestLabelledLane && face.width() >= 3) {
        addLabel(track, where, besideBreaks(face, m_scene.frame.time), colour);
    }
}

void BlockPainter::drawBlend(const QRectF& face, QRgb top, QRgb bottom) {
    const int bands = face.width() < 12 ? 2 : std::clamp(static_cast<int>(face.height() * face.width() / 150), 2, 12);
    QRectF band(face.topLeft(), QSizeF(face.width(), 0));
    for (int index = 0; index < bands; ++index) {
        band.setBottom(m_scene.surface.snapped(face.top() + face.height() * (index + 1) / bands));
        // The outer bands stay pure, so that each half's chunk can still be read.
        m_rects.fill(band, mixRgb(top, bottom, std::clamp(2 * (index + 0.5) / bands - 0.5, 0.0, 1.0)), BandLayer);
        band.setTop(band.bottom());
    }
}

void BlockPainter::drawParts(const Timeline& timeline, const Block& block, const QRectF& face) {
    const BlockCost parts = timeline.partsOf(block);
    QRectF band = face;
    band.setTop(m_scene.surface.snapped(face.bottom() - std::max(face.height() * 0.24, 2.0)));
    const auto drawPart = [&](const Interval& span, const QColor& colour) {
        if (span.length() > 0 && m_scene.frame.time.shows(span)) {
            m_rects.fill(m_scene.spanRect(span, band).intersected(band), colour, PartLayer);
        }
    };
    drawPart({block.start, block.start + parts.recompute}, m_scene.palette.recompute);
    drawPart({block.end - parts.communication, block.end}, m_scene.palette.communication);
}

void BlockPainter::addLabel(const Track& track, BlockRef where, const QRectF& rect, const QColor& ground) {
    const Block& block = track.timeline().at(where);
    const int splits = track.timeline().shape.seqSplits;
    // The whole track changes to full names at one zoom, so that neighbours are labelled alike.
    const bool fullNames = track.contents().meanForward * m_scene.frame.time.pixelsPerUnit() > 56;
    const auto labelOf = [&](Action action) {
        if (fullNames) {
            return actionName(action, splits);
        }
        return std::to_string(action.microbatch) + (splits > 1 ? "." + std::to_string(action.part) : "");
    };
    std::string text = labelOf(block.action);
    if (block.action.fused) {
        text += "+" + labelOf(track.lanes(where.rank).fusedBackwards[block.partner]);
    }
    const auto widthOf = [&](const std::string& label) {
        double sum = 0;
        for (const char character : label) {
            sum += m_asciiAdvances.value(character).x();
        }
        return sum;
    };
    // Like blocks are all labelled or none is, so the widest label must fit the shortest of them.
    double& widest = m_widestLabels[{&track, block.action.stage, workOf(block)}];
    if (widest == 0) {
        Action last = block.action;
        last.microbatch = track.timeline().shape.microbatches - 1;
        std::string label = labelOf(last);
        std::ranges::replace_if(
            label, [](char character) { return character >= '1' && character <= '9'; }, '0');
        widest = widthOf(block.action.fused ? label + '+' + label : label);
    }
    const double width = widthOf(text);
    const double shortest = track.contents().shortestBlocks[block.action.stage][workOf(block)];
    if (shortest * m_scene.frame.time.pixelsPerUnit() - 1.5 < widest || rect.width() + 2 < width || width == 0) {
        return;
    }
    const bool hasParts = track.contents().work[Recompute] || track.contents().work[Collective];
    const double middle = rect.top() + rect.height() * (hasParts && rect.height() > 12 ? 0.42 : 0.5);
    QPointF pen(m_scene.surface.snapped(rect.center().x() - width / 2),
                m_scene.surface.snapped(middle + m_capHeight / 2));
    Labels& labels = m_labels[qGray(ground.rgb()) < 138 ? 1 : 0];
    if (m_scene.surface.vector) {
        labels.texts.emplace_back(pen, text);
        return;
    }
    for (const char character : text) {
        labels.glyphs.push_back(m_asciiGlyphs[character]);
        labels.positions.push_back(pen);
        pen += m_asciiAdvances[character];
    }
}

} // namespace bubblescope::charts
