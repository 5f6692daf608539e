#pragma once

#include "charts/common/palette.h"
#include "evaluate/memory_tree.h"

#include <QWidget>

namespace bubblescope::charts {

/// A rank's memory at its peak as columns from left to right, each of which splits the one before it.
class MemoryIcicle : public QWidget {
    Q_OBJECT

public:
    /// A node as it is laid out.
    struct Cell {
        std::vector<int> path; ///< From the root, the place among each node's parts.
        QRectF rect;
    };

    explicit MemoryIcicle(QWidget* parent = nullptr);

    void setTree(MemoryTree tree, Units units);
    void setChartPalette(const Palette& palette);

    /// Those that are at least a pixel high.
    [[nodiscard]] std::vector<Cell> cells() const;
    [[nodiscard]] const MemoryNode& nodeAt(std::span<const int> path) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void addCells(std::vector<Cell>& cells, Cell cell) const;
    [[nodiscard]] std::optional<Cell> cellAt(QPointF position) const;
    [[nodiscard]] QString describe(std::span<const int> path) const;
    void open(std::vector<int> path);

    MemoryTree m_tree;
    Units m_units = Units::Physical;
    Palette m_colours = Palette::of(Theme::Light);
    std::vector<int> m_opened; ///< The path of the node that has the whole height.
};

} // namespace bubblescope::charts
