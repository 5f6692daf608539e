#include "gui/widgets/count_box.h"

#include "gui/document/job_runner.h"
#include "gui/setup/typed_numbers.h"

#include <QLineEdit>

#include <algorithm>
#include <cmath>

namespace bubblescope {

CountBox::CountBox(double least, double most, Stepping stepping, QWidget* parent)
    : QAbstractSpinBox(parent), m_least(least), m_most(most), m_stepping(stepping) {}

void CountBox::stepBy(int steps) {
    double value = lineEdit()->placeholderText().toDouble();
    // Text that is no number stays, for the field to explain.
    if (text().isEmpty() || !failureOf([&] { value = typedNumber(text(), NumberKind::Whole); })) {
        const double next = m_stepping == Stepping::Doubling ? std::ldexp(value, steps > 0 ? 1 : -1) : value + steps;
        lineEdit()->setText(numberText(std::clamp(std::floor(next), m_least, m_most)));
    }
    emit stepped();
}

} // namespace bubblescope
