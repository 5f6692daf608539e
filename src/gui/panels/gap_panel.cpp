#include "gui/panels/gap_panel.h"

#include "charts/plots/measured_plots.h"
#include "gui/widgets/plain_text.h"
#include "optimize/calibrate/calibration.h"
#include "report/measured_tables.h"
#include "ui_gap_panel.h"

namespace bubblescope {
namespace {

constexpr int againstPrediction = -1;

} // namespace

GapPanel::GapPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::GapPanel>()), m_document(document) {
    m_ui->setupUi(this);
    connect(&document, &Document::evaluated, this, &GapPanel::refresh);
    connect(m_ui->against, &QComboBox::activated, this, &GapPanel::showWaterfall);
    connect(m_ui->adopt, &QPushButton::clicked, this, &GapPanel::adoptCosts);
}

GapPanel::~GapPanel() = default;

void GapPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void GapPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const auto own = m_document.evaluation();
    const QVariant chosen = m_ui->against->currentData();
    m_ui->against->clear();
    if (own && own->prediction) {
        m_ui->against->addItem(tr("The prediction"), againstPrediction);
    }
    for (int index = 0; index < m_document.count(); ++index) {
        const auto& other = m_document.outcome(index).evaluation;
        if (index != m_document.current() && other && other->measured) {
            m_ui->against->addItem(QString::fromStdString(titleOf(*other)), index);
        }
    }
    m_ui->against->setCurrentIndex(std::max(0, m_ui->against->findData(chosen)));
    m_ui->against->setEnabled(m_ui->against->count() > 1);
    m_ui->adopt->setEnabled(own && own->prediction);
    showWaterfall();
}

void GapPanel::showWaterfall() {
    const auto own = m_document.evaluation();
    const int against = m_ui->against->currentData().toInt();
    std::optional<Waterfall> waterfall;
    if (own && m_ui->against->count() > 0 && against < m_document.count()) {
        const auto other = against == againstPrediction ? nullptr : m_document.outcome(against).evaluation;
        waterfall = other ? waterfallBetween(*other, *own) : waterfallOf(*own);
    }
    m_ui->summary->setText(waterfall               ? QString::fromStdString(waterfall->summary())
                           : own && !own->measured ? tr("The costs or sizes are no longer the trace's, so there is no "
                                                        "measured step to compare. Undo brings it back.")
                                                   : tr("To see where a gap comes from, add the run's config to this "
                                                        "tab, or open a second trace in another."));
    m_ui->waterfall->setDrawing(
        !waterfall ? PaintedArea::Draw() : [waterfall](QPainter& painter, const QRectF& area, const Palette& colours) {
            charts::drawWaterfall(painter, area, *waterfall, colours);
        });
    m_ui->stages->setVisible(waterfall && waterfall->stages.size() > 1);
    m_ui->stages->setTable(waterfall ? waterfallStageTable(*waterfall) : Table());
}

void GapPanel::adoptCosts() {
    const Scenario traced = m_document.scenario();
    m_document.jobs().run(
        this, tr("Fitting the estimate to the trace"),
        [traced](const Progress& progress) { return calibrate(std::span(&traced, 1), progress).calibration; },
        [this, traced](const Calibration& calibration) {
            if (m_document.scenario() != traced) {
                return m_document.announce(tr("The scenario changed while it was being fitted. Try again."));
            }
            m_document.replace(withCalibration(traced, calibration), tr("Use the measured costs"));
            m_document.announce(tr("The estimate now has the measured costs. Balance and Search work on them."));
        },
        [this](const Diagnostic& failure) { m_document.announce(sentenceOf(failure)); });
}

} // namespace bubblescope
