#pragma once

#include <QStyledItemDelegate>

namespace bubblescope {

/// Draws a cell as usual and, along its lower edge, a band for each of the colours that it has under `coloursRole`.
class LayerStrip : public QStyledItemDelegate {
public:
    static constexpr int coloursRole = Qt::UserRole;

    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace bubblescope
