#include "gui/panels/selection_panel.h"

#include <QEvent>

#include <algorithm>
#include <numeric>

namespace bubblescope {

SelectionPanel::SelectionPanel(Document& document, QWidget* parent) : QTextBrowser(parent), m_document(document) {
    setAccessibleName(tr("Selection"));
    setOpenLinks(false);
    QTextBrowser::document()->setDocumentMargin(8);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        if (link.toString() == "#sensitivity") {
            measureSensitivity();
        } else {
            emit linkChosen(QUrl::fromPercentEncoding(link.toEncoded()));
        }
    });
    connect(&document, &Document::evaluated, this, [this] {
        if (m_measured && m_measured != m_document.evaluation()) {
            m_measured.reset();
        }
        if (m_selection.isEmpty()) {
            refresh();
        }
    });
    refresh();
}

void SelectionPanel::showSelection(const QString& html) {
    if (html != m_selection) {
        m_selection = html;
        refresh();
    }
}

void SelectionPanel::measureSensitivity() {
    const auto evaluation = m_document.evaluation();
    if (!evaluation || evaluation->deadlock) {
        return;
    }
    m_document.jobs().run(
        this, tr("Stage sensitivity"),
        [evaluation](const Progress& progress) { return stageSensitivity(*evaluation, progress); },
        [this, evaluation](std::vector<double> gains) {
            if (evaluation == m_document.evaluation()) {
                m_measured = evaluation;
                m_gains = std::move(gains);
                m_selection.clear();
                refresh();
            }
        });
}

void SelectionPanel::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        refresh();
    }
}

void SelectionPanel::refresh() {
    if (!m_selection.isEmpty()) {
        setHtml(m_selection);
    } else if (m_measured) {
        setHtml(sensitivityHtml());
    } else if (!m_document.outcome().evaluation) {
        clear();
    } else {
        setHtml(tr("<p style='color:%1'>Click a block to follow its micro-batch, or a gap to see what the rank waits "
                   "for.</p><p style='color:%1'>Drag a block to change the order. Click the time axis to see one "
                   "moment, or "
                   "the arrow beside a rank for its lanes.</p><p><a href='#sensitivity'>Which stage holds the step "
                   "back?</a></p>")
                    .arg(palette().color(QPalette::PlaceholderText).name()));
    }
}

QString SelectionPanel::sensitivityHtml() const {
    std::vector<int> stages(m_gains.size());
    std::iota(stages.begin(), stages.end(), 0);
    std::ranges::stable_sort(stages, std::greater(), [this](int stage) { return m_gains[stage]; });
    constexpr std::size_t mostRows = 128;
    stages.resize(std::min(stages.size(), mostRows));

    const Placement& placement = m_measured->layout.placement();
    const double step = m_measured->analysis.stepTime;
    QString html = tr("<b>If one stage were 10% faster</b>, the step would shorten by:") + "<table cellspacing=4>";
    for (const int stage : stages) {
        html += tr("<tr><td>Stage %1 on <a href='rank %2'>rank %2</a></td><td align=right>%3</td>"
                   "<td align=right>%4</td></tr>")
                    .arg(stage)
                    .arg(placement.rankOfCell(placement.cellOfStage(stage)))
                    .arg(QString::fromStdString(formatTime(m_gains[stage], m_measured->costs.units)),
                         QString::fromStdString(formatPercent(step > 0 ? m_gains[stage] / step : 0)));
    }
    html += "</table>";
    return stages.size() < m_gains.size() ? html + tr("The other stages gain no more than that.") : html;
}

} // namespace bubblescope
