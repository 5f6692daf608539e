#pragma once

#include "evaluate/evaluation.h"

#include <QString>

namespace bubblescope {

/// One headline figure, in plain text.
struct Figure {
    QString label;
    QString value;
    QString note;
    bool alarming = false;
};

/// The figures above a chart, in the window and in exports alike.
std::vector<Figure> headlineFigures(const Evaluation& evaluation);

/// The schedule and sizes in one line.
QString setupLine(const Evaluation& evaluation);

/// The sentence on the biggest loss, after one on what fills the memory if it does not fit; or that on the deadlock.
QString verdictOf(const Evaluation& evaluation);

} // namespace bubblescope
