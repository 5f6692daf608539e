#include "gui/shell/chart_area.h"

#include "charts/interaction/timeline_tools.h"
#include "charts/interaction/timeline_view.h"
#include "evaluate/order_trial.h"
#include "gui/setup/missing_prompt.h"
#include "gui/widgets/plain_text.h"

namespace bubblescope {

ChartArea::ChartArea(Document& document, QWidget* parent)
    : QStackedWidget(parent), m_document(document), m_timeline(new TimelineView(this)),
      m_prompt(new MissingPrompt(document, this)) {
    setObjectName("chartArea");
    addWidget(m_prompt);
    addWidget(m_timeline);
    connectEditors();

    m_patience.setSingleShot(true);
    m_patience.setInterval(150);
    connect(&m_patience, &QTimer::timeout, this, [this] { setDimmed(true); });
    connect(&document, &Document::changed, this, [this] { showInstead({}); });
    connect(&document, &Document::wasReset, this, [this] {
        m_wantsFocus = true;
        refresh();
    });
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

void ChartArea::connectEditors() {
    charts::TimelineTools& tools = m_timeline->tools();
    connect(&tools.order, &charts::OrderEditor::edited, this, [this](const Order& order, const QString& undoText) {
        m_aheadOfDocument = true;
        commit([&](const Scenario& scenario) { return withOrder(scenario, order); }, undoText);
    });
    connect(&tools.marks, &charts::MarkEditor::changed, this,
            [this](const charts::AnnotationChange& change, const QString& undoText) {
                commit(
                    [&](Scenario scenario) {
                        change(scenario.annotations);
                        return scenario;
                    },
                    undoText);
            });
    connect(&tools.ranks, &charts::RankEditor::changed, this,
            [this](const charts::ClusterChange& change, const QString& undoText) {
                commit(
                    [&](Scenario scenario) {
                        change(scenario.cluster);
                        return scenario;
                    },
                    undoText);
            });
    connect(&tools.ranks, &charts::RankEditor::refused, this, &ChartArea::refused);
    connect(&tools.order, &charts::OrderEditor::refused, this,
            [this](const QString& reason) { emit refused(sentenceOf(reason.toStdString())); });
    connect(&tools.marks, &charts::MarkEditor::refused, this, &ChartArea::refused);
}

void ChartArea::commit(const std::function<Scenario(const Scenario&)>& edit, const QString& undoText) {
    if (const auto failure = failureOf([&] {
            Scenario edited = edit(m_document.scenario());
            m_lastEdit = edited;
            m_document.replace(std::move(edited), undoText);
        })) {
        emit refused(sentenceOf(*failure));
    }
    refresh();
}

ChartArea::Evaluations ChartArea::wanted() const {
    const std::shared_ptr<const Evaluation>& own = m_document.outcome().evaluation;
    if (!m_instead.empty() || !own) {
        return m_instead;
    }
    Evaluations wanted{own};
    for (int index = 0; index < m_document.count(); ++index) {
        const Outcome& other = m_document.outcome(index);
        if (index != m_document.current() && other.evaluation && !other.refusal &&
            (m_stacked || (wanted.size() == 1 && isDrawnBefore(other.evaluation->scenario, own->scenario)))) {
            wanted.push_back(other.evaluation);
        }
    }
    return wanted;
}

void ChartArea::refresh() {
    const Outcome& outcome = m_document.outcome();
    if (Evaluations evaluations = wanted(); evaluations != m_shown || (m_aheadOfDocument && !outcome.pending)) {
        m_aheadOfDocument = false;
        m_shown = std::move(evaluations);
        m_timeline->controller().setEditable(m_instead.empty());
        m_timeline->setEvaluations(m_shown);
    }
    // While another change is being simulated, the order on the charts is not the scenario's.
    m_timeline->controller().setEditable(m_instead.empty() &&
                                         (!outcome.pending || m_lastEdit == m_document.scenario()));
    setCurrentWidget(m_shown.empty() ? static_cast<QWidget*>(m_prompt) : m_timeline);
    if (!outcome.pending && std::exchange(m_wantsFocus, false) && !m_shown.empty()) {
        m_timeline->setFocus();
    }
    if (!outcome.pending) {
        m_lastEdit.reset();
        if (std::exchange(m_hadFigures, !m_shown.empty()) && m_shown.empty()) {
            emit figuresWithdrawn();
        }
        m_patience.stop();
        setDimmed(m_document.obstacle().has_value());
    } else if (!m_patience.isActive() && m_lastEdit != m_document.scenario()) {
        m_patience.start();
    }
}

void ChartArea::setDimmed(bool dimmed) {
    if (std::exchange(m_dimmed, dimmed) != dimmed) {
        m_timeline->setDimmed(dimmed);
    }
}

} // namespace bubblescope
