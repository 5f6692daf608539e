#include "gui/panels/synthesis_panel.h"

#include "gui/widgets/plain_text.h"
#include "ui_synthesis_panel.h"

namespace bubblescope {

SynthesisPanel::SynthesisPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_ui(std::make_unique<Ui::SynthesisPanel>()), m_tab(document) {
    m_ui->setupUi(this);
    connect(m_ui->start, &QPushButton::clicked, this,
            [this] { m_document.jobs().status(this) ? m_document.jobs().cancel(this) : start(); });
    connect(m_ui->plot, &ScatterPlot::pointClicked, this, &SynthesisPanel::openPoint);
    connect(&document.jobs(), &JobRunner::changed, this, &SynthesisPanel::showProgress);
    connect(&document, &Document::wasReset, this, &SynthesisPanel::clear);
    clear();
}

SynthesisPanel::~SynthesisPanel() = default;

void SynthesisPanel::setChartPalette(const Palette& colours) {
    m_ui->plot->setChartPalette(colours);
}

void SynthesisPanel::clear() {
    m_points.clear();
    m_original.reset();
    m_ui->plot->setData({});
    m_summary = tr("Builds an order of F, I and W for these stage times and this memory limit, and plots what other "
                   "limits would give.");
    showProgress();
}

void SynthesisPanel::showProgress() {
    const auto status = m_document.jobs().status(this);
    m_ui->start->setText(status ? tr("Cancel") : tr("Synthesise"));
    m_ui->summary->setText(status ? status->title + "\u2026 " + status->line : m_summary);
}

std::optional<double> SynthesisPanel::originalStepTime() const {
    return m_original->deadlock ? std::nullopt : std::optional(m_original->analysis.stepTime);
}

void SynthesisPanel::start() {
    if (!m_document.evaluation()) {
        m_document.announce(tr("Synthesis starts from a simulated scenario, and this one has no result yet."));
        return;
    }
    m_document.jobs().abandon(this);
    clear();
    m_original = m_document.evaluation();
    m_title = m_document.title(m_document.current());
    const auto underOwnLimit = [original = m_original](const Progress& progress) {
        return evaluate(withSynthesisedSchedule(original->scenario), {.progress = progress});
    };
    const auto underOtherLimits = [original = m_original](const Progress& progress) {
        return memoryFrontier(original->scenario, progress);
    };
    const auto showFailure = [this](const Diagnostic& failure) {
        m_summary = sentenceOf(failure);
        showProgress();
    };
    const auto openAndGoOn = [this, underOtherLimits, showFailure](const Evaluation& result) {
        const QString gain = gainInWords(result.analysis.stepTime, originalStepTime(), result.costs.units);
        m_tab.open(result.scenario, m_original->scenario, tr("%1, synthesised").arg(m_title),
                   result.analysis.fits ? gain : gain + tr(" No order fits the memory limit; Problems says why."));
        m_document.jobs().run(
            this, tr("Trying other memory limits"), underOtherLimits,
            [this](std::vector<FrontierPoint> points) { showFrontier(std::move(points)); }, showFailure);
    };
    m_document.jobs().run(this, tr("Synthesising"), underOwnLimit, openAndGoOn, showFailure);
}

void SynthesisPanel::showFrontier(std::vector<FrontierPoint> points) {
    m_points = std::move(points);
    const Units units = m_original->costs.units;
    PlotData plotted{.x = {tr("Memory limit"), Quantity::Memory, units},
                     .y = {tr("Step time"), Quantity::Time, units},
                     .line = PlotLine::ThroughAll,
                     .xLimit = m_original->costs.memoryLimit};
    for (int id = 0; id < std::ssize(m_points); ++id) {
        const FrontierPoint& point = m_points[id];
        plotted.points.push_back({.x = point.memoryLimit,
                                  .y = point.stepTime,
                                  .label = QString::fromStdString(formatTime(point.stepTime, units)),
                                  .id = id});
    }
    m_ui->plot->setData(plotted);
    m_summary = tr("Each point is the best order found for %1 under one limit; click it to open it.").arg(m_title);
    showProgress();
}

void SynthesisPanel::openPoint(int id) {
    const FrontierPoint& point = m_points.at(id);
    const Units units = m_original->costs.units;
    m_ui->plot->setCurrent(id);
    m_tab.open(point.scenario, m_original->scenario,
               tr("%1, within %2").arg(m_title, QString::fromStdString(formatMemory(point.memoryLimit, units))),
               gainInWords(point.stepTime, originalStepTime(), units));
}

} // namespace bubblescope
