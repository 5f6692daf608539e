#pragma once

#include "charts/common/palette.h"
#include "estimate/operator_rows.h"
#include "gui/document/document.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace bubblescope {

class EstimateTable;

/// One kind of layer's operators and collectives as bars, the longest first, coloured by what bounds each.
class LayerPanel : public QWidget {
    Q_OBJECT

public:
    explicit LayerPanel(Document& document, QWidget* parent = nullptr);

    void setChartPalette(const Palette& palette);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showLayer();

    Document& m_document;
    QComboBox* m_choice;
    QLabel* m_summary;
    EstimateTable* m_table;
    Palette m_colours;
    std::vector<LayerRows> m_layers;
    Units m_units = Units::Physical;
};

} // namespace bubblescope
