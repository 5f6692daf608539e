#pragma once

#include "estimate/operator_rows.h"
#include "gui/document/document.h"

#include <QWidget>

class QComboBox;

namespace Ui {
class ShardingPanel;
}

namespace bubblescope {

/// A layer's operators with their placements, the collectives that follow from those, and pins to change them.
class ShardingPanel : public QWidget {
    Q_OBJECT
public:
    explicit ShardingPanel(Document& document, QWidget* parent = nullptr);
    ~ShardingPanel() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showLayer();
    void showOperator();
    void offerPlacements(QComboBox& box, const TensorRow* tensor) const;
    void pin(const QComboBox& box);
    [[nodiscard]] const LayerRows& layer() const;

    std::unique_ptr<Ui::ShardingPanel> m_ui;
    Document& m_document;
    std::vector<LayerRows> m_layers; ///< Of the last good evaluation, so that a refused pin can be taken back here.
};

} // namespace bubblescope
