#include "gui/panels/estimate_panel.h"

#include "gui/document/result_files.h"
#include "report/estimate_tables.h"
#include "ui_estimate_panel.h"

namespace bubblescope {

EstimatePanel::EstimatePanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::EstimatePanel>()), m_document(document) {
    m_ui->setupUi(this);
    m_ui->table->allowSorting();
    connect(&document, &Document::evaluated, this, &EstimatePanel::refresh);
    connect(m_ui->subject, &QComboBox::activated, this, &EstimatePanel::showSubject);
    connect(m_ui->save, &QPushButton::clicked, this, [this] {
        saveText(m_document, this, OutputKind::Table, tr("Table"), "csv",
                 [table = m_ui->table->table()] { return csvText(table); });
    });
}

EstimatePanel::~EstimatePanel() = default;

bool EstimatePanel::appliesTo(const Scenario& scenario) {
    return costSourceOf(scenario) == CostSource::Model || costSourceOf(scenario) == CostSource::Graph;
}

void EstimatePanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void EstimatePanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const auto evaluation = m_document.evaluation();
    m_explanation = evaluation ? explain(*evaluation) : std::nullopt;
    setEnabled(m_explanation.has_value());
    if (m_explanation) {
        m_layers = operatorRowsOf(*evaluation->profile);
        m_units = evaluation->costs.units;
        const int shown = m_ui->subject->currentIndex();
        m_ui->subject->clear();
        m_ui->subject->addItem(tr("Each rank's step"));
        for (const LayerRows& layer : m_layers) {
            m_ui->subject->addItem(tr("Operators: %1").arg(QString::fromStdString(layer.name)));
        }
        m_ui->subject->setCurrentIndex(std::clamp(shown, 0, m_ui->subject->count() - 1));
    }
    showSubject();
}

void EstimatePanel::showSubject() {
    const int layer = m_ui->subject->currentIndex() - 1;
    if (!m_explanation) {
        m_ui->note->setText(tr("There is no estimate of the current settings."));
        m_ui->table->setTable({m_ui->table->table().columns});
    } else if (layer < 0) {
        m_ui->note->setText(QString::fromStdString(rankSplitNote + (' ' + m_explanation->trust)));
        m_ui->table->setTable(rankSplitTable(*m_explanation, m_units));
    } else {
        m_ui->note->setText(
            tr("One micro-batch on one device, without recompute. The Sharding tab has the collectives."));
        m_ui->table->setTable(operatorTable(m_layers[layer], m_units));
    }
}

} // namespace bubblescope
