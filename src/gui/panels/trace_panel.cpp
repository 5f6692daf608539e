#include "gui/panels/trace_panel.h"

#include "charts/plots/measured_plots.h"
#include "gui/dialogs/trace_dialog.h"
#include "gui/panels/gap_panel.h"
#include "gui/setup/setting_text.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "replay/trace_import.h"
#include "report/measured_tables.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/settings.h"
#include "trace/step_figures.h"
#include "ui_trace_panel.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr const char* tracedLayersKey = "measured.options.layers_per_stage";

Json numberOrNull(const QVariant& value) {
    return value.isValid() ? Json(value.toInt()) : Json();
}

} // namespace

TracePanel::TracePanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::TracePanel>()), m_document(document) {
    m_ui->setupUi(this);
    m_ui->pages->insertTab(1, new GapPanel(document), tr("Gap"));
    m_ui->kernels->allowSorting();
    connect(&document, &Document::evaluated, this, &TracePanel::refresh);
    connect(m_ui->step, &QComboBox::activated, this,
            [this] { choose("step", numberOrNull(m_ui->step->currentData())); });
    connect(m_ui->bars, &TraceStepBars::stepChosen, this, [this](int number) { choose("step", number); });
    connect(m_ui->replica, &QComboBox::activated, this,
            [this] { choose("replica", numberOrNull(m_ui->replica->currentData())); });
    connect(m_ui->warmup, &QSpinBox::valueChanged, this, [this](int steps) { choose("warmup_steps", steps); });
    connect(m_ui->layers, &QLineEdit::editingFinished, this, &TracePanel::chooseLayers);
    connect(m_ui->options, &QPushButton::clicked, this, [this] { askForOptions(m_document.scenario(), {}); });
    const auto point = [this](const QModelIndex& index) {
        if (const auto block = m_findings[index.row()].block) {
            emit blockChosen(*block);
        }
    };
    connect(m_ui->findings, &QListWidget::clicked, this, point);
    connect(m_ui->findings, &QListWidget::activated, this, point);
}

TracePanel::~TracePanel() {
    // The field reports once more when it loses the focus, after this part of the panel is gone.
    m_ui->layers->disconnect(this);
}

bool TracePanel::appliesTo(const Scenario& scenario) {
    return keptTraceOf(scenario) != nullptr;
}

void TracePanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void TracePanel::refresh() {
    if (!isVisible() || !appliesTo(m_document.scenario())) {
        return;
    }
    showChoices(*m_document.scenario().measured);
    m_ui->findings->clear();
    m_findings.clear();
    if (const auto evaluation = m_document.evaluation()) {
        if (const auto failure = failureOf([&] { m_findings = measuredFindings(*evaluation); })) {
            m_findings = {{FindingKind::Replay, failure->text()}};
        }
    }
    for (const Finding& finding : m_findings) {
        auto* item = new QListWidgetItem(QString::fromStdString(finding.text), m_ui->findings);
        if (finding.kind != FindingKind::Replay && finding.kind != FindingKind::Spread) {
            item->setIcon(iconNamed("warning"));
        }
        item->setToolTip(finding.block ? tr("Click to show it in the chart.") : QString());
    }
}

void TracePanel::showChoices(const Measurement& measured) {
    const KeptTrace& trace = *measured.trace;
    const auto timeText = [&](double time) {
        return QString::fromStdString(
            formatTime(time, measured.hasPhysicalCosts() ? Units::Physical : Units::UsersOwn));
    };
    m_ui->bars->setTrace(trace);
    const auto kept = std::make_shared<const KeptTrace>(KeptTrace{.steps = trace.steps, .busy = trace.busy});
    m_ui->heatMap->setDrawing(
        trace.busy.empty() ? PaintedArea::Draw()
                           : [kept](QPainter& painter, const QRectF& area,
                                    const Palette& colours) { charts::drawHeatMap(painter, area, *kept, colours); },
        [kept](const QRectF& area, const QPointF& point) { return charts::heatMapTextAt(area, *kept, point); });
    m_ui->kernels->setTable(kernelTable(trace.sums.kernels));
    m_ui->pages->setTabVisible(m_ui->pages->indexOf(m_ui->kernels), !trace.sums.kernels.empty());
    m_ui->step->clear();
    m_ui->step->addItem(measured.options.step ? tr("Nearest the median")
                                              : tr("%1, nearest the median").arg(trace.step));
    for (std::size_t index = 0; index < std::min(trace.steps.size(), trace.stepTimes.size()); ++index) {
        m_ui->step->addItem(tr("%1: %2").arg(trace.steps[index]).arg(timeText(trace.stepTimes[index])),
                            trace.steps[index]);
    }
    m_ui->step->setCurrentIndex(measured.options.step ? m_ui->step->findData(trace.step) : 0);
    m_ui->replica->clear();
    for (const TracedReplica& replica : trace.replicas) {
        m_ui->replica->addItem(tr("%1: %2").arg(replica.number).arg(timeText(replica.stepTime)), replica.number);
    }
    m_ui->replica->setCurrentIndex(m_ui->replica->findData(trace.replica));
    m_ui->replica->setEnabled(trace.replicas.size() > 1);
    const QSignalBlocker quiet(m_ui->warmup);
    m_ui->warmup->setMaximum(static_cast<int>(trace.steps.size()) - 1);
    m_ui->warmup->setValue(trace.warmupSteps);
    if (!m_ui->layers->isModified() || !m_ui->layers->hasFocus()) {
        const Json layers =
            valueAt(writeSettings({.measured = Measurement{.options = measured.options}}), tracedLayersKey);
        m_ui->layers->setText(settingText(layers.size() == 1 && layers.is_array() ? layers[0] : layers));
    }
}

void TracePanel::choose(const std::string& option, const Json& value) {
    readAs(withSetting(m_document.scenario(), "measured.options." + option, value));
}

void TracePanel::chooseLayers() {
    if (!m_ui->layers->isModified()) {
        return;
    }
    m_ui->layers->setModified(false);
    const auto failure = failureOf([this] {
        const Scenario unsplit = withSetting(m_document.scenario(), "parallel.layers_per_stage", nullptr);
        readAs(withSetting(unsplit, tracedLayersKey, settingValue(tracedLayersKey, m_ui->layers->text())));
    });
    if (failure) {
        m_document.announce(sentenceOf(*failure));
    }
}

void TracePanel::askForOptions(const Scenario& scenario, const QString& problem) {
    auto* dialog = new TraceDialog(scenario, problem, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this,
            [this, dialog, scenario] { readAs(withTypedSettings(scenario, dialog->settings())); });
    dialog->open();
}

void TracePanel::readAs(const Scenario& wanted) {
    m_document.jobs().run(
        this, tr("Reading the trace"), [wanted](const Progress& progress) { return withTraceRead(wanted, progress); },
        [this, index = m_document.current(), before = m_document.scenario()](Scenario read) {
            if (m_document.scenario(index) == before) {
                m_document.replaceAsRead(index, std::move(read), tr("Change what is read from the trace"));
            } else {
                m_document.announce(tr("The scenario changed while its trace was being read. Choose again."));
                refresh();
            }
        },
        [this, wanted](const Diagnostic& failure) {
            refresh();
            if (TraceDialog::canMend(failure)) {
                askForOptions(wanted, sentenceOf(failure.message));
            } else {
                m_document.announce(sentenceOf(failure));
            }
        });
}

} // namespace bubblescope
