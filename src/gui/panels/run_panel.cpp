#include "gui/panels/run_panel.h"

#include "charts/export/documents.h"
#include "evaluate/robustness.h"
#include "frameworks/registry.h"
#include "gui/document/result_files.h"
#include "gui/widgets/plain_text.h"
#include "project/exporting.h"
#include "report/planning_report.h"
#include "scenario/scenario_json.h"
#include "ui_run_panel.h"

namespace bubblescope {
namespace {

constexpr int mostPlansOfARun = 8;

std::pair<SearchResult, std::vector<double>> plansFor(Scenario scenario, const Progress& progress) {
    const SearchSpace own = scenario.search;
    scenario.search.free = true;
    scenario.search.launchableOnly = true;
    scenario.search.results = mostPlansOfARun;
    SearchResult result = search(scenario, {.progress = progress});
    result.layouts.resize(std::min<std::size_t>(result.layouts.size(), mostPlansOfARun));
    std::vector<double> steadiness;
    for (FoundLayout& plan : result.layouts) {
        progress.throwIfCancelled();
        plan.scenario.search = own;
        const std::vector<Mishap> mishaps = robustnessOf(evaluate(plan.scenario, {TimelineDetail::FiguresOnly}));
        steadiness.push_back(mishaps.empty() ? 0 : std::ranges::max(mishaps, {}, &Mishap::cost).cost);
    }
    return {std::move(result), std::move(steadiness)};
}

} // namespace

RunPanel::RunPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::RunPanel>()), m_document(document), m_tab(document) {
    m_ui->setupUi(this);
    for (auto* field : findChildren<SettingField*>()) {
        field->bind(document);
    }
    connect(&document, &Document::problemsChanged, this, &RunPanel::refresh);
    connect(&document, &Document::wasReset, this, [this] { showPlans({}, {}); });
    connect(&document.jobs(), &JobRunner::changed, this, [this] {
        const auto status = m_document.jobs().status(this);
        m_ui->find->setText(status ? tr("Cancel") : tr("Find Plans"));
        m_ui->status->setText(status ? status->line : QString());
    });
    connect(m_ui->find, &QPushButton::clicked, this,
            [this] { m_document.jobs().status(this) ? m_document.jobs().cancel(this) : findPlans(); });
    connect(m_ui->config, &QPushButton::clicked, this, &RunPanel::configRequested);
    connect(m_ui->plans, &EstimateTable::rowChosen, this, &RunPanel::openChosen);
    connect(m_ui->script, &QPushButton::clicked, this, &RunPanel::saveLaunchFile);
    connect(m_ui->page, &QPushButton::clicked, this, &RunPanel::saveBudgetPage);
    showPlans({}, {});
}

RunPanel::~RunPanel() = default;

void RunPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void RunPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const Json settings = writeSettings(m_document.scenario());
    const auto obstacle = m_document.obstacle();
    for (auto* field : findChildren<SettingField*>()) {
        field->refresh(settings, obstacle ? Diagnostics{*obstacle} : Diagnostics());
    }
    // After an edit of the form, the plans below it are of another job.
    const bool isCurrent = m_opened == m_document.scenario();
    m_ui->script->setEnabled(isCurrent);
    m_ui->page->setEnabled(isCurrent && m_opened->training.tokenBudget);
    m_ui->plans->setEnabled(isCurrent || m_planned == m_document.scenario());
}

void RunPanel::findPlans() {
    const Scenario scenario = m_document.scenario();
    m_document.jobs().run(
        this, tr("Finding plans"), [scenario](const Progress& progress) { return plansFor(scenario, progress); },
        [this, scenario](std::pair<SearchResult, std::vector<double>> found) {
            m_planned = scenario;
            showPlans(std::move(found.first), found.second);
        },
        [this](const Diagnostic& failure) { m_ui->summary->setText(sentenceOf(failure)); });
}

void RunPanel::showPlans(SearchResult result, const std::vector<double>& steadiness) {
    m_result = std::move(result);
    m_opened.reset();
    m_ui->plans->clearSelection();
    m_ui->plans->setTable(m_result.layouts.empty() ? Table() : planTable(m_result, steadiness));
    const bool isFresh = m_result.layouts.empty() && m_result.diagnostics.empty();
    m_ui->summary->setText(isFresh                    ? tr("Fill in the form, and find the plans that fit and launch.")
                           : m_result.layouts.empty() ? withDiagnostics("There is no plan.", m_result.diagnostics)
                                                      : QString::fromStdString(m_result.whyBest() + m_result.terms));
    if (!m_result.layouts.empty()) {
        m_ui->plans->chooseRow(static_cast<int>(m_result.recommended()));
        openChosen();
    }
    refresh();
}

void RunPanel::openChosen() {
    const int row = m_ui->plans->chosenRow();
    if (row < 0 || row >= std::ssize(m_result.layouts)) {
        return;
    }
    const FoundLayout& plan = m_result.layouts[row];
    m_tab.open(plan.scenario, m_planned, QString::fromStdString(layoutInWords(plan.scenario)),
               gainInWords(plan.stepTime, std::nullopt, m_result.units));
    m_opened = m_document.scenario();
    refresh();
}

void RunPanel::saveLaunchFile() {
    const Framework* framework = frameworkOf(*m_opened);
    const ExportDialect* dialect = framework != nullptr ? framework->dialect : nullptr;
    if (dialect == nullptr || dialect->wholeText == nullptr) {
        return m_document.announce(
            tr("There is no complete launch file for this framework. Edit > Copy As has its settings."));
    }
    const QString suffix = QString::fromUtf8(dialect->suffix);
    saveText(m_document, this, OutputKind::Settings, tr("Launch file"), suffix, [plan = *m_opened, dialect] {
        return markedSettings(exportSettings(plan, *dialect, ExportForm::Complete).text);
    });
}

void RunPanel::saveBudgetPage() {
    saveText(m_document, this, OutputKind::Report, tr("Budget page"), "pdf",
             [plan = *m_opened] { return reportDocument(budgetPage(evaluate(plan)), "budget.pdf", Folding::Never); });
}

} // namespace bubblescope
