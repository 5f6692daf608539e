#pragma once

#include "gui/document/job_runner.h"
#include "gui/document/live_evaluation.h"
#include "gui/shell/examples.h"

#include <QLayout>
#include <QPushButton>

namespace bubblescope {

/// A button with an example's title, its lesson and a sketch of its simulated step.
class ExampleCard : public QPushButton {
    Q_OBJECT
public:
    ExampleCard(const Example& example, QWidget* parent);

    [[nodiscard]] QSize sizeHint() const override { return layout()->sizeHint(); }
    [[nodiscard]] QSize minimumSizeHint() const override { return layout()->minimumSize(); }

protected:
    void showEvent(QShowEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::string m_name;
    JobRunner m_jobs;
    LiveEvaluation m_sketched{m_jobs};
};

} // namespace bubblescope
