#pragma once

#include "charts/interaction/timeline_controller.h"
#include "schedule/order_edits.h"

namespace bubblescope::charts {

/// Changes the order of the scene's subject. It shows the outcome at once, and tells whoever owns the scenario.
class OrderEditor : public QObject {
    Q_OBJECT

public:
    explicit OrderEditor(TimelineController& controller);

    /// Whether the pointer can take hold of this block.
    [[nodiscard]] bool canDrag(const Target& target) const;
    /// Takes the selection if the block is part of it, else that block alone.
    void beginDrag(const Target& block);
    /// The time is that of the timeline as it was when the drag began.
    void dragTo(double time);
    void drop();
    void cancelDrag();

    /// Each of these acts on the selection.
    void move(int offset);
    void recut(OrderEdit::Kind kind);
    /// Puts the selected action of a deadlock's cycle where it can run.
    void moveStuckAhead();

    /// Does the last edit again, for every micro-batch.
    void repeatForAll();

signals:
    void edited(const bubblescope::Order& order, const QString& undoText);
    /// What a drag would give if it ended now; null once it has ended.
    void previewed(const std::shared_ptr<const bubblescope::Evaluation>& evaluation);
    void refused(const QString& reason);

private:
    struct Drag {
        std::shared_ptr<const Evaluation> base;
        Order order;
        OrderEdit move;
        std::vector<Action> actions; ///< Of the blocks that are held, as the timeline names them.
        int firstOfRun = 0;          ///< An order may run several times in a step. These count the rank's blocks.
        int runLength = 0;
        int grabbed = 0; ///< Within the run.
        std::optional<std::pair<int, int>> validOffsets;
    };
    struct LastEdit {
        Order before;
        OrderEdit edit;
    };

    /// Calls `work` with the subject's order, if that can be edited. A refusal is passed on to refused().
    void withOrder(const std::function<void(Order)>& work);
    [[nodiscard]] OrderEdit editOfSelection(const Order& order, OrderEdit::Kind kind) const;
    void apply(Order before, const OrderEdit& edit);
    void showDrag(const Drag& drag, const Frame& frame);

    TimelineController& m_controller;
    const Scene& m_scene;
    std::optional<Drag> m_drag;
    std::optional<LastEdit> m_last;
};

} // namespace bubblescope::charts
