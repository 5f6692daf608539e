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
    fitColumns();
    if (sameColumns) {
        chooseRow(row);
        verticalScrollBar()->setValue(scrolled);
    } else {
        sortByColumn(-1, Qt::AscendingOrder);
    }
}

void EstimateTable::fitColumns() {
    constexpr int narrowestText = 90;
    constexpr int mostWrappedRows = 500;
    QHeaderView& header = *horizontalHeader();
    const int columns = m_model.columnCount();
    const auto excess = [&] { return header.length() - (width() - verticalScrollBar()->sizeHint().width()); };
    header.setStretchLastSection(false);
    for (const bool broken : {false, true}) {
        m_model.setTitlesBroken(broken);
        resizeColumnsToContents();
        if (excess() <= 0) {
            break;
        }
    }
    bool wraps = false;
    for (int cap = width(); cap >= narrowestText && excess() > 0 && m_model.rowCount() <= mostWrappedRows; cap -= 10) {
        for (int column = 0; column < columns; ++column) {
            if (columnWidth(column) > cap && !table().isNumeric(column)) {
                setColumnWidth(column, cap);
                wraps = true;
            }
        }
    }
    header.setStretchLastSection(columns > 0 && !table().isNumeric(columns - 1));
    if (wraps || wordWrap()) {
        setWordWrap(wraps);
        for (int row = 0; row < m_model.rowCount(); ++row) {
            setRowHeight(row, std::max(wraps ? sizeHintForRow(row) : 0, verticalHeader()->defaultSectionSize()));
        }
    }
}

void EstimateTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    if (std::exchange(m_fittedWidth, width()) != width()) {
        fitColumns();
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
        fitColumns();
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
