#pragma once

#include "report/table.h"

#include <QAbstractTableModel>

namespace bubblescope {

/// Shows a Table. Sort it through a proxy by Qt::UserRole, which gives a figure's number.
class TableModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setTable(Table table);
    /// Breaks each title of several words into two lines.
    void setTitlesBroken(bool broken);
    [[nodiscard]] const Table& table() const { return m_table; }

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    [[nodiscard]] QVariant alignmentOf(int column) const;

    Table m_table;
    bool m_titlesBroken = false;
};

} // namespace bubblescope
