#include "gui/setup/layer_strip.h"

#include <QPainter>

namespace bubblescope {

void LayerStrip::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    QStyledItemDelegate::paint(painter, option, index);
    const auto colours = index.data(coloursRole).value<QList<QColor>>();
    constexpr double height = 5;
    constexpr double narrowestWithGap = 4;
    const QRectF cell = QRectF(option.rect).adjusted(2, 0, -2, 0);
    const double width = cell.width() / static_cast<double>(std::max<qsizetype>(colours.size(), 1));
    QRectF band(cell.left(), cell.bottom() - height, width - (width >= narrowestWithGap ? 1 : 0), height);
    for (const QColor& colour : colours) {
        painter->fillRect(band, colour);
        band.translate(width, 0);
    }
}

} // namespace bubblescope
