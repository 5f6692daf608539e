#pragma once

#include "gui/document/document.h"

#include <QWidget>

namespace Ui {
class GapPanel;
}

namespace bubblescope {

/// Why the measured step differs from the prediction, or from another tab's trace.
class GapPanel : public QWidget {
    Q_OBJECT
public:
    explicit GapPanel(Document& document, QWidget* parent = nullptr);
    ~GapPanel() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showWaterfall();
    void adoptCosts();

    std::unique_ptr<Ui::GapPanel> m_ui;
    Document& m_document;
};

} // namespace bubblescope
