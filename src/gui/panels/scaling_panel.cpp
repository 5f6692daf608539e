#include "gui/panels/scaling_panel.h"

#include "base/text.h"
#include "charts/plots/planning_plots.h"
#include "gui/document/result_files.h"
#include "gui/widgets/plain_text.h"
#include "report/planning_report.h"
#include "ui_scaling_panel.h"

namespace bubblescope {

ScalingPanel::ScalingPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::ScalingPanel>()), m_document(document), m_tab(document) {
    m_ui->setupUi(this);
    for (ScatterPlot*& plot : m_plots) {
        plot = new ScatterPlot(this);
        plot->setMinimumSize(120, 120);
        m_ui->plots->addWidget(plot, 1);
        connect(plot, &ScatterPlot::pointClicked, this, &ScalingPanel::openRun);
    }
    connect(m_ui->start, &QPushButton::clicked, this,
            [this] { m_document.jobs().status(this) ? m_document.jobs().cancel(this) : start(); });
    connect(&document.jobs(), &JobRunner::changed, this,
            [this] { m_ui->start->setText(m_document.jobs().status(this) ? tr("Cancel") : tr("Compare Sizes")); });
    connect(&document, &Document::wasReset, this, [this] { showScaling({}); });
    for (const auto chosen : {&QTableView::clicked, &QTableView::activated}) {
        connect(m_ui->table, chosen, this, [this] { openRun(m_ui->table->chosenRow()); });
    }
    connect(m_ui->saveCsv, &QPushButton::clicked, this, [this] {
        saveText(m_document, this, OutputKind::Table, tr("Table"), "csv",
                 [table = scalingTable(m_scaling)] { return csvText(table); });
    });
    showScaling({});
}

ScalingPanel::~ScalingPanel() = default;

void ScalingPanel::setChartPalette(const Palette& colours) {
    for (ScatterPlot* plot : m_plots) {
        plot->setChartPalette(colours);
    }
}

void ScalingPanel::start() {
    const Scenario scenario = m_document.scenario();
    const auto work = [scenario, counts = m_ui->counts->text().toStdString(), kinds = m_ui->kinds->text().toStdString(),
                       days = m_ui->days->text().trimmed().toStdString()](const Progress& progress) {
        if (!days.empty() && parseNumber(days).value_or(0) <= 0) {
            refuse("", "'{}' is no number of days. Type one such as 30, or nothing.", excerpt(days));
        }
        return scale(scenario, {deviceCountsIn(counts), deviceChoicesIn(kinds), parseNumber(days)}, progress);
    };
    m_document.jobs().run(
        this, tr("Comparing sizes"), work,
        [this, scenario](Scaling scaling) {
            m_scaled = scenario;
            showScaling(std::move(scaling));
        },
        [this](const Diagnostic& failure) {
            m_ui->summary->setText(failure.key.starts_with("--") ? sentenceOf(failure.message) : sentenceOf(failure));
        });
}

void ScalingPanel::showScaling(Scaling scaling) {
    m_scaling = std::move(scaling);
    const bool isEmpty = m_scaling.runs.empty();
    m_ui->summary->setText(isEmpty ? tr("Searches the best layout at each size, for this model and global batch.")
                                   : QString::fromStdString(m_scaling.summary()));
    m_ui->table->setTable(isEmpty ? Table() : scalingTable(m_scaling));
    m_ui->saveCsv->setEnabled(!isEmpty);
    const std::vector<PlotData> plots = isEmpty ? std::vector<PlotData>() : plotsOf(m_scaling);
    for (std::size_t index = 0; index < m_plots.size(); ++index) {
        m_plots.at(index)->setVisible(index < plots.size());
        m_plots.at(index)->setData(index < plots.size() ? plots[index] : PlotData());
        m_plots.at(index)->setAccessibleName(index < plots.size() ? plots[index].y.title : tr("Plot"));
    }
}

void ScalingPanel::openRun(int index) {
    if (index < 0) {
        return;
    }
    const ScaledRun& run = m_scaling.runs.at(index);
    if (!run.best) {
        return m_document.announce(sentenceOf(run.objection));
    }
    m_tab.open(run.best->scenario, m_scaled, QString::fromStdString(run.name()),
               gainInWords(run.best->stepTime, std::nullopt, Units::Physical));
}

} // namespace bubblescope
