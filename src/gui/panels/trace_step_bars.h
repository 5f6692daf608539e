#pragma once

#include "base/units.h"
#include "scenario/measurement.h"

#include <QWidget>

namespace bubblescope {

/// A bar for each step of a trace, about a line at their median. A click or an arrow key chooses one.
class TraceStepBars : public QWidget {
    Q_OBJECT
public:
    explicit TraceStepBars(QWidget* parent = nullptr);

    void setTrace(const KeptTrace& trace);
    [[nodiscard]] QRectF columnOf(int index) const;

signals:
    void stepChosen(int number);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QRectF plotArea() const;
    [[nodiscard]] int indexAt(double x) const;

    std::vector<int> m_steps;
    std::vector<double> m_times;
    int m_warmup = 0;
    int m_shown = 0; ///< An index.
    double m_median = 0;
    double m_lowest = 0;
    double m_highest = 0;
    Units m_units = Units::Physical;
};

} // namespace bubblescope
