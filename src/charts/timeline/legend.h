#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

struct LegendEntry {
    enum class Mark { None, Swatch, Outline, Dashes, Dot, Ring };

    QString text;
    std::vector<QColor> colours; ///< Several stand side by side.
    Mark mark = Mark::Swatch;
    QString lead; ///< Before the mark, for a ramp's lower end.
};

struct Legend {
    static constexpr double lineHeight = 18;

    QString heading;
    QString subheading;
    std::vector<LegendEntry> entries;
    QString note; ///< It comes and goes with the zoom, so it takes no line of its own.

    [[nodiscard]] double heightFor(double width) const;
    void draw(QPainter& painter, const QRectF& rect, const Palette& palette) const;
};

Legend ganttLegend(const Scene& scene);
Legend barsLegend(const Scene& scene);
Legend memoryLegend(const Scene& scene);
Legend peaksLegend(const Scene& scene);

} // namespace bubblescope::charts
