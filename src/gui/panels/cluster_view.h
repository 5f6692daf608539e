#pragma once

#include "cluster/cluster_map.h"

#include <QAbstractScrollArea>

namespace bubblescope {

/// Nodes with their devices. Only what is in view is visited, so any size draws alike.
class ClusterView : public QAbstractScrollArea {
    Q_OBJECT
public:
    explicit ClusterView(QWidget* parent = nullptr);

    void setMap(std::optional<ClusterMap> map);
    /// Lights up the groups, or only the one at `only`, and scrolls to the rank.
    void light(int rank, std::vector<RankGroup> groups, int only = -1);

    [[nodiscard]] QColor colourOfGroup(int index) const;
    /// In the viewport.
    [[nodiscard]] QRect deviceRect(int rank) const;

signals:
    void rankChosen(int rank);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    struct Grid {
        int cell = 0;
        int devicesAcross = 1; ///< In a node.
        int padding = 0;       ///< Between a node's frame and its devices.
        QSize pitch;           ///< From one node to the next.
        int nodesAcross = 1;
        int height = 0;
    };

    /// A frame is drawn around each rack, or else each node.
    [[nodiscard]] int devicesPerFrame() const;
    [[nodiscard]] int frames() const { return (m_map->devices() - 1) / devicesPerFrame() + 1; }
    [[nodiscard]] Grid gridFor(int cell) const;
    [[nodiscard]] QRect nodeRect(int node) const;
    [[nodiscard]] std::optional<int> rankAt(QPoint point) const;
    [[nodiscard]] QString describe(int rank) const;
    void paintNode(QPainter& painter, int node) const;
    void arrange();
    void zoom(int steps);
    void reveal();

    std::optional<ClusterMap> m_map;
    int m_rank = 0;
    std::vector<RankGroup> m_groups;
    std::vector<int> m_groupOfDevice; ///< The lit group's index, or -1.
    std::vector<bool> m_crossedNodes; ///< Holds a part of a lit group that crosses nodes.
    std::vector<QColor> m_colours;
    int m_zoomedCell = 0; ///< 0 fits the view.
    Grid m_grid;
};

} // namespace bubblescope
