#pragma once

#include "charts/interaction/timeline_tools.h"
#include "gui/document/document.h"

#include <QMenu>
#include <nlohmann/json.hpp>

class QLabel;
class QPushButton;

namespace bubblescope {

namespace charts {
class MemoryIcicle;
}
class EstimateTable;

/// Every rank's memory over time, one rank's peak opened down to tensors, and what recompute would do about it.
class MemoryPanel : public QWidget {
    Q_OBJECT

public:
    explicit MemoryPanel(Document& document, QWidget* parent = nullptr);

    /// Typed times and traces need not say anything of memory.
    static bool appliesTo(const Document& document);

    void setChartPalette(const Palette& palette);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeChoices();
    void refresh();
    void showChosenRank();

    Document& m_document;
    charts::TimelineController& m_curves; ///< Its parent owns it, as it does the canvas.
    charts::TimelineTools m_tools;
    QMenu m_menu;
    QLabel* m_heading;
    charts::MemoryIcicle* m_icicle;
    QWidget* m_choices = nullptr;
    EstimateTable* m_table;
    QPushButton* m_use;
    std::vector<Json> m_patches;                               ///< By row of the table.
    std::pair<std::shared_ptr<const Evaluation>, int> m_shown; ///< And the rank.
};

} // namespace bubblescope
