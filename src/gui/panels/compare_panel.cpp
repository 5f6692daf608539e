#include "gui/panels/compare_panel.h"

#include "charts/plots/variant_plots.h"
#include "gui/document/result_files.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "optimize/compare/sweep.h"
#include "project/reloading.h"
#include "report/table_of_results.h"
#include "scenario/removals.h"
#include "ui_compare_panel.h"

#include <QMenu>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr int stackedByDefault = 4;

constexpr std::array<std::pair<const char*, const char*>, 14> usualSweeps{{
    {"parallel.microbatches", "4..128:x2"},
    {"parallel.vpp", "1..4"},
    {"parallel.pp", "2..16:x2"},
    {"parallel.tp", "1..8:x2"},
    {"parallel.cp", "1..8:x2"},
    {"parallel.ep", "1..32:x2"},
    {"parallel.zero_stage", "0..3"},
    {"parallel.seq_splits", "1..8:x2"},
    {"training.micro_batch", "1..8:x2"},
    {"training.seq_len", "2048..32768:x2"},
    {"training.recompute", ""},
    {"training.precision", ""},
    {"cluster.inter_node_gb_s", "12.5..100:x2"},
    {"p2p.mode", ""},
}};

} // namespace

ComparePanel::ComparePanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_ui(std::make_unique<Ui::ComparePanel>()) {
    m_ui->setupUi(this);
    makeTable();
    makeSweepControls();
    makeSaveMenu();
    for (ScatterPlot*& plot : m_plots) {
        plot = new ScatterPlot(this);
        m_ui->plots->addWidget(plot);
        connect(plot, &ScatterPlot::pointClicked, m_ui->table, &EstimateTable::chooseRow);
    }
    m_ui->splitter->setSizes({5200, 4800});
    connect(m_ui->scenarios, &QPushButton::clicked, this, [this] {
        m_document.jobs().abandon(this);
        display(compareEvaluations(m_document.evaluations()));
    });
    connect(m_ui->schedules, &QPushButton::clicked, this, &ComparePanel::compareSchedules);
    connect(m_ui->stack, &QPushButton::clicked, this, &ComparePanel::stack);
    connect(m_ui->open, &QPushButton::clicked, this, &ComparePanel::openSelected);
    connect(&document, &Document::changed, m_ui->stack, [this] { m_ui->stack->setChecked(false); });
    connect(&document, &Document::wasReset, this, &ComparePanel::restore);
    connect(&document, &Document::evaluated, this, &ComparePanel::refresh);
}

ComparePanel::~ComparePanel() = default;

void ComparePanel::makeTable() {
    EstimateTable* table = m_ui->table;
    table->allowSorting();
    connect(table, &QTableView::activated, this, &ComparePanel::openSelected);
    connect(table, &EstimateTable::rowChosen, this, [this] {
        const std::vector<int> selected = selectedVariants();
        for (ScatterPlot* plot : m_plots) {
            plot->setCurrent(selected.size() == 1 ? std::optional(selected.front()) : std::nullopt);
        }
        updateControls();
        if (m_ui->stack->isChecked()) {
            stack();
        }
    });
}

void ComparePanel::makeSweepControls() {
    connect(m_ui->key, &QComboBox::currentIndexChanged, this,
            [this](int index) { m_ui->values->setText(m_ui->key->itemData(index).toString()); });
    for (const auto& [key, values] : usualSweeps) {
        m_ui->key->addItem(key, QString(values));
    }
    connect(m_ui->sweep, &QPushButton::clicked, this, &ComparePanel::runSweep);
    connect(m_ui->values, &QLineEdit::returnPressed, this, &ComparePanel::runSweep);
}

void ComparePanel::makeSaveMenu() {
    auto* menu = new QMenu(this);
    menu->addAction(tr("Table as CSV…"), this, [this] {
        saveText(m_document, this, OutputKind::Table, tr("Table"), "csv",
                 [table = m_ui->table->table()] { return csvText(table); });
    });
    for (const QString suffix : {"png", "svg", "pdf"}) {
        menu->addAction(tr("Plot as %1…").arg(suffix.toUpper()), this, [this, suffix] { savePlot(suffix); });
    }
    m_ui->save->setMenu(menu);
}

void ComparePanel::setChartPalette(const Palette& colours) {
    m_colours = colours;
    for (ScatterPlot* plot : m_plots) {
        plot->setChartPalette(colours);
    }
}

void ComparePanel::compareSchedules() {
    run({m_document.scenario()});
}

void ComparePanel::offerSweep() {
    m_ui->key->setFocus();
}

void ComparePanel::runSweep() {
    if (const QString key = m_ui->key->currentText().trimmed(); !key.isEmpty()) {
        run({m_document.scenario(), key.toStdString(), m_ui->values->text().toStdString()});
    }
}

void ComparePanel::restore() {
    display(compareEvaluations(m_document.evaluations()));
    if (const auto& saved = m_document.studies().comparison) {
        if (!saved->key.empty()) {
            m_ui->key->setCurrentText(QString::fromStdString(saved->key));
            m_ui->values->setText(QString::fromStdString(saved->values));
        }
        run(*saved);
    }
}

bool ComparePanel::isOfCurrentSettings() const {
    return changedKeys(m_compared, m_document.scenario()).empty();
}

void ComparePanel::run(const ComparisonRequest& request) {
    updateControls();
    m_document.jobs().run(
        this, tr("Comparing"), [request](const Progress& progress) { return request.run(progress); },
        [this, request](Comparison comparison) {
            m_compared = request.of;
            m_document.setStudies({m_document.studies().search, request});
            display(std::move(comparison));
        },
        [this](const Diagnostic& failure) {
            m_ui->summary->setText(sentenceOf(failure));
            setStyleProperty(m_ui->summary, "role", "error");
        });
}

Comparison ComparePanel::comparison() const {
    const bool current = m_comparison.kind != Comparison::Kind::Scenarios && isOfCurrentSettings();
    return current ? m_comparison : compareEvaluations(m_document.evaluations());
}

void ComparePanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ComparePanel::refresh() {
    if (!isVisible()) {
        return;
    }
    if (m_comparison.kind == Comparison::Kind::Scenarios) {
        display(compareEvaluations(m_document.evaluations()));
    }
    updateControls();
}

void ComparePanel::display(Comparison comparison) {
    m_ui->table->selectionModel()->reset();
    m_comparison = std::move(comparison);
    m_ui->table->setTable(comparisonTable(m_comparison));
    const std::vector<PlotData> plots = plotsOf(m_comparison);
    for (std::size_t index = 0; index < m_plots.size(); ++index) {
        m_plots[index]->setVisible(index < plots.size());
        m_plots[index]->setCurrent(std::nullopt);
        m_plots[index]->setData(index < plots.size() ? plots[index] : PlotData());
    }
    updateControls();
    if (m_ui->stack->isChecked()) {
        stack();
    }
}

void ComparePanel::updateControls() {
    const Comparison::Kind kind = m_comparison.kind;
    const bool ofScenarios = kind == Comparison::Kind::Scenarios;
    m_ui->scenarios->setChecked(ofScenarios);
    m_ui->schedules->setChecked(kind == Comparison::Kind::Schedules);
    m_ui->sweep->setChecked(kind == Comparison::Kind::Sweep);
    m_ui->stack->setEnabled(m_comparison.variants.size() > 1);
    m_ui->save->setEnabled(!m_comparison.variants.empty());
    m_ui->open->setEnabled(!ofScenarios && !selectedVariants().empty());
    QString summary = QString::fromStdString(m_comparison.summary());
    if (ofScenarios && m_comparison.variants.size() < 2) {
        summary = tr("Duplicate the scenario to compare two, or try all schedules, or sweep a setting.");
    } else if (!ofScenarios && !isOfCurrentSettings()) {
        summary += tr(" These rows are of other settings than those now shown.");
    }
    m_ui->summary->setText(summary);
    setStyleProperty(m_ui->summary, "role", "muted");
}

std::vector<int> ComparePanel::selectedVariants() const {
    std::vector<int> variants = m_ui->table->chosenRows();
    std::erase_if(variants, [this](int index) { return m_comparison.variants[index].refusal.has_value(); });
    return variants;
}

void ComparePanel::stack() {
    if (!m_ui->stack->isChecked()) {
        emit stackRequested({});
        return;
    }
    std::vector<int> chosen = selectedVariants();
    // A single row is shown against the first.
    const std::size_t least = chosen.empty() ? stackedByDefault : 2;
    for (int index = 0; index < std::ssize(m_comparison.variants) && chosen.size() < least; ++index) {
        if (!m_comparison.variants[index].refusal && std::ranges::find(chosen, index) == chosen.end()) {
            chosen.push_back(index);
        }
    }
    std::ranges::sort(chosen);
    std::vector<Scenario> scenarios(chosen.size());
    std::ranges::transform(chosen, scenarios.begin(),
                           [this](int index) { return m_comparison.scenarioOf(m_comparison.variants[index]); });
    m_document.jobs().run(
        this, tr("Stacking timelines"),
        [scenarios](const Progress& progress) { return evaluateAll(scenarios, progress); },
        [this](const std::vector<std::shared_ptr<const Evaluation>>& evaluations) {
            if (m_ui->stack->isChecked()) {
                emit stackRequested(evaluations);
            }
        });
}

void ComparePanel::openSelected() {
    std::vector<Scenario> scenarios;
    for (const int index : selectedVariants()) {
        scenarios.push_back(derivedScenario(m_comparison.variants[index].scenario, m_compared,
                                            m_comparison.nameOf(m_comparison.variants[index])));
    }
    if (m_ui->open->isEnabled()) {
        m_document.add(std::move(scenarios), tr("Open from the comparison"));
    }
}

void ComparePanel::savePlot(const QString& suffix) {
    saveText(m_document, this, OutputKind::Chart, tr("Plot"), suffix,
             [picture = comparisonPicture(m_comparison, m_colours), suffix] {
                 return fileOf(picture, pictureFormatOf("plot." + suffix.toStdString()));
             });
}

} // namespace bubblescope
