#include "gui/document/result_tab.h"

#include "gui/widgets/plain_text.h"
#include "scenario/removals.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace bubblescope {

void ResultTab::open(const Scenario& result, const Scenario& original, const QString& name,
                     const QString& announcement) {
    Scenario named = derivedScenario(result, original, name.toStdString());
    const QString step = QObject::tr("Open %1").arg(name);
    if (m_opened == m_document.scenario()) {
        m_document.replace(std::move(named), step);
    } else {
        m_document.add({std::move(named)}, step);
    }
    m_opened = m_document.scenario();
    m_document.announce(announcement);
}

QString gainInWords(double stepTime, std::optional<double> originalStepTime, Units units) {
    const QString time = QString::fromStdString(formatTime(stepTime, units));
    if (!originalStepTime || *originalStepTime <= 0) {
        return QObject::tr("A step takes %1.").arg(time);
    }
    const double change = stepTime / *originalStepTime - 1;
    if (std::abs(change) < 5e-4) {
        return QObject::tr("A step takes %1, as in the original.").arg(time);
    }
    const QString wording = change < 0 ? QObject::tr("A step takes %1, %2 less than the original's %3.")
                                       : QObject::tr("A step takes %1, %2 more than the original's %3.");
    return wording.arg(time, QString::fromStdString(formatPercent(std::abs(change))),
                       QString::fromStdString(formatTime(*originalStepTime, units)));
}

QString withDiagnostics(const std::string& summary, const Diagnostics& diagnostics) {
    QString text = QString::fromStdString(summary);
    for (const Diagnostic& diagnostic : diagnostics) {
        text += ' ' + sentenceOf(diagnostic.message);
    }
    return text.trimmed();
}

} // namespace bubblescope
