#include "gui/shell/chart_area.h"

#include "charts/interaction/timeline_view.h"
#include "gui/setup/missing_prompt.h"
#include "gui/shell/headline.h"

#include <QBoxLayout>

namespace bubblescope {

ChartArea::ChartArea(Document& document, QWidget* parent)
    : QStackedWidget(parent), m_document(document), m_charts(new QWidget(this)), m_timeline(new TimelineView(m_charts)),
      m_prompt(new MissingPrompt(document, this)) {
    setObjectName("chartArea");
    auto* column = new QVBoxLayout(m_charts);
    column->setContentsMargins({});
    column->setSpacing(0);
    auto* headline = new Headline(document, m_charts);
    connect(headline, &Headline::problemsRequested, this, &ChartArea::problemsRequested);
    column->addWidget(headline);
    column->addWidget(m_timeline, 1);
    addWidget(m_prompt);
    addWidget(m_charts);

    m_patience.setSingleShot(true);
    m_patience.setInterval(150);
    connect(&m_patience, &QTimer::timeout, this, [this] { setDimmed(true); });
    connect(&document, &Document::changed, this, [this] { showInstead({}); });
    connect(&document, &Document::wasReset, this, [this] { setFocus(); });
    connect(&document, &Document::problemsChanged, this, &ChartArea::refresh);
}

void ChartArea::setStacked(bool stacked) {
    m_stacked = stacked;
    showInstead({});
}

void ChartArea::showInstead(Evaluations evaluations) {
    m_instead = std::move(evaluations);
    refresh();
}

void ChartArea::refresh() {
    const Outcome& outcome = m_document.outcome();
    Evaluations wanted = m_instead;
    if (wanted.empty() && outcome.evaluation) {
        wanted.push_back(outcome.evaluation);
        for (int index = 0; m_stacked && index < m_document.count(); ++index) {
            const Outcome& other = m_document.outcome(index);
            if (index != m_document.current() && other.evaluation && !other.refusal) {
                wanted.push_back(other.evaluation);
            }
        }
    }
    if (wanted != m_shown) {
        m_shown = std::move(wanted);
        m_timeline->setEvaluations(m_shown);
    }
    setCurrentWidget(m_shown.empty() ? m_prompt : m_charts);
    if (hasFocus() && !m_shown.empty()) {
        m_timeline->setFocus();
    }
    if (!outcome.pending) {
        m_patience.stop();
        setDimmed(m_document.obstacle().has_value());
    } else if (!m_patience.isActive()) {
        m_patience.start();
    }
}

void ChartArea::setDimmed(bool dimmed) {
    if (std::exchange(m_dimmed, dimmed) != dimmed) {
        m_timeline->setDimmed(dimmed);
    }
}

} // namespace bubblescope
