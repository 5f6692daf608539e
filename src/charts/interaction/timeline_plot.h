#pragma once

#include "charts/common/plot_canvas.h"
#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// A chart of the scene as one plottable, whatever the number of blocks: the Gantt chart, the bubble bars, and the
/// two memory charts. One item for each block would take minutes where this takes milliseconds.
class ScenePlottable : public QCPAbstractPlottable {
public:
    using Draw = void (*)(QPainter&, const Scene&);

    ScenePlottable(QCPAxisRect& area, const Scene& scene, Draw drawChart);

    double selectTest(const QPointF& position, bool onlySelectable, QVariant* details) const override;
    QCPRange getKeyRange(bool& found, QCP::SignDomain domain) const override;
    QCPRange getValueRange(bool& found, QCP::SignDomain domain, const QCPRange& keys) const override;

protected:
    [[nodiscard]] QRect clipRect() const override { return mParentPlot->viewport(); }
    void draw(QCPPainter* painter) override;
    /// The charts draw their own legends.
    void drawLegendIcon(QCPPainter* /*painter*/, const QRectF& /*rect*/) const override {}

private:
    const Scene& m_scene;
    Draw m_draw;
};

/// Draws an arranged scene into a document, on any thread.
void drawDocument(QCPPainter& painter, Scene& scene);

/// Draws a scene on the screen, and the axes of a document.
class TimelinePlot : public QCustomPlot {
public:
    explicit TimelinePlot(QWidget* parent = nullptr);

    [[nodiscard]] Scene& scene() { return m_scene; }
    /// Call one of these after a change to the scene, from the largest change to the smallest.
    void tracksChanged();
    void viewChanged();
    void highlightsChanged();

protected:
    void updateLayout() override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    enum class Stale { Nothing, Highlights, Everything };

    void place(QCPAxisRect& area, const QRectF& rect);
    void paintOverview(QPainter& painter);

    Scene m_scene;
    Stale m_stale = Stale::Everything;
    QImage m_overview;
    std::unique_ptr<QCPAxisRect> m_gantt;
    std::unique_ptr<QCPAxisRect> m_bars;
    std::unique_ptr<QCPAxisRect> m_memory;
    std::unique_ptr<QCPAxisRect> m_peaks;
};

} // namespace bubblescope::charts
