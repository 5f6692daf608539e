#include "gui/panels/advice_panel.h"

#include "charts/plots/planning_plots.h"
#include "gui/dialogs/apply_dialog.h"
#include "gui/widgets/plain_text.h"
#include "report/planning_report.h"
#include "ui_advice_panel.h"

#include <QEvent>

namespace bubblescope {
namespace {

constexpr int pauseBeforeQuickAdviceMs = 150;
constexpr int pauseBeforeThoroughAdviceMs = 1000;

} // namespace

AdvicePanel::AdvicePanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::AdvicePanel>()), m_document(document), m_tab(document) {
    m_ui->setupUi(this);
    m_ui->list->viewport()->installEventFilter(this);
    m_pause.setSingleShot(true);
    connect(&m_pause, &QTimer::timeout, this, [this] { work(m_next); });
    connect(&document, &Document::changed, this, &AdvicePanel::startAfresh);
    connect(&document, &Document::evaluated, this, &AdvicePanel::startAfresh);
    connect(m_ui->list, &QListWidget::entered, this, [this](const QModelIndex& index) { preview(index.row()); });
    connect(m_ui->list, &QListWidget::currentRowChanged, this, [this](int row) {
        m_ui->tryIt->setEnabled(suggestionAt(row) != nullptr);
        m_ui->applyIt->setEnabled(suggestionAt(row) != nullptr);
    });
    connect(m_ui->list, &QListWidget::activated, this, &AdvicePanel::openChosen, Qt::QueuedConnection);
    connect(m_ui->tryIt, &QPushButton::clicked, this, &AdvicePanel::openChosen);
    connect(m_ui->applyIt, &QPushButton::clicked, this, [this] {
        if (openChosen()) {
            applyToFile(m_document, window());
        }
    });
    showAdvice();
}

AdvicePanel::~AdvicePanel() {
    // The list reports once more as it is cleared, after this part of the panel is gone.
    m_ui->list->disconnect(this);
}

void AdvicePanel::showEvent(QShowEvent* /*event*/) {
    startAfresh();
}

bool AdvicePanel::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Leave) {
        preview(-1);
    }
    return QWidget::eventFilter(watched, event);
}

void AdvicePanel::startAfresh() {
    const auto evaluation = isVisible() ? m_document.evaluation() : nullptr;
    if (evaluation == m_advised) {
        return;
    }
    m_advised = evaluation;
    m_advice.reset();
    m_jobs.abandonAll();
    m_next = AdviceDepth::Quick;
    evaluation ? m_pause.start(pauseBeforeQuickAdviceMs) : m_pause.stop();
    showAdvice();
}

void AdvicePanel::work(AdviceDepth depth) {
    m_jobs.run(
        this, tr("Advice"),
        [scenario = m_advised->scenario, depth](const Progress& progress) { return advise(scenario, depth, progress); },
        [this, depth](Advice advice) {
            m_advice = std::move(advice);
            m_next = AdviceDepth::Thorough;
            if (depth == AdviceDepth::Quick && m_advised->profile) {
                m_pause.start(pauseBeforeThoroughAdviceMs);
            }
            showAdvice();
        },
        [this](const Diagnostic& /*failure*/) { m_ui->summary->setText(tr("There is no advice for this scenario.")); });
}

const Suggestion* AdvicePanel::suggestionAt(int row) const {
    if (!m_advice || row < 0) {
        return nullptr;
    }
    // A heading stands between the two lists.
    const auto later = row - std::ssize(m_advice->suggestions) - 1;
    return later < -1                                             ? &m_advice->suggestions[row]
           : later >= 0 && later < std::ssize(m_advice->altering) ? &m_advice->altering[later]
                                                                  : nullptr;
}

void AdvicePanel::showAdvice() {
    // The first row is chosen by default, so a better suggestion takes over unless the user has clicked there.
    const bool isUsersChoice = m_ui->list->currentRow() > (m_ui->list->hasFocus() ? -1 : 0);
    const QString chosen = isUsersChoice ? m_ui->list->currentItem()->text() : QString();
    preview(-1);
    m_ui->list->clear();
    m_ui->tryIt->setEnabled(false);
    m_ui->applyIt->setEnabled(false);
    const bool isPartial = m_pause.isActive() && m_advice && m_advice->suggestions.empty();
    m_ui->summary->setText(!m_advised               ? QString()
                           : !m_advice || isPartial ? tr("Trying changes\u2026")
                                                    : QString::fromStdString(m_advice->summary()));
    const Advice none;
    const Advice& advice = m_advice ? *m_advice : none;
    m_ui->summary->setToolTip(
        m_advice && !isPartial ? asToolTip(QString::fromStdString(advice.summary() + advice.terms)) : QString());
    const auto addAll = [this](const std::vector<Suggestion>& suggestions) {
        for (const Suggestion& each : suggestions) {
            auto* item =
                new QListWidgetItem(QString::fromStdString(changeInWords(each) + "  " + each.title), m_ui->list);
            item->setToolTip(asToolTip(QString::fromStdString(each.spelling)));
        }
    };
    addAll(advice.suggestions);
    if (!advice.altering.empty()) {
        (new QListWidgetItem(tr("These change the numerics or the batch:"), m_ui->list))->setFlags(Qt::NoItemFlags);
        addAll(advice.altering);
    }
    m_ui->list->setCurrentItem(m_ui->list->findItems(chosen, Qt::MatchExactly)
                                   .value(0, advice.suggestions.empty() ? nullptr : m_ui->list->item(0)));
    m_ui->robustness->setDrawing(
        advice.robustness.empty()
            ? PaintedArea::Draw()
            : [mishaps = advice.robustness](QPainter& painter, const QRectF& area, const Palette& colours) {
                  drawRobustness(painter, area, mishaps, colours);
              });
}

void AdvicePanel::preview(int row) {
    m_jobs.abandon(m_ui->list);
    emit previewed(nullptr);
    if (const Suggestion* suggestion = suggestionAt(row)) {
        m_jobs.run(
            m_ui->list, tr("Preview"),
            [scenario = suggestion->scenario](const Progress& progress) {
                return std::make_shared<const Evaluation>(
                    evaluate(scenario, {TimelineDetail::Blocks, nullptr, progress}));
            },
            [this](const std::shared_ptr<const Evaluation>& ghost) { emit previewed(ghost); });
    }
}

bool AdvicePanel::openChosen() {
    const Suggestion* chosen = suggestionAt(m_ui->list->currentRow());
    if (chosen == nullptr) {
        return false;
    }
    // Opening a scenario clears the advice.
    const Suggestion suggestion = *chosen;
    const QString title = QString::fromStdString(suggestion.title);
    const QString gain = gainInWords(suggestion.stepTime, m_advice->stepTime, m_advice->units);
    m_tab.open(suggestion.scenario, Scenario(m_document.scenario()), title.section(':', 0, 0), title + ". " + gain);
    return true;
}

} // namespace bubblescope
