#pragma once

#include <QAbstractSpinBox>

namespace bubblescope {

/// A spin box that may be empty, and then shows and steps from its placeholder. It takes any text, so that a wrong
/// value gets a message instead of being dropped.
class CountBox : public QAbstractSpinBox {
    Q_OBJECT
public:
    enum class Stepping { ByOne, Doubling };

    CountBox(double least, double most, Stepping stepping, QWidget* parent);

    using QAbstractSpinBox::lineEdit;
    void stepBy(int steps) override;

signals:
    void stepped();

protected:
    [[nodiscard]] StepEnabled stepEnabled() const override { return StepUpEnabled | StepDownEnabled; }

private:
    double m_least;
    double m_most;
    Stepping m_stepping;
};

} // namespace bubblescope
