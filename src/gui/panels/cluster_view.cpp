#include "gui/panels/cluster_view.h"

#include "charts/common/palette.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"

#include <QGuiApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <bit>
#include <cmath>
#include <map>

namespace bubblescope {
namespace {

constexpr int smallestCell = 5;
constexpr int largestCell = 44;
constexpr int viewMargin = 4;

} // namespace

ClusterView::ClusterView(QWidget* parent) : QAbstractScrollArea(parent) {
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // A bar that came and went would change the width that decides whether it is needed.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setAccessibleDescription(tr("Arrow keys choose a rank; plus and minus zoom."));
}

void ClusterView::setMap(std::optional<ClusterMap> map) {
    m_map = std::move(map);
    arrange();
    light(0, {});
}

void ClusterView::light(int rank, std::vector<RankGroup> groups, int only) {
    m_rank = rank;
    m_groups = std::move(groups);
    m_groupOfDevice.assign(m_map ? m_map->devices() : 0, -1);
    m_crossedNodes.assign(m_map ? frames() : 0, false);
    // Groups overlap, and the earlier ones are the tighter, so they are painted last.
    for (int index = static_cast<int>(m_groups.size()) - 1; index >= 0; --index) {
        const RankGroup& group = m_groups[index];
        if (only >= 0 ? index != only : std::ranges::find(group.ranks, rank) == group.ranks.end()) {
            continue;
        }
        const bool crosses = rankGroupOf({}, group.ranks, m_map ? devicesPerFrame() : 1).crossesNodes();
        for (const int member : group.ranks) {
            if (member < std::ssize(m_groupOfDevice)) {
                m_groupOfDevice[member] = index;
                m_crossedNodes[member / devicesPerFrame()] = m_crossedNodes[member / devicesPerFrame()] || crosses;
            }
        }
    }
    reveal();
    viewport()->update();
}

int ClusterView::devicesPerFrame() const {
    return m_map->devicesPerRack() > 0 ? m_map->devicesPerRack() : m_map->devicesPerNode();
}

QColor ClusterView::colourOfGroup(int index) const {
    return Palette::of(themeOf(QGuiApplication::palette()), true).series(index);
}

ClusterView::Grid ClusterView::gridFor(int cell) const {
    constexpr int usualNode = 8;
    const int perNode = std::min(devicesPerFrame(), m_map->devices());
    Grid grid{.cell = cell, .padding = cell > 9 ? 3 : 1};
    const int frame = 4 * grid.padding;
    const int room = viewport()->width() - 2 * viewMargin;
    const int squarish = std::max(usualNode, static_cast<int>(std::sqrt(perNode)) / usualNode * usualNode);
    grid.devicesAcross = std::clamp((room - frame) / cell, 1, std::min(perNode, squarish));
    grid.pitch = {grid.devicesAcross * cell + frame,
                  (perNode + grid.devicesAcross - 1) / grid.devicesAcross * cell + frame};
    // A power of two lines the usual groups up in columns.
    grid.nodesAcross = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(1, room / grid.pitch.width()))));
    grid.height = (frames() + grid.nodesAcross - 1) / grid.nodesAcross * grid.pitch.height() + 2 * viewMargin;
    return grid;
}

void ClusterView::arrange() {
    m_grid = m_map ? gridFor(m_zoomedCell > 0 ? m_zoomedCell : largestCell * 3 / 4) : Grid();
    while (m_zoomedCell == 0 && m_grid.cell > smallestCell && m_grid.height > viewport()->height()) {
        m_grid = gridFor(m_grid.cell - 1);
    }
    verticalScrollBar()->setRange(0, std::max(0, m_grid.height - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(std::max(16, m_grid.cell));
    viewport()->update();
}

QRect ClusterView::nodeRect(int node) const {
    const QPoint corner(viewMargin + node % m_grid.nodesAcross * m_grid.pitch.width(),
                        viewMargin + node / m_grid.nodesAcross * m_grid.pitch.height() - verticalScrollBar()->value());
    return {corner, m_grid.pitch.shrunkBy(QMargins() + m_grid.padding)};
}

QRect ClusterView::deviceRect(int rank) const {
    const int slot = rank % devicesPerFrame();
    const QPoint within(slot % m_grid.devicesAcross, slot / m_grid.devicesAcross);
    return {nodeRect(rank / devicesPerFrame()).topLeft() + QPoint(m_grid.padding, m_grid.padding) +
                within * m_grid.cell,
            QSize(m_grid.cell, m_grid.cell)};
}

std::optional<int> ClusterView::rankAt(QPoint point) const {
    if (!m_map) {
        return std::nullopt;
    }
    const QPoint inGrid = point - deviceRect(0).topLeft();
    const std::int64_t node =
        inGrid.y() / m_grid.pitch.height() * m_grid.nodesAcross + inGrid.x() / m_grid.pitch.width();
    const std::int64_t rank = node * devicesPerFrame() +
                              inGrid.y() % m_grid.pitch.height() / m_grid.cell * m_grid.devicesAcross +
                              inGrid.x() % m_grid.pitch.width() / m_grid.cell;
    const bool hit = rank >= 0 && rank < m_map->devices() && deviceRect(static_cast<int>(rank)).contains(point);
    return hit ? std::optional(static_cast<int>(rank)) : std::nullopt;
}

void ClusterView::paintNode(QPainter& painter, int node) const {
    const QColor base = palette().color(QPalette::Base);
    const QColor ink = palette().color(QPalette::Text);
    painter.setPen(blend(base, ink, m_crossedNodes[node] ? 0.65 : 0.15));
    painter.drawRect(nodeRect(node).adjusted(0, 0, -1, -1));
    const int first = node * devicesPerFrame();
    const int hiddenRows = std::max(0, -deviceRect(first).top() / m_grid.cell);
    const int last = std::min(m_map->devices(), first + devicesPerFrame());
    const bool labelled =
        m_grid.cell >= painter.fontMetrics().horizontalAdvance(QString::number(m_map->devices() - 1)) + 3 &&
        m_grid.cell >= painter.fontMetrics().height();
    for (int rank = first + hiddenRows * m_grid.devicesAcross; rank < last; ++rank) {
        const QRect cell = deviceRect(rank).adjusted(0, 0, -1, -1);
        if (cell.top() > viewport()->height()) {
            break;
        }
        const int group = m_groupOfDevice[rank];
        const QColor fill =
            group >= 0 ? m_colours[group] : blend(base, ink, m_map->pipelineRankOf(rank) % 2 == 0 ? 0.07 : 0.16);
        painter.fillRect(cell, rank == m_rank ? ink : fill);
        if (labelled) {
            painter.setPen(qGray((rank == m_rank ? ink : fill).rgb()) < 140 ? Qt::white : Qt::black);
            painter.drawText(cell, Qt::AlignCenter, QString::number(rank));
        }
    }
}

void ClusterView::paintEvent(QPaintEvent* /*event*/) {
    if (!m_map) {
        return;
    }
    m_colours.clear();
    for (int index = 0; index < std::ssize(m_groups); ++index) {
        m_colours.push_back(colourOfGroup(index));
    }
    QPainter painter(viewport());
    painter.setFont(chartFont(10));
    const int firstRow = std::max(0, verticalScrollBar()->value() - viewMargin) / m_grid.pitch.height();
    for (int node = firstRow * m_grid.nodesAcross; node < frames() && nodeRect(node).top() < viewport()->height();
         ++node) {
        paintNode(painter, node);
    }
    painter.setPen(QPen(palette().color(hasFocus() ? QPalette::Link : QPalette::Text), 2));
    painter.drawRect(deviceRect(m_rank).adjusted(-1, -1, 0, 0));
}

void ClusterView::reveal() {
    if (m_map && !viewport()->rect().contains(deviceRect(m_rank))) {
        verticalScrollBar()->setValue(verticalScrollBar()->value() + deviceRect(m_rank).center().y() -
                                      viewport()->height() / 2);
    }
}

void ClusterView::zoom(int steps) {
    m_zoomedCell = std::clamp(m_grid.cell + steps * std::max(1, m_grid.cell / 4), smallestCell, largestCell);
    arrange();
    reveal();
}

void ClusterView::resizeEvent(QResizeEvent* /*event*/) {
    arrange();
    reveal();
}

void ClusterView::mousePressEvent(QMouseEvent* event) {
    if (const auto rank = rankAt(event->pos())) {
        emit rankChosen(*rank);
    }
}

void ClusterView::keyPressEvent(QKeyEvent* event) {
    const int row = m_map ? m_grid.nodesAcross * devicesPerFrame() : 0;
    const std::map<int, int> moves{{Qt::Key_Left, -1}, {Qt::Key_Right, 1}, {Qt::Key_Up, -row}, {Qt::Key_Down, row}};
    if (const auto move = moves.find(event->key()); move != moves.end()) {
        if (const int rank = m_rank + move->second; m_map && rank >= 0 && rank < m_map->devices()) {
            emit rankChosen(rank);
        }
    } else if (event->key() == Qt::Key_Plus || event->key() == Qt::Key_Equal || event->key() == Qt::Key_Minus) {
        zoom(event->key() == Qt::Key_Minus ? -1 : 1);
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

void ClusterView::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier) && event->angleDelta().y() != 0) {
        zoom(event->angleDelta().y() > 0 ? 1 : -1);
    } else {
        QAbstractScrollArea::wheelEvent(event);
    }
}

QString ClusterView::describe(int rank) const {
    QString text = tr("Rank %1, on node %2, pipeline rank %3.")
                       .arg(rank)
                       .arg(m_map->nodeOf(rank))
                       .arg(m_map->pipelineRankOf(rank));
    if (m_map->devicesPerRack() > 0) {
        text += ' ' + tr("In rack %1.").arg(rank / m_map->devicesPerRack());
    }
    for (const RankGroup& group : m_groups) {
        if (const auto member = std::ranges::find(group.ranks, rank); member != group.ranks.end()) {
            text +=
                ' ' + tr("Rank %1 of %2.").arg(member - group.ranks.begin()).arg(QString::fromStdString(group.name));
        }
    }
    return text;
}

bool ClusterView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QAbstractScrollArea::viewportEvent(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto rank = rankAt(help->pos());
    QToolTip::showText(
        help->globalPos(),
        asToolTip(rank ? describe(*rank)
                       : tr("A strong frame marks the nodes or racks that a lit group crosses between. Unlit devices "
                            "change shade with their pipeline rank. Ctrl and the wheel zoom.")),
        this);
    return true;
}

} // namespace bubblescope
