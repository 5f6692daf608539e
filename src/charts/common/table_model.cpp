#include "charts/common/table_model.h"

#include "charts/common/drawing.h"

namespace bubblescope {

void TableModel::setTable(Table table) {
    beginResetModel();
    m_table = std::move(table);
    endResetModel();
}

void TableModel::setTitlesBroken(bool broken) {
    if (std::exchange(m_titlesBroken, broken) != broken && columnCount() > 0) {
        emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
    }
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_table.rows.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_table.columns.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const TableCell& cell = m_table.rows[index.row()][index.column()];
    const QString text = QString::fromStdString(cell.text);
    switch (role) {
    case Qt::DisplayRole:
        return charts::oneLine(cell.text);
    case Qt::ToolTipRole:
        return cell.number || text.isEmpty() ? QVariant() : QStringLiteral("<p>%1</p>").arg(text.toHtmlEscaped());
    case Qt::UserRole:
        return cell.number ? QVariant(*cell.number) : text.isEmpty() ? QVariant() : text;
    case Qt::TextAlignmentRole:
        return alignmentOf(index.column());
    default:
        return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal && section >= 0 && section < columnCount()) {
        if (role == Qt::DisplayRole) {
            QString title = QString::fromStdString(m_table.columns[section]);
            const qsizetype space = std::max(title.indexOf(' '), title.lastIndexOf(' ', title.size() / 2 + 2));
            return m_titlesBroken && space > 0 ? title.replace(space, 1, '\n') : title;
        }
        if (role == Qt::TextAlignmentRole) {
            return alignmentOf(section);
        }
    }
    return QAbstractTableModel::headerData(section, orientation, role);
}

QVariant TableModel::alignmentOf(int column) const {
    return (Qt::AlignVCenter | (m_table.isNumeric(column) ? Qt::AlignRight : Qt::AlignLeft)).toInt();
}

} // namespace bubblescope
