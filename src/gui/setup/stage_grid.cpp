#include "gui/setup/stage_grid.h"

#include "gui/setup/layer_strip.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "ui_stage_grid.h"

#include <QClipboard>
#include <QMouseEvent>

#include <algorithm>

namespace bubblescope {

StageGrid::StageGrid(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_model(document), m_ui(std::make_unique<Ui::StageGrid>()) {
    m_ui->setupUi(this);
    QTableView* table = m_ui->table;
    table->setModel(&m_model);
    table->setItemDelegate(new LayerStrip(table));
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table->horizontalHeader()->setMinimumSectionSize(fontMetrics().horizontalAdvance("000.00 GiB") + 12);
    table->verticalHeader()->setMinimumSectionSize(0);
    table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    table->viewport()->installEventFilter(this);
    table->addActions({m_ui->copyCells, m_ui->pasteCells, m_ui->resetCells, m_ui->moveBack, m_ui->moveOn});
    m_ui->moveBack->setIcon(iconNamed("move-back"));
    m_ui->moveOn->setIcon(iconNamed("move-on"));
    m_ui->moveBackButton->setDefaultAction(m_ui->moveBack);
    m_ui->moveOnButton->setDefaultAction(m_ui->moveOn);

    connect(m_ui->copyCells, &QAction::triggered, this, &StageGrid::copy);
    connect(m_ui->pasteCells, &QAction::triggered, this, &StageGrid::paste);
    connect(m_ui->resetCells, &QAction::triggered, this,
            [this, table] { m_model.resetQuantities(table->selectionModel()->selectedIndexes()); });
    connect(m_ui->moveBack, &QAction::triggered, this, [this] { moveLayerBy(-1); });
    connect(m_ui->moveOn, &QAction::triggered, this, [this] { moveLayerBy(1); });
    connect(&m_model, &StageGridModel::refused, this, [this](const QString& reason) { showMessage(reason, "error"); });
    connect(&document, &Document::problemsChanged, this, &StageGrid::showHint);
    connect(table->selectionModel(), &QItemSelectionModel::currentChanged, this, &StageGrid::showHint);
    showHint();
}

StageGrid::~StageGrid() {
    m_ui->table->selectionModel()->disconnect(this);
}

bool StageGrid::reveal(const std::string& key) {
    if (holds(key)) {
        m_ui->table->setCurrentIndex(m_model.indexOf(key));
        m_ui->table->setFocus(Qt::ShortcutFocusReason);
    }
    return holds(key);
}

void StageGrid::copy() {
    QModelIndexList cells = m_ui->table->selectionModel()->selectedIndexes();
    std::sort(cells.begin(), cells.end());
    QString text;
    for (qsizetype index = 0; index < cells.size(); ++index) {
        const QVariant exact = cells[index].data(Qt::EditRole);
        const bool lastOfRow = index + 1 == cells.size() || cells[index + 1].row() != cells[index].row();
        text += (exact.isValid() ? exact : cells[index].data()).toString() + (lastOfRow ? '\n' : '\t');
    }
    QGuiApplication::clipboard()->setText(text);
}

void StageGrid::paste() {
    const QModelIndexList cells = m_ui->table->selectionModel()->selectedIndexes();
    const QModelIndex corner = cells.isEmpty() ? m_model.index(0, 0) : *std::min_element(cells.begin(), cells.end());
    m_model.paste(corner, QGuiApplication::clipboard()->text(), cells);
}

void StageGrid::moveLayerBy(int stages) {
    const QModelIndex from = m_ui->table->currentIndex();
    m_model.moveLayer(from, m_model.neighbourOf(from, stages));
}

void StageGrid::showHint() {
    for (auto [action, stages] : {std::pair{m_ui->moveBack, -1}, {m_ui->moveOn, 1}}) {
        action->setVisible(m_model.hasLayers());
        action->setEnabled(m_model.neighbourOf(m_ui->table->currentIndex(), stages).isValid());
    }
    m_ui->moveBackButton->setVisible(m_model.hasLayers());
    m_ui->moveOnButton->setVisible(m_model.hasLayers());
    m_ui->legend->setText(m_model.legend());
    m_ui->legend->setVisible(!m_ui->legend->text().isEmpty());
    const Diagnostics problems = m_document.problems();
    const auto problem = std::ranges::find_if(
        problems, [this](const Diagnostic& each) { return each.severity == Severity::Error && holds(each.key); });
    if (problem != problems.end()) {
        showMessage(sentenceOf(*problem), "error");
    } else if (m_model.hasLayers()) {
        showMessage(tr("Drag from one Layers cell to another to move a layer. Type or paste to edit."), "muted");
    } else if (m_model.rowCount() > 0) {
        showMessage(tr("Type, or paste from a spreadsheet. Grey values follow from the others."), "muted");
    } else {
        showMessage(tr("The stages show here once the scenario has layers or stage times."), "muted");
    }
}

void StageGrid::showMessage(const QString& text, const char* role) {
    m_ui->message->setText(text);
    setStyleProperty(m_ui->message, "role", role);
}

bool StageGrid::eventFilter(QObject* /*watched*/, QEvent* event) {
    const QEvent::Type type = event->type();
    if (type != QEvent::MouseButtonPress && type != QEvent::MouseMove && type != QEvent::MouseButtonRelease) {
        return false;
    }
    const auto* mouse = static_cast<QMouseEvent*>(event);
    QTableView* table = m_ui->table;
    const QModelIndex cell = table->indexAt(mouse->position().toPoint());
    const QModelIndex target = m_model.holdsLayers(cell) ? cell : QModelIndex();
    if (type == QEvent::MouseButtonPress) {
        // With Shift or Ctrl, a drag selects as it does in the other rows.
        const bool plain = mouse->button() == Qt::LeftButton && mouse->modifiers() == Qt::NoModifier;
        m_dragged = plain ? target : QModelIndex();
        return false;
    }
    const bool dragging = m_dragged.isValid();
    if (type == QEvent::MouseButtonRelease) {
        const QModelIndex source = std::exchange(m_dragged, {});
        m_model.moveLayer(source, target);
    } else if (dragging && target.isValid()) {
        table->setCurrentIndex(target);
    }
    const Qt::CursorShape resting = target.isValid() ? Qt::OpenHandCursor : Qt::ArrowCursor;
    table->viewport()->setCursor(m_dragged.isValid() ? Qt::ClosedHandCursor : resting);
    return dragging && type == QEvent::MouseMove;
}

} // namespace bubblescope
