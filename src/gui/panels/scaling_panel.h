#pragma once

#include "charts/common/palette.h"
#include "charts/plots/scatter_plot.h"
#include "gui/document/result_tab.h"
#include "optimize/scale/scaling.h"

#include <QWidget>

namespace Ui {
class ScalingPanel;
}

namespace bubblescope {

/// The best layout at several device counts, and on several kinds of device.
class ScalingPanel : public QWidget {
    Q_OBJECT
public:
    explicit ScalingPanel(Document& document, QWidget* parent = nullptr);
    ~ScalingPanel() override;

    void setChartPalette(const Palette& colours);

private:
    void start();
    void showScaling(Scaling scaling);
    void openRun(int index);

    std::unique_ptr<Ui::ScalingPanel> m_ui;
    Document& m_document;
    ResultTab m_tab;
    Scenario m_scaled;
    Scaling m_scaling;
    std::array<ScatterPlot*, 4> m_plots{};
};

} // namespace bubblescope
