#include "gui/shell/headline.h"

#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "report/figures.h"
#include "report/verdict.h"

#include <QBoxLayout>
#include <QHelpEvent>
#include <QLabel>
#include <QToolTip>

#include <cmath>

namespace bubblescope {
namespace {

constexpr int headlineMargin = 16;
constexpr int tileGap = 26;

} // namespace

Headline::Headline(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_row(new QHBoxLayout), m_figures(new QWidget(this)),
      m_words(new QWidget(this)), m_change(plainLabel(this, "muted")), m_sentence(plainLabel(this)),
      m_launch(new QLabel(this)) {
    m_row->setContentsMargins({});
    m_row->setSpacing(tileGap);
    m_row->addStretch();
    m_figures->setLayout(m_row);
    m_figures->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_sentence->setObjectName("sentence");
    m_sentence->setWordWrap(true);
    m_sentence->setMinimumWidth(1);
    m_sentence->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_change->setObjectName("change");
    auto* words = new QHBoxLayout(m_words);
    words->setContentsMargins({});
    words->setSpacing(tileGap);
    words->addWidget(m_sentence, 1);
    words->addWidget(m_launch, 1);
    words->addWidget(m_change, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(headlineMargin, 6, headlineMargin, 0);
    column->setSpacing(3);
    column->addWidget(m_figures);
    column->addWidget(m_words);
    m_words->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);
    m_sentence->setAlignment(Qt::AlignTop);
    m_launch->setAlignment(Qt::AlignTop);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    m_launch->setObjectName("launch");
    m_launch->setProperty("role", "error");
    m_launch->setWordWrap(true);
    m_launch->setMinimumWidth(1);
    connect(m_launch, &QLabel::linkActivated, this, &Headline::problemsRequested);
    connect(&document, &Document::problemsChanged, this, &Headline::refresh);
}

void Headline::refresh() {
    const auto& evaluation = m_document.outcome().evaluation;
    const std::pair tab(m_document.current(), m_document.count());
    if (evaluation && evaluation != m_shown) {
        showFigures(*evaluation);
        showChange(tab == m_shownTab ? m_shown.get() : nullptr, *evaluation);
    }
    m_shown = evaluation;
    m_shownTab = tab;
    if (evaluation || !m_document.outcome().pending) {
        setVisible(evaluation != nullptr);
    }
    m_figures->setEnabled(evaluation != nullptr);
    if (!evaluation) {
        return;
    }
    const auto obstacle = m_document.obstacle();
    m_sentence->setText(obstacle ? tr("This is the last result that worked. %1").arg(sentenceOf(*obstacle))
                                 : sentenceOf(verdictOf(*evaluation)));
    setStyleProperty(m_sentence, "role", obstacle || evaluation->deadlock ? "error" : "");
    m_figures->setEnabled(!obstacle);
    m_change->setVisible(!obstacle);

    // Errors that leave the simulation possible are those of a framework's own rules, or of a file.
    const Diagnostics problems = m_document.problems();
    const bool faulty =
        !obstacle && !evaluation->deadlock && !problems.empty() && problems[0].severity == Severity::Error;
    m_launch->setVisible(faulty);
    m_sentence->setVisible(!faulty);
    if (faulty) {
        m_launch->setText(
            tr("<a href='problems'>Fix this before launching</a>: %1").arg(sentenceOf(problems[0]).toHtmlEscaped()));
    }
}

void Headline::preview(const std::shared_ptr<const Evaluation>& evaluation) {
    // A drop is simulated next, and its figures stay until then.
    if (evaluation || (m_shown && !m_document.outcome().pending)) {
        showFigures(evaluation ? *evaluation : *m_shown);
    }
}

void Headline::setSentenceShown(bool shown) {
    m_words->setVisible(shown);
}

void Headline::showFigures(const Evaluation& evaluation) {
    const std::vector<Figure> figures = headlineFigures(evaluation).tiles;
    while (m_tiles.size() < figures.size()) {
        auto* box = new QWidget(m_figures);
        const Tile tile{box, plainLabel(box, "caption"), plainLabel(box, "figure"), plainLabel(box, "caption")};
        auto* column = new QVBoxLayout(box);
        column->setContentsMargins({});
        column->setSpacing(0);
        for (QLabel* line : {tile.label, tile.value, tile.note}) {
            column->addWidget(line);
        }
        m_row->insertWidget(static_cast<int>(m_tiles.size()), box);
        m_tiles.push_back(tile);
        m_figures->setFixedHeight(box->sizeHint().height());
    }
    m_used = figures.size();
    for (std::size_t index = 0; index < m_used; ++index) {
        const Figure& figure = figures[index];
        const Tile& tile = m_tiles[index];
        tile.label->setText(QString::fromStdString(figure.label));
        tile.value->setText(QString::fromStdString(figure.value));
        tile.note->setText(QString::fromStdString(figure.note));
        tile.box->setAccessibleName(QString::fromStdString(figure.label + ' ' + figure.value + ' ' + figure.note));
        setStyleProperty(tile.value, "role", figure.alarming ? "alarm" : "figure");
    }
    fitTiles();
}

void Headline::showChange(const Evaluation* before, const Evaluation& after) {
    const bool comparable = before != nullptr && before->costs.units == after.costs.units &&
                            before->analysis.stepTime > 0 && after.analysis.stepTime > 0 &&
                            before->scenario.estimator.metric == after.scenario.estimator.metric &&
                            m_document.undoStack().count() > 0;
    const double change = comparable ? after.analysis.stepTime / before->analysis.stepTime - 1 : 0;
    const QString wording = change < 0 ? tr("Last change: step \u2212%1") : tr("Last change: step +%1");
    m_change->setText(std::abs(change) < 5e-4 ? QString()
                                              : wording.arg(QString::fromStdString(formatPercent(std::abs(change)))));
}

QString Headline::definitions() const {
    QStringList lines{m_sentence->text()};
    for (std::size_t index = 0; index < m_used; ++index) {
        if (m_tiles[index].box->isHidden()) {
            lines << m_tiles[index].box->accessibleName();
        }
    }
    lines << QString::fromStdString(headlineDefinitions(*m_shown));
    return asToolTip(lines.join('\n'));
}

bool Headline::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && m_shown) {
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), definitions(), this);
        return true;
    }
    return QWidget::event(event);
}

void Headline::resizeEvent(QResizeEvent* /*event*/) {
    fitTiles();
}

/// The figures come in order of importance. Those without room are left to the tooltip.
void Headline::fitTiles() {
    int room = width() - 2 * headlineMargin + tileGap;
    for (std::size_t index = 0; index < m_tiles.size(); ++index) {
        const Tile& tile = m_tiles[index];
        room -= tileGap + std::max({tile.label->sizeHint().width(), tile.value->sizeHint().width(),
                                    tile.note->sizeHint().width()});
        tile.box->setVisible(index < m_used && (room >= 0 || index == 0));
    }
}

} // namespace bubblescope
