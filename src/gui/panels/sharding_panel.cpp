#include "gui/panels/sharding_panel.h"

#include "report/estimate_tables.h"
#include "scenario/layering.h"
#include "ui_sharding_panel.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr const char* tensorProperty = "tensor";

const TensorRow* firstWeightOf(const OperatorRow& op) {
    return op.weights.empty() ? nullptr : op.weights.data();
}

Table placementTable(const LayerRows& layer, const std::map<std::string, std::string>& pins) {
    const auto placement = [&](const TensorRow* tensor) {
        return TableCell{tensor == nullptr ? "" : tensor->placement + (pins.contains(tensor->name) ? ", pinned" : "")};
    };
    Table table{{"operator", "weight", "result", "local shape", "whole shape", "kind"}};
    for (const OperatorRow& op : layer.operators) {
        table.rows.push_back({{op.name},
                              placement(firstWeightOf(op)),
                              placement(&op.result),
                              {op.result.localShape},
                              {op.result.shape},
                              {std::string(op.kind)}});
    }
    return table;
}

/// The reason is a sentence, so it goes last, where it has room.
Table withReasonLast(Table table) {
    const auto at = std::ranges::find(table.columns, "reason") - table.columns.begin();
    std::rotate(table.columns.begin() + at, table.columns.begin() + at + 1, table.columns.end());
    for (auto& row : table.rows) {
        std::rotate(row.begin() + at, row.begin() + at + 1, row.end());
    }
    return table;
}

} // namespace

ShardingPanel::ShardingPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::ShardingPanel>()), m_document(document) {
    m_ui->setupUi(this);
    m_ui->tables->setSizes({6000, 4000});
    connect(&document, &Document::evaluated, this, &ShardingPanel::refresh);
    connect(m_ui->layer, &QComboBox::activated, this, &ShardingPanel::showLayer);
    connect(m_ui->operators, &EstimateTable::rowChosen, this, &ShardingPanel::showOperator);
    connect(m_ui->collectives, &EstimateTable::rowChosen, this, [this] {
        if (const int row = m_ui->collectives->chosenRow(); row >= 0) {
            const auto& operators = layer().operators;
            const auto op =
                std::ranges::find(operators, m_ui->collectives->table().rows[row][0].text, &OperatorRow::name);
            m_ui->operators->chooseRow(static_cast<int>(op - operators.begin()));
        }
    });
    for (QComboBox* box : {m_ui->weight, m_ui->result}) {
        connect(box, &QComboBox::activated, this, [this, box] { pin(*box); });
    }
    connect(m_ui->unpin, &QPushButton::clicked, this, [this] { m_document.set("estimator.placements", nullptr); });
}

ShardingPanel::~ShardingPanel() = default;

void ShardingPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

const LayerRows& ShardingPanel::layer() const {
    static const LayerRows none;
    return m_ui->layer->currentIndex() < 0 ? none : m_layers[m_ui->layer->currentIndex()];
}

void ShardingPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const auto evaluation = m_document.outcome().evaluation;
    const QString shown = m_ui->layer->currentText();
    m_ui->layer->clear();
    m_layers = evaluation && evaluation->profile ? operatorRowsOf(*evaluation->profile) : std::vector<LayerRows>();
    for (const LayerRows& each : m_layers) {
        m_ui->layer->addItem(QString::fromStdString(each.name));
    }
    const auto largest =
        std::ranges::max_element(m_layers, {}, [](const LayerRows& each) { return each.operators.size(); });
    const int kept = m_ui->layer->findText(shown);
    m_ui->layer->setCurrentIndex(kept >= 0 ? kept : static_cast<int>(largest - m_layers.begin()));
    m_ui->unpin->setEnabled(!m_document.scenario().estimator.placements.empty());
    showLayer();
}

void ShardingPanel::showLayer() {
    const auto evaluation = m_document.outcome().evaluation;
    const Units units = evaluation ? evaluation->costs.units : Units::Physical;
    m_ui->operators->setTable(placementTable(layer(), m_document.scenario().estimator.placements));
    m_ui->collectives->setTable(withReasonLast(collectiveTable(layer(), units)));
    m_ui->collectives->setEnabled(m_document.evaluation() != nullptr);
    double exposed = 0;
    for (const OperatorRow& op : layer().operators) {
        for (const CollectiveRow& collective : op.collectives) {
            exposed += collective.exposed;
        }
    }
    QString summary = tr("Collectives expose %1 a micro-batch in this layer.")
                          .arg(QString::fromStdString(formatTime(exposed, units)));
    if (!m_document.evaluation()) {
        summary = tr("There is no estimate of the current settings.");
    } else if (m_ui->collectives->table().rows.empty()) {
        summary = *m_document.scenario().parallel.tp > 1 ? tr("This layer needs no collective.")
                                                         : tr("With one tensor-parallel rank, nothing is cut.");
    }
    m_ui->summary->setText(summary);
    showOperator();
}

void ShardingPanel::showOperator() {
    const int row = m_ui->operators->chosenRow();
    const OperatorRow* op = row < 0 ? nullptr : &layer().operators[row];
    QStringList reasons;
    for (const CollectiveRow& collective : op == nullptr ? std::vector<CollectiveRow>() : op->collectives) {
        reasons << QString::fromStdString(fmt::format("{}, {}: {}.", collective.backward ? "Backward" : "Forward",
                                                      nameOf(collective.collective), collective.reason));
    }
    m_ui->reason->setText(reasons.join(' '));
    m_ui->reason->setVisible(!reasons.isEmpty());
    offerPlacements(*m_ui->weight, op == nullptr ? nullptr : firstWeightOf(*op));
    offerPlacements(*m_ui->result, op == nullptr ? nullptr : &op->result);
}

void ShardingPanel::offerPlacements(QComboBox& box, const TensorRow* tensor) const {
    box.clear();
    box.setEnabled(tensor != nullptr && !tensor->choices.empty());
    if (!box.isEnabled()) {
        const QString reason = tensor == nullptr ? tr("none") : tr("set by the layout");
        box.addItem(m_ui->operators->chosenRow() < 0 ? tr("choose an operator") : reason);
        return;
    }
    box.setProperty(tensorProperty, QString::fromStdString(tensor->name));
    box.addItem(tr("not pinned"));
    for (const std::string& choice : tensor->choices) {
        box.addItem(QString::fromStdString(choice));
    }
    const auto& pins = m_document.scenario().estimator.placements;
    if (const auto pinned = pins.find(tensor->name); pinned != pins.end()) {
        box.setCurrentIndex(box.findText(QString::fromStdString(pinned->second), Qt::MatchFixedString));
    }
}

void ShardingPanel::pin(const QComboBox& box) {
    // A graph's tensor names may hold dots, so they cannot be part of a dotted key.
    const QString tensor = box.property(tensorProperty).toString();
    Json patch;
    patch["estimator"]["placements"][tensor.toStdString()] =
        box.currentIndex() > 0 ? Json(box.currentText().toStdString()) : Json();
    m_document.replace(layered(m_document.scenario(), patch),
                       (box.currentIndex() > 0 ? tr("Pin %1") : tr("Unpin %1")).arg(tensor));
}

} // namespace bubblescope
