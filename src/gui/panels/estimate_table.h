#pragma once

#include "charts/common/table_model.h"

#include <QSortFilterProxyModel>
#include <QTableView>

namespace bubblescope {

/// A read-only view of a Table that keeps its place when the table is replaced. Rows are counted as in the Table.
class EstimateTable : public QTableView {
    Q_OBJECT
public:
    explicit EstimateTable(QWidget* parent = nullptr);

    void setTable(Table table);
    [[nodiscard]] const Table& table() const { return m_model.table(); }
    /// A click on a heading then sorts by it.
    void allowSorting();

    /// -1 for none.
    [[nodiscard]] int chosenRow() const;
    /// In the order in which they are shown.
    [[nodiscard]] std::vector<int> chosenRows() const;
    void chooseRow(int row);

signals:
    /// Not emitted by setTable().
    void rowChosen();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// Where the columns are too wide for the view, it breaks their titles, and then wraps the longest texts.
    void fitColumns();

    TableModel m_model;
    QSortFilterProxyModel m_sorted;
    int m_fittedWidth = 0;
};

} // namespace bubblescope
