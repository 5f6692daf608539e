#include "gui/panels/search_panel.h"

#include "gui/document/result_files.h"
#include "gui/setup/setting_rules.h"
#include "gui/widgets/plain_text.h"
#include "report/search_table.h"
#include "ui_search_panel.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

QString layoutInBrief(const Parallel& parallel) {
    QStringList sizes;
    for (const auto& [axis, size] : {std::pair{"pp", *parallel.pp},
                                     {"vpp", *parallel.vpp},
                                     {"tp", *parallel.tp},
                                     {"cp", *parallel.cp},
                                     {"ep", *parallel.ep}}) {
        if (size > 1) {
            sizes << axis + QString::number(size);
        }
    }
    return (sizes << "dp" + QString::number(*parallel.dp)).join(' ');
}

QString droppedInWords(const SearchResult& result) {
    QStringList reasons;
    for (const auto& [reason, number] : result.dropped) {
        reasons << QLocale(QLocale::English).toString(qint64{number}) + ' ' + QString::fromStdString(reason);
    }
    return reasons.isEmpty() ? QString() : QObject::tr("Dropped: %1.").arg(reasons.join("; "));
}

} // namespace

SearchPanel::SearchPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_ui(std::make_unique<Ui::SearchPanel>()), m_tab(document) {
    m_ui->setupUi(this);
    m_ui->table->allowSorting();
    m_ui->results->setSizes({5200, 4800});

    connect(m_ui->start, &QPushButton::clicked, this,
            [this] { m_document.jobs().status(this) ? m_document.jobs().cancel(this) : start(); });
    connect(m_ui->bounds, &QPushButton::clicked, this, [this] { emit keyChosen("search"); });
    connect(m_ui->keepOwn, &QCheckBox::clicked, this, [this](bool keep) { m_document.set("search.free", !keep); });
    connect(m_ui->launchable, &QCheckBox::clicked, this,
            [this](bool only) { m_document.set("search.launchable_only", only); });
    connect(m_ui->saveCsv, &QPushButton::clicked, this, [this] {
        saveText(m_document, this, OutputKind::Table, tr("Table"), "csv",
                 [table = searchTable(m_result)] { return csvText(table); });
    });
    const auto openRow = [this] {
        if (const int row = m_ui->table->chosenRow(); row >= 0) {
            openLayout(row);
        }
    };
    connect(m_ui->table, &QTableView::clicked, this, openRow);
    connect(m_ui->table, &QTableView::activated, this, openRow);
    connect(m_ui->plot, &ScatterPlot::pointClicked, this, &SearchPanel::openLayout);
    connect(&document.jobs(), &JobRunner::changed, this, &SearchPanel::showProgress);
    connect(&document, &Document::wasReset, this, &SearchPanel::restore);
    connect(&document, &Document::changed, this, [this] {
        m_ui->keepOwn->setChecked(!*m_document.scenario().search.free);
        m_ui->launchable->setChecked(*m_document.scenario().search.launchableOnly);
        showProgress();
    });
    restore();
}

SearchPanel::~SearchPanel() = default;

void SearchPanel::setChartPalette(const Palette& colours) {
    m_ui->plot->setChartPalette(colours);
}

void SearchPanel::restore() {
    showResult({});
    m_summary = tr("Ranks the layouts of this model, number of devices and global batch, and balances the best.");
    if (const auto& saved = m_document.studies().search) {
        run(
            saved->of, [saved](const Progress& progress) { return restoredSearch(*saved, progress); }, false);
    }
    showProgress();
}

bool SearchPanel::isOfOpenSettings() const {
    bool isOpen = m_result.layouts.empty();
    for (int index = 0; index < m_document.count() && !isOpen; ++index) {
        Scenario searched = m_searched;
        const Scenario& open = m_document.scenario(index);
        std::tie(searched.name, searched.search, searched.provenance) =
            std::tie(open.name, open.search, open.provenance);
        isOpen = searched == open;
    }
    return isOpen;
}

void SearchPanel::showProgress() {
    const auto status = m_document.jobs().status(this);
    m_ui->start->setText(status ? tr("Cancel") : tr("Search"));
    m_ui->summary->setText(
        status ? status->title + "\u2026 " + status->line
               : m_summary +
                     (isOfOpenSettings() ? "" : tr(" These rows are of settings that no open scenario has any more.")));
}

void SearchPanel::start() {
    const Scenario scenario = m_document.scenario();
    run(
        scenario, [scenario](const Progress& progress) { return search(scenario, {.progress = progress}); }, true);
}

void SearchPanel::run(const Scenario& searched, const std::function<SearchResult(const Progress&)>& work, bool isNew) {
    m_document.jobs().run(
        this, tr("Searching"), work,
        [this, searched, isNew](SearchResult result) {
            m_searched = searched;
            if (isNew && !result.layouts.empty()) {
                m_document.setStudies({savedSearch(searched, result), m_document.studies().comparison});
            }
            m_summary = withDiagnostics(result.summary(), result.diagnostics) + ' ' + droppedInWords(result);
            showResult(std::move(result));
            showProgress();
        },
        [this](const Diagnostic& failure) {
            m_summary = sentenceOf(failure);
            showResult({});
            showProgress();
            emit keyChosen(failure.key);
        });
}

void SearchPanel::showResult(SearchResult result) {
    m_result = std::move(result);
    m_ui->table->clearSelection();
    m_ui->table->setTable(m_result.layouts.empty() ? Table() : searchTable(m_result));
    m_ui->table->sortByColumn(-1, Qt::AscendingOrder);
    m_ui->table->scrollToTop();
    m_ui->saveCsv->setEnabled(!m_result.layouts.empty());
    PlotData plotted{.x = {tr("Peak memory"), Quantity::Memory, m_result.units},
                     .y = {tr("Step time"), Quantity::Time, m_result.units},
                     .line = PlotLine::ParetoFront,
                     .xLimit = m_result.memoryLimit};
    for (int index = 0; index < std::ssize(m_result.layouts); ++index) {
        const FoundLayout& found = m_result.layouts[index];
        plotted.points.push_back(
            {found.peakMemory, found.stepTime, layoutInBrief(found.scenario.parallel), true, index});
    }
    m_ui->plot->setData(plotted);
    m_ui->plot->setCurrent({});
    m_ui->plot->setVisible(!m_result.layouts.empty());
}

void SearchPanel::openLayout(int index) {
    const FoundLayout& found = m_result.layouts.at(index);
    m_ui->plot->setCurrent(index);
    m_ui->table->chooseRow(index);
    m_tab.open(found.scenario, m_searched, layoutInBrief(found.scenario.parallel),
               withDiagnostics(gainInWords(found.stepTime, m_result.originalStepTime, m_result.units).toStdString(),
                               found.launchProblems));
}

} // namespace bubblescope
