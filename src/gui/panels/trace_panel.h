#pragma once

#include "gui/document/document.h"
#include "replay/measured_findings.h"

#include <QWidget>

namespace Ui {
class TracePanel;
}

namespace bubblescope {

/// What stands out in the current scenario's trace, and the choice of what is read from it.
class TracePanel : public QWidget {
    Q_OBJECT
public:
    explicit TracePanel(Document& document, QWidget* parent = nullptr);
    ~TracePanel() override;

    static bool appliesTo(const Scenario& scenario);

signals:
    /// A finding points at this block of the measured timeline.
    void blockChosen(bubblescope::BlockRef block);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showChoices(const Measurement& measured);
    void choose(const std::string& option, const Json& value);
    void chooseLayers();
    void askForOptions(const Scenario& scenario, const QString& problem);
    void readAs(const Scenario& wanted);

    std::unique_ptr<Ui::TracePanel> m_ui;
    Document& m_document;
    std::vector<Finding> m_findings;
};

} // namespace bubblescope
