#include "gui/panels/estimate_table.h"

#include <QHeaderView>
#include <QScrollBar>

#include <algorithm>

namespace bubblescope {

EstimateTable::EstimateTable(QWidget* parent) : QTableView(parent) {
    constexpr int rowsThatSetAWidth = 100;
    m_sorted.setSourceModel(&m_model);
    m_sorted.setSortRole(Qt::UserRole);
    setModel(&m_sorted);
    setProperty("role", "results");
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setAlternatingRowColors(true);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    horizontalHeader()->setResizeContentsPrecision(rowsThatSetAWidth);
    horizontalHeader()->setHighlightSections(false);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &EstimateTable::rowChosen);
}

void EstimateTable::setTable(Table table) {
    const QSignalBlocker quiet(this);
    const int row = chosenRow();
    const int scrolled = verticalScrollBar()->value();
    const bool sameColumns = table.columns == m_model.table().columns;
    m_model.setTable(std::move(table));
    resizeColumnsToContents();
    const std::size_t columns = m_model.table().columns.size();
    horizontalHeader()->setStretchLastSection(columns > 0 && !m_model.table().isNumeric(columns - 1));
    if (sameColumns) {
        chooseRow(row);
        verticalScrollBar()->setValue(scrolled);
    } else {
        sortByColumn(-1, Qt::AscendingOrder);
    }
}

void EstimateTable::allowSorting() {
    sortByColumn(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
    // Every heading would keep room for the arrow, which pushes the last columns out of view.
    horizontalHeader()->setSortIndicatorShown(false);
    horizontalHeader()->setSortIndicatorClearable(true);
    connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, [this](int column) {
        horizontalHeader()->setSortIndicatorShown(column >= 0);
        resizeColumnsToContents();
    });
}

int EstimateTable::chosenRow() const {
    const std::vector<int> rows = chosenRows();
    return rows.empty() ? -1 : rows.front();
}

std::vector<int> EstimateTable::chosenRows() const {
    QModelIndexList shown = selectionModel()->selectedRows();
    std::sort(shown.begin(), shown.end());
    std::vector<int> rows;
    for (const QModelIndex& index : shown) {
        rows.push_back(m_sorted.mapToSource(index).row());
    }
    return rows;
}

void EstimateTable::chooseRow(int row) {
    if (const QModelIndex index = m_sorted.mapFromSource(m_model.index(row, 0)); index.isValid()) {
        selectRow(index.row());
    } else {
        clearSelection();
    }
}

} // namespace bubblescope
