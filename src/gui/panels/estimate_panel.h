#pragma once

#include "estimate/operator_rows.h"
#include "evaluate/explanation.h"
#include "gui/document/document.h"

#include <QWidget>

namespace Ui {
class EstimatePanel;
}

namespace bubblescope {

/// Where each rank's step goes, and each kind of layer's time by operator.
class EstimatePanel : public QWidget {
    Q_OBJECT
public:
    explicit EstimatePanel(Document& document, QWidget* parent = nullptr);
    ~EstimatePanel() override;

    /// Whether the scenario's costs are estimated.
    static bool appliesTo(const Scenario& scenario);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showSubject();

    std::unique_ptr<Ui::EstimatePanel> m_ui;
    Document& m_document;
    std::optional<Explanation> m_explanation;
    std::vector<LayerRows> m_layers;
    Units m_units = Units::Physical;
};

} // namespace bubblescope
