#include "gui/panels/layer_panel.h"

#include "charts/common/drawing.h"
#include "gui/panels/estimate_table.h"
#include "gui/widgets/plain_text.h"
#include "report/estimate_tables.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QStyledItemDelegate>

namespace bubblescope {
namespace {

enum LayerColumn { OperatorTimeColumn = 1, OperatorShareColumn, OperatorBoundColumn, OperatorBarColumn };

class OperatorBars : public QStyledItemDelegate {
public:
    OperatorBars(EstimateTable& table, const Palette& colours)
        : QStyledItemDelegate(&table), m_table(table), m_colours(colours) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const auto& rows = m_table.table().rows;
        const std::vector<TableCell>& row = rows[index.row()];
        const auto bounds = enumNames(Bound());
        const std::array colours{m_colours.forward, m_colours.activations, m_colours.unexplained,
                                 m_colours.communication};
        QRectF bar = option.rect.adjusted(4, 4, -12, -4);
        bar.setWidth(std::max(1.0, bar.width() * row[OperatorTimeColumn].number.value_or(0) /
                                       rows.front()[OperatorTimeColumn].number.value_or(1)));
        painter->fillRect(bar, colours[std::ranges::find(bounds, row[OperatorBoundColumn].text) - bounds.begin()]);
    }

private:
    const EstimateTable& m_table;
    const Palette& m_colours;
};

QString summaryOf(const Table& table, Units units) {
    double total = 0;
    std::map<std::string, double, std::less<>> times;
    for (const auto& row : table.rows) {
        total += row[OperatorTimeColumn].number.value_or(0);
        times[row[OperatorBoundColumn].text] += row[OperatorTimeColumn].number.value_or(0);
    }
    QStringList shares;
    for (const std::string_view bound : enumNames(Bound())) {
        if (const auto time = times.find(bound); time != times.end()) {
            shares << charts::oneLine(bound) + ' ' + charts::percentText(time->second / total);
        }
    }
    return QObject::tr(
               "Forward and backward of one micro-batch on one device take %1, without recompute. Bound by: %2.")
        .arg(charts::timeText(total, units), shares.join(", "));
}

} // namespace

LayerPanel::LayerPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_choice(new QComboBox(this)), m_summary(plainLabel(this, "muted")),
      m_table(new EstimateTable(this)) {
    m_choice->setAccessibleName(tr("Kind of layer"));
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_summary->setWordWrap(true);
    m_table->setAccessibleName(tr("Operators and collectives by time"));
    m_table->setItemDelegateForColumn(OperatorBarColumn, new OperatorBars(*m_table, m_colours));
    auto* top = new QHBoxLayout;
    top->addWidget(m_choice);
    top->addWidget(m_summary, 1);
    auto* column = new QVBoxLayout(this);
    column->addLayout(top);
    column->addWidget(m_table, 1);
    connect(&document, &Document::evaluated, this, &LayerPanel::refresh);
    connect(m_choice, &QComboBox::activated, this, &LayerPanel::showLayer);
}

void LayerPanel::setChartPalette(const Palette& palette) {
    m_colours = palette;
    m_table->viewport()->update();
}

void LayerPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void LayerPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const auto evaluation = m_document.evaluation();
    m_layers = evaluation && evaluation->profile ? operatorRowsOf(*evaluation->profile) : std::vector<LayerRows>();
    m_units = evaluation ? evaluation->costs.units : m_units;
    const QString shown = m_choice->currentText();
    m_choice->clear();
    for (const LayerRows& layer : m_layers) {
        m_choice->addItem(QString::fromStdString(layer.name));
    }
    // The layer with the most operators is the model's body.
    const auto body =
        std::ranges::max_element(m_layers, {}, [](const LayerRows& layer) { return layer.operators.size(); });
    m_choice->setCurrentIndex(m_choice->findText(shown) >= 0 ? m_choice->findText(shown)
                                                             : static_cast<int>(body - m_layers.begin()));
    showLayer();
}

void LayerPanel::showLayer() {
    Table table = layerShareTable(m_layers.empty() ? LayerRows() : m_layers[m_choice->currentIndex()], m_units);
    m_summary->setText(m_layers.empty() ? tr("There is no estimate of the current settings.")
                                        : summaryOf(table, m_units));
    table.columns.emplace_back();
    for (auto& row : table.rows) {
        row.emplace_back();
    }
    m_table->setTable(std::move(table));
}

} // namespace bubblescope
