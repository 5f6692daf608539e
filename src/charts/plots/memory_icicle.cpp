#include "charts/plots/memory_icicle.h"

#include "charts/common/drawing.h"
#include "charts/plots/memory_charts.h"

#include <QMouseEvent>
#include <QToolTip>

namespace bubblescope::charts {
namespace {

int depthOf(const MemoryNode& node) {
    int depth = 0;
    const std::vector<MemoryNode>* seen = nullptr;
    for (const MemoryNode& part : node.parts ? std::span(*node.parts) : std::span<const MemoryNode>()) {
        if (std::exchange(seen, part.parts.get()) != part.parts.get() || depth == 0) {
            depth = std::max(depth, depthOf(part));
        }
    }
    return depth + 1;
}

} // namespace

MemoryIcicle::MemoryIcicle(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Memory at the peak, by kind, micro-batch, layer and tensor"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(240, 120);
}

void MemoryIcicle::setTree(MemoryTree tree, Units units) {
    m_tree = std::move(tree);
    m_units = units;
    open({});
}

void MemoryIcicle::setChartPalette(const Palette& palette) {
    m_colours = palette;
    update();
}

void MemoryIcicle::open(std::vector<int> path) {
    m_opened = std::move(path);
    setAccessibleDescription(describe(m_opened));
    update();
}

const MemoryNode& MemoryIcicle::nodeAt(std::span<const int> path) const {
    const MemoryNode* node = &m_tree.root;
    for (const int place : path) {
        node = &(*node->parts)[place];
    }
    return *node;
}

std::vector<MemoryIcicle::Cell> MemoryIcicle::cells() const {
    std::vector<Cell> cells;
    if (const MemoryNode& node = nodeAt(m_opened); node.size > 0) {
        addCells(cells, {m_opened, QRectF(0, 0, static_cast<double>(width()) / depthOf(node), height())});
    }
    return cells;
}

void MemoryIcicle::addCells(std::vector<Cell>& cells, Cell cell) const {
    const MemoryNode& node = nodeAt(cell.path);
    cells.push_back(cell);
    const double scale = cell.rect.height() / node.size;
    cell.rect.translate(cell.rect.width(), 0);
    cell.path.push_back(0);
    for (const MemoryNode& part : node.parts ? std::span(*node.parts) : std::span<const MemoryNode>()) {
        cell.rect.setHeight(part.size * scale);
        if (cell.rect.height() >= 1) {
            addCells(cells, cell);
        }
        cell.rect.translate(0, cell.rect.height());
        ++cell.path.back();
    }
}

std::optional<MemoryIcicle::Cell> MemoryIcicle::cellAt(QPointF position) const {
    const std::vector<Cell> all = cells();
    const auto cell = std::ranges::find_if(all, [&](const Cell& each) { return each.rect.contains(position); });
    return cell == all.end() ? std::nullopt : std::optional(*cell);
}

QString MemoryIcicle::describe(std::span<const int> path) const {
    QStringList names;
    for (std::size_t length = std::min<std::size_t>(1, path.size()); length <= path.size(); ++length) {
        names << oneLine(nodeAt(path.first(length)).name);
    }
    const double size = nodeAt(path).size;
    return tr("%1: %2, %3 of the peak")
        .arg(names.join(u" \u203a "), memoryText(size, m_units), percentText(size > 0 ? size / m_tree.root.size : 0));
}

void MemoryIcicle::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), m_colours.background);
    for (const Cell& cell : cells()) {
        const MemoryNode& node = nodeAt(cell.path);
        const QColor kind =
            cell.path.empty() ? m_colours.mutedText
                              : memoryPartColour(m_colours, static_cast<std::size_t>(m_tree.kinds[cell.path.front()]));
        const QRectF face = cell.rect.adjusted(0, 0, -2, cell.rect.height() >= 3 ? -1 : 0);
        painter.fillRect(face, blend(m_colours.background, kind, cell.path.empty() ? 0.2 : 0.5));
        // Parts too thin to draw are still there.
        if (node.parts && cell.rect.right() < width() - 1) {
            painter.fillRect(face.translated(cell.rect.width(), 0), blend(m_colours.background, kind, 0.14));
        }
        if (face.height() >= 13) {
            const QString name = (!cell.path.empty() && cell.path == m_opened ? QStringLiteral("\u2039 ") : QString()) +
                                 oneLine(node.name);
            const QString size = memoryText(node.size, m_units);
            const QFont font = chartFont(11);
            const bool twoLines = face.height() >= 32;
            const QRectF line(face.left() + 6, face.center().y() - (twoLines ? 15 : 7), face.width() - 12, 14);
            drawLabel(painter, line.adjusted(0, 0, twoLines ? 0 : -textWidth(size, font) - 6, 0), name,
                      chartFont(11, QFont::Medium), m_colours.text);
            drawLabel(painter, line.translated(0, twoLines ? 15 : 0), size, font, m_colours.text,
                      twoLines ? Qt::AlignLeft : Qt::AlignRight);
        }
    }
}

bool MemoryIcicle::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto& help = *static_cast<QHelpEvent*>(event);
        const std::optional<Cell> cell = cellAt(help.pos());
        QToolTip::showText(help.globalPos(), cell ? "<p>" + describe(cell->path).toHtmlEscaped() + "</p>" : QString(),
                           this);
        return true;
    }
    return QWidget::event(event);
}

void MemoryIcicle::mousePressEvent(QMouseEvent* event) {
    if (std::optional<Cell> cell = cellAt(event->position())) {
        if (!cell->path.empty() && (cell->path == m_opened || !nodeAt(cell->path).parts)) {
            cell->path.pop_back();
        }
        open(std::move(cell->path));
    }
}

void MemoryIcicle::keyPressEvent(QKeyEvent* event) {
    std::vector<int> path = m_opened;
    const auto& parts = nodeAt(path).parts;
    if (event->key() == Qt::Key_Right && parts && !parts->empty()) {
        path.push_back(static_cast<int>(std::ranges::max_element(*parts, {}, &MemoryNode::size) - parts->begin()));
    } else if (event->key() == Qt::Key_Left && !path.empty()) {
        path.pop_back();
    } else if ((event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) && !path.empty()) {
        const auto siblings = static_cast<int>(nodeAt(std::span(path).first(path.size() - 1)).parts->size());
        path.back() = std::clamp(path.back() + (event->key() == Qt::Key_Up ? -1 : 1), 0, siblings - 1);
    } else {
        return QWidget::keyPressEvent(event);
    }
    open(std::move(path));
}

} // namespace bubblescope::charts
