#include "gui/panels/memory_panel.h"

#include "charts/common/drawing.h"
#include "charts/interaction/timeline_commands.h"
#include "charts/interaction/timeline_input.h"
#include "charts/plots/memory_icicle.h"
#include "gui/panels/estimate_table.h"
#include "gui/widgets/plain_text.h"
#include "report/recompute_choices.h"
#include "scenario/layering.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>

namespace bubblescope {

MemoryPanel::MemoryPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_curves(*new charts::TimelineController(this)), m_tools(m_curves),
      m_heading(plainLabel(this, "heading")), m_icicle(new charts::MemoryIcicle(this)),
      m_table(new EstimateTable(this)), m_use(new QPushButton(tr("Use this choice"), this)) {
    QWidget& canvas = m_curves.canvas();
    canvas.setObjectName("memoryCanvas");
    canvas.setAccessibleName(tr("Memory over time, and each rank's peak"));
    canvas.setFocusPolicy(Qt::StrongFocus);
    canvas.setMinimumHeight(150);
    m_curves.changeView([](ViewState& view) { view.showTimeline = view.showBubbles = false; });
    charts::addZoomCommands(m_menu, m_curves);
    new charts::TimelineInput(m_curves, m_tools, m_menu);

    auto* hint = plainLabel(this, "muted");
    hint->setText(tr("Click a peak above for another rank, and a part below to open it."));
    for (QLabel* label : {m_heading, hint}) {
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }
    auto* peak = new QVBoxLayout;
    peak->setSpacing(4);
    peak->addWidget(m_heading);
    peak->addWidget(hint);
    peak->addWidget(m_icicle, 1);
    auto* below = new QHBoxLayout;
    below->setContentsMargins(16, 4, 16, 10);
    below->setSpacing(18);
    below->addLayout(peak, 1);
    below->addWidget(m_choices = makeChoices());
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(&canvas, 2);
    column->addLayout(below, 3);

    connect(&document, &Document::problemsChanged, this, &MemoryPanel::refresh);
    connect(&m_curves, &charts::TimelineController::selectionChanged, this, &MemoryPanel::showChosenRank);
}

QWidget* MemoryPanel::makeChoices() {
    auto* choices = new QWidget(this);
    auto* heading = plainLabel(choices, "heading");
    heading->setText(tr("What recompute would change"));
    m_table->setAccessibleName(heading->text());
    choices->setFixedWidth(fontMetrics().averageCharWidth() * 56);
    m_use->setEnabled(false);
    auto* column = new QVBoxLayout(choices);
    column->setContentsMargins({});
    column->addWidget(heading);
    column->addWidget(m_table, 1);
    column->addWidget(m_use, 0, Qt::AlignRight);
    connect(m_table, &EstimateTable::rowChosen, this, [this] { m_use->setEnabled(m_table->chosenRow() >= 0); });
    connect(m_table, &QTableView::activated, m_use, &QPushButton::click);
    connect(m_use, &QPushButton::clicked, this, [this] {
        if (const int row = m_table->chosenRow(); row >= 0 && m_shown.first == m_document.evaluation()) {
            m_document.replace(layered(m_document.scenario(), m_patches[row]), tr("Change recompute"));
        }
    });
    return choices;
}

bool MemoryPanel::appliesTo(const Document& document) {
    const auto& evaluation = document.outcome().evaluation;
    return evaluation && !evaluation->deadlock && evaluation->analysis.peakMemory() > 0;
}

void MemoryPanel::setChartPalette(const Palette& palette) {
    m_curves.setPalette(palette);
    m_icicle->setChartPalette(palette);
}

void MemoryPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void MemoryPanel::refresh() {
    if (!isVisible() || !appliesTo(m_document)) {
        return;
    }
    const bool stale = m_document.obstacle().has_value();
    m_curves.setDimmed(stale);
    m_icicle->setVisible(!stale);
    m_curves.setTracks({charts::Track(m_document.outcome().evaluation)});
    m_choices->setVisible(!stale && m_document.outcome().evaluation->profile);
}

void MemoryPanel::showChosenRank() {
    const charts::Scene& scene = m_curves.scene();
    if (scene.tracks.empty()) {
        return;
    }
    const std::shared_ptr<const Evaluation> evaluation = scene.tracks.front().shared();
    const std::vector<RankAnalysis>& ranks = evaluation->analysis.ranks;
    const auto fullest = std::ranges::max_element(ranks, {}, [](const RankAnalysis& each) { return each.peak.total; });
    const int rank = scene.selected.kind == charts::Target::Kind::Rank ? scene.selected.rank
                                                                       : static_cast<int>(fullest - ranks.begin());
    if (const std::pair wanted(evaluation, rank); std::exchange(m_shown, wanted) == wanted) {
        return;
    }
    MemoryTree tree = memoryAtPeak(*evaluation, rank);
    m_heading->setText(
        tr("Rank %1 at its peak of %2%3")
            .arg(QString::number(rank), charts::memoryText(tree.root.size, evaluation->costs.units),
                 tree.during.empty() ? QString() : tr(", during %1").arg(QString::fromStdString(tree.during))));
    m_icicle->setTree(std::move(tree), evaluation->costs.units);
    m_table->setEnabled(false);
    m_use->setEnabled(false);
    m_document.jobs().run(
        this, tr("Trying recompute"),
        [evaluation, rank](const Progress& progress) { return recomputeChoices(*evaluation, rank, progress); },
        [this](RecomputeChoices choices) {
            m_patches = std::move(choices.patches);
            m_table->setTable(std::move(choices.table));
            m_table->clearSelection();
            m_table->setEnabled(true);
        });
}

} // namespace bubblescope
