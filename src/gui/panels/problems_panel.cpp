#include "gui/panels/problems_panel.h"

#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"

#include <QHeaderView>

namespace bubblescope {

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent) : QTableWidget(0, 2, parent), m_document(document) {
    setAccessibleName(tr("Problems"));
    horizontalHeader()->hide();
    horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    horizontalHeader()->setStretchLastSection(true);
    verticalHeader()->hide();
    setProperty("role", "results");
    setShowGrid(false);
    setAlternatingRowColors(true);
    setEditTriggers(NoEditTriggers);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setVerticalScrollMode(ScrollPerPixel);
    setTabKeyNavigation(false);

    const auto choose = [this](const QModelIndex& index) {
        if (index.row() < std::ssize(*m_shown)) {
            emit keyChosen((*m_shown)[index.row()].key);
        }
    };
    connect(this, &QTableWidget::clicked, this, choose);
    connect(this, &QTableWidget::activated, this, choose);
    connect(&document, &Document::problemsChanged, this, &ProblemsPanel::refresh);
    refresh();
}

void ProblemsPanel::resizeEvent(QResizeEvent* event) {
    QTableWidget::resizeEvent(event);
    resizeRowsToContents();
}

void ProblemsPanel::refresh() {
    if (m_shown == m_document.problems()) {
        return;
    }
    m_shown = m_document.problems();
    setRowCount(0);
    const auto addRow = [this](QTableWidgetItem* subject, const QString& message) {
        insertRow(rowCount());
        setItem(rowCount() - 1, 0, subject);
        setItem(rowCount() - 1, 1, new QTableWidgetItem(message));
    };
    for (const Diagnostic& problem : *m_shown) {
        const bool error = problem.severity == Severity::Error;
        auto* subject =
            new QTableWidgetItem(iconNamed(error ? "error" : "warning"), QString::fromStdString(problem.key));
        subject->setData(Qt::AccessibleDescriptionRole, error ? tr("Error") : tr("Warning"));
        addRow(subject, sentenceAbout(tr("It"), problem.message));
    }
    if (m_shown->empty()) {
        addRow(new QTableWidgetItem, tr("No problems found."));
    }
    resizeColumnToContents(0);
    resizeRowsToContents();
}

} // namespace bubblescope
