#pragma once

#include "charts/common/palette.h"
#include "gui/document/result_tab.h"
#include "optimize/compare/memory_frontier.h"

#include <QWidget>

namespace Ui {
class SynthesisPanel;
}

namespace bubblescope {

/// Synthesises a schedule under the scenario's memory limit, and plots the step time under other limits.
class SynthesisPanel : public QWidget {
    Q_OBJECT
public:
    explicit SynthesisPanel(Document& document, QWidget* parent = nullptr);
    ~SynthesisPanel() override;

    void start();
    void setChartPalette(const Palette& colours);

private:
    void clear();
    void showProgress();
    void showFrontier(std::vector<FrontierPoint> points);
    void openPoint(int id);
    [[nodiscard]] std::optional<double> originalStepTime() const;

    Document& m_document;
    std::unique_ptr<Ui::SynthesisPanel> m_ui;
    ResultTab m_tab;
    std::shared_ptr<const Evaluation> m_original;
    QString m_title;
    QString m_summary;
    std::vector<FrontierPoint> m_points;
};

} // namespace bubblescope
