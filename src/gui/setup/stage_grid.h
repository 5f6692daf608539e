#pragma once

#include "gui/setup/stage_grid_model.h"

#include <QWidget>

#include <memory>

namespace Ui {
class StageGrid;
}

namespace bubblescope {

/// Edits layers, recompute or stage times by chunk and rank, as a spreadsheet does. A drag moves a layer.
class StageGrid : public QWidget {
    Q_OBJECT
public:
    explicit StageGrid(Document& document, QWidget* parent = nullptr);
    ~StageGrid() override;

    /// Makes the key's first cell current and gives the grid the focus. False when the grid does not hold the key.
    bool reveal(const std::string& key);
    [[nodiscard]] bool holds(const std::string& key) const { return m_model.indexOf(key).isValid(); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void copy();
    void paste();
    void moveLayerBy(int stages);
    void showHint();
    void showMessage(const QString& text, const char* role);

    Document& m_document;
    StageGridModel m_model;
    std::unique_ptr<Ui::StageGrid> m_ui;
    QPersistentModelIndex m_dragged;
};

} // namespace bubblescope
