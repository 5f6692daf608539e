#pragma once

#include "charts/timeline/scene.h"

#include <QRawFont>

namespace bubblescope::charts {

/// The pixels that a block needs for the highest micro-batch number.
double leastLabelledWidth(const Track& track);

/// Block colours under the scene's colouring.
class BlockColours {
public:
    /// Blocks that have no edge get less of their tint, or they would pass for idle time.
    BlockColours(const Scene& scene, int track, bool edged);

    /// Of a fused block, `action` is the half in question.
    [[nodiscard]] QRgb of(BlockRef block, Action action) const;

private:
    const Scene& m_scene;
    const Track& m_track;
    std::vector<QRgb> m_table;
    double m_largestSlack = 0;
};

/// Draws single blocks with their parts and labels. What it has gathered is drawn when it goes.
class BlockPainter {
public:
    BlockPainter(QPainter& painter, const Scene& scene);
    BlockPainter(const BlockPainter&) = delete;
    BlockPainter& operator=(const BlockPainter&) = delete;
    ~BlockPainter();

    void draw(const GanttRow& row, int index);

private:
    /// The labels in one colour. On pixels they go out as a single glyph run, many times faster than one by one.
    struct Labels {
        QList<quint32> glyphs;
        QList<QPointF> positions;
        std::vector<std::pair<QPointF, std::string>> texts;
    };

    void drawBlend(const QRectF& face, QRgb top, QRgb bottom);
    void drawParts(const Timeline& timeline, const Block& block, const QRectF& face);
    void addLabel(const Track& track, BlockRef where, const QRectF& rect, const QColor& ground);

    QPainter& m_painter;
    const Scene& m_scene;
    std::vector<BlockColours> m_colours; ///< By track.
    RectBatch m_rects;
    QFont m_font;
    QRawFont m_rawFont;
    double m_capHeight;
    QList<quint32> m_asciiGlyphs;
    QList<QPointF> m_asciiAdvances;
    std::map<std::tuple<const Track*, int, Work>, double> m_widestLabels; ///< By stage and kind.
    std::array<Labels, 2> m_labels;                                       ///< Dark, then light.
};

/// `share` of the second colour, from 0 to 1, in integer arithmetic.
inline QRgb mixRgb(QRgb first, QRgb second, double share) {
    const auto weight = static_cast<QRgb>(share * 256);
    const auto channels = [&](QRgb mask) {
        return (((first & mask) * (256 - weight) + (second & mask) * weight) >> 8) & mask;
    };
    return 0xff000000 | channels(0xff00ff) | channels(0x00ff00);
}

} // namespace bubblescope::charts
