#include "charts/interaction/timeline_commands.h"

#include "charts/interaction/picking.h"

#include <QActionGroup>

namespace bubblescope::charts {
namespace {

struct CommandText {
    const char* name;
    const char* text;
    const char* tip;
    QList<QKeySequence> keys;
};

class CommandMaker {
public:
    CommandMaker(QMenu& menu, TimelineController& controller) : m_menu(menu), m_controller(controller) {}

    CommandMaker submenu(const char* title) const { return {*m_menu.addMenu(QObject::tr(title)), m_controller}; }
    void separate() const { m_menu.addSeparator(); }

    QAction* add(const CommandText& command, const std::function<void()>& run) const {
        QAction* action = m_menu.addAction(QObject::tr(command.text));
        action->setObjectName(command.name);
        action->setStatusTip(QObject::tr(command.tip));
        action->setToolTip(command.keys.empty()
                               ? action->statusTip()
                               : QStringLiteral("%1 (%2)").arg(action->statusTip(), command.keys.front().toString()));
        action->setShortcuts(command.keys);
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
        m_controller.canvas().addAction(action);
        if (run) {
            QObject::connect(action, &QAction::triggered, &m_controller, run);
        }
        return action;
    }

    void addSwitch(const CommandText& command, bool ViewState::*member) const {
        QAction* action = add(command, [&controller = m_controller, member] {
            controller.changeView([member](ViewState& view) { view.*member = !(view.*member); });
        });
        follow(action, [member](const ViewState& view) { return view.*member; });
    }

    /// One command for each value, in their order.
    template <class Choice>
    void addChoices(const std::vector<CommandText>& commands, Choice ViewState::*member) const {
        auto* group = new QActionGroup(&m_menu);
        for (std::size_t index = 0; index < commands.size(); ++index) {
            const auto choice = static_cast<Choice>(index);
            QAction* action = add(commands[index], [&controller = m_controller, member, choice] {
                controller.changeView([&](ViewState& view) { view.*member = choice; });
            });
            group->addAction(action);
            follow(action, [member, choice](const ViewState& view) { return view.*member == choice; });
        }
    }

private:
    void follow(QAction* action, const std::function<bool(const ViewState&)>& isOn) const {
        const auto update = [action, isOn, &view = m_controller.scene().view] { action->setChecked(isOn(view)); };
        action->setCheckable(true);
        update();
        QObject::connect(&m_controller, &TimelineController::viewChanged, action, update);
    }

    QMenu& m_menu;
    TimelineController& m_controller;
};

void addSelectionCommands(const CommandMaker& maker, TimelineController& controller, TimelineTools& tools) {
    const auto move = [&](Target (*find)(const Scene&, int), int direction) {
        return [&controller, find, direction] { controller.selectAndReveal(find(controller.scene(), direction)); };
    };
    maker.add({"selectPrevious", "Previous Block", "Select the block or gap before", {Qt::Key_Left, Qt::Key_Comma}},
              move(targetAlongRank, -1));
    maker.add({"selectNext", "Next Block", "Select the block or gap after", {Qt::Key_Right, Qt::Key_Period}},
              move(targetAlongRank, 1));
    const auto extend = [&](int direction) {
        return [&controller, direction] {
            const Scene& scene = controller.scene();
            const std::vector<int> blocks = scene.selectedBlocks();
            Target next = scene.selected;
            next.index =
                blocks.empty() ? -1 : direction + (direction < 0 ? std::ranges::min(blocks) : std::ranges::max(blocks));
            if (next.index >= 0 && next.index < std::ssize(scene.tracks[next.track].lanes(next.rank).blocks)) {
                controller.extendSelection(next, true);
            }
        };
    };
    maker.add(
        {"extendBack", "Also the Previous Block", "Add the block before to the selection", {Qt::SHIFT | Qt::Key_Left}},
        extend(-1));
    maker.add({"extendOn", "Also the Next Block", "Add the block after to the selection", {Qt::SHIFT | Qt::Key_Right}},
              extend(1));
    maker.add({"selectAbove", "Rank Above", "Move the selection one rank up", {Qt::Key_Up}},
              move(targetAcrossRanks, -1));
    maker.add({"selectBelow", "Rank Below", "Move the selection one rank down", {Qt::Key_Down}},
              move(targetAcrossRanks, 1));
    maker.add({"selectInput", "Its Input", "Select the block that the selection waits for", {Qt::Key_BracketLeft}},
              move(targetAlongFlow, -1));
    maker.add({"selectConsumer", "Its Consumer", "Select the block that takes the result", {Qt::Key_BracketRight}},
              move(targetAlongFlow, 1));
    maker.add({"measureSelection", "Measure Its Span", "Mark the selection's time on all ranks", {Qt::Key_M}}, [&] {
        const Scene& scene = controller.scene();
        controller.measure(scene.spanOf(scene.selected).value_or(Interval()));
    });
    maker.add({"clearSelection", "Nothing", "Clear the selection", {Qt::Key_Escape}}, [&] {
        tools.order.cancelDrag();
        controller.select({});
        tools.playhead.remove();
    });
}

void addRowCommands(const CommandMaker& maker, TimelineController& controller) {
    const Scene& scene = controller.scene();
    const auto onRank = [&](void (TimelineController::*toggle)(int)) {
        return [&controller, &scene, toggle] {
            const Target& target = scene.selected.kind == Target::Kind::None ? scene.hovered : scene.selected;
            if (target.kind != Target::Kind::None) {
                (controller.*toggle)(target.rank);
            }
        };
    };
    maker.add({"openRank", "Open or Close Lanes", "Show the rank's layers, operators, traffic and memory", {Qt::Key_E}},
              onRank(&TimelineController::toggleLanes));
    maker.add({"closeRanks", "Close All Lanes", "Show each rank as one row", {Qt::SHIFT | Qt::Key_E}},
              [&] { controller.changeView([](ViewState& view) { view.openedRanks.clear(); }); });
    maker.add({"pinRank", "Pin or Unpin Rank", "Keep the selection's rank at the top", {Qt::Key_P}},
              onRank(&TimelineController::togglePin));
    maker.add({"unpinRanks", "Unpin All Ranks", "Put every pinned rank back in its place"},
              [&] { controller.changeView([](ViewState& view) { view.pinnedRanks.clear(); }); });
    maker.add({"pageUp", "Scroll Up", "Scroll the ranks up a page", {Qt::Key_PageUp}},
              [&] { controller.scrollRows(-scene.frame.scrollingRows); });
    maker.add({"pageDown", "Scroll Down", "Scroll the ranks down a page", {Qt::Key_PageDown}},
              [&] { controller.scrollRows(scene.frame.scrollingRows); });
    maker.add({"tallerRows", "Taller Rows", "Make the rows taller", {Qt::SHIFT | Qt::Key_W}},
              [&] { controller.scaleRows(1.4); });
    maker.add({"shorterRows", "Shorter Rows", "Make the rows shorter", {Qt::SHIFT | Qt::Key_S}},
              [&] { controller.scaleRows(1 / 1.4); });
    maker.add({"fitRows", "Fit Rows", "Fit the rows to the space", {Qt::SHIFT | Qt::Key_F}},
              [&] { controller.changeView([](ViewState& view) { view.rowHeight = 0; }); });
}

void addOrderCommands(const CommandMaker& maker, OrderEditor& order) {
    maker.add({"moveEarlier", "Move Earlier", "Move the selected blocks one place earlier", {Qt::ALT | Qt::Key_Left}},
              [&] { order.move(-1); });
    maker.add({"moveLater", "Move Later", "Move the selected blocks one place later", {Qt::ALT | Qt::Key_Right}},
              [&] { order.move(1); });
    maker.add(
        {"splitBackward", "Split into I and W", "Split a backward into its input and weight gradients", {Qt::Key_X}},
        [&] { order.recut(OrderEdit::Kind::Split); });
    maker.add({"joinBackward", "Join I and W", "Join the two gradients into one backward", {Qt::Key_J}},
              [&] { order.recut(OrderEdit::Kind::Join); });
    maker.add({"repeatEdit",
               "Repeat for All Micro-batches",
               "Make the last edit for every micro-batch on that rank",
               {Qt::Key_R}},
              [&] { order.repeatForAll(); });
}

void addHardwareCommands(const CommandMaker& maker, RankEditor& ranks) {
    maker.add({"slowRank", "Slow This Rank…", "See what a slow device would cost"}, [&] { ranks.slowRank(); });
    maker.add({"slowLink", "Slow Its Link…", "See what a slow link to the next rank would cost"},
              [&] { ranks.slowLink(); });
    maker.add({"rankDevice", "Another Device…", "Give this rank another kind of device"},
              [&] { ranks.chooseDevice(); });
    maker.add({"ranksAlike", "Make All Ranks Alike", "Remove slow ranks, slow links and other devices"},
              [&] { ranks.makeAlike(); });
}

void addMarkCommands(const CommandMaker& maker, MarkEditor& marks) {
    maker.add({"addNote", "Note…", "Write a note on the selected block, or reword the selected mark", {Qt::Key_N}},
              [&] { marks.writeNote(); });
    maker.add(
        {"addArrow", "Arrow…", "Draw an arrow from the selected block to the one that you click next", {Qt::Key_T}},
        [&] { marks.beginArrow(); });
    maker.add({"addSpan",
               "Measured Span…",
               "Keep the measured range, or the selection's span, on the chart",
               {Qt::SHIFT | Qt::Key_M}},
              [&] { marks.keepSpan(); });
    maker.add({"removeMark", "Remove Mark", "Remove the selected note, arrow or span", {Qt::Key_Delete}},
              [&] { marks.removeSelected(); });
    maker.add({"editTitle", "Title and Caption…", "Give the chart a title and a caption", {Qt::SHIFT | Qt::Key_T}},
              [&] { marks.editTitle(); });
}

} // namespace

void addZoomCommands(QMenu& menu, TimelineController& controller) {
    const CommandMaker maker(menu, controller);
    maker.add({"zoomIn", "Zoom In", "Zoom in at the pointer", {Qt::Key_W, Qt::Key_Plus, Qt::Key_Equal}},
              [&] { controller.zoom(1.4); });
    maker.add({"zoomOut", "Zoom Out", "Zoom out from the pointer", {Qt::Key_S, Qt::Key_Minus}},
              [&] { controller.zoom(1 / 1.4); });
    maker.add({"zoomToFit", "Fit the Step", "Show the whole step", {Qt::Key_0, Qt::Key_Home}},
              [&] { controller.jumpToRange(controller.scene().extent()); });
    maker.add({"zoomToSelection", "Zoom to Selection", "Zoom to the selected block, gap or range", {Qt::Key_F}},
              [&] { controller.zoomToSelection(); });
    maker.add({"zoomBack", "Previous Zoom", "Go back to the range before the last jump", {Qt::Key_Backspace}},
              [&] { controller.zoomBack(); });
    maker.add({"panLeft", "Pan Left", "Show earlier time", {Qt::Key_A}}, [&] { controller.pan(-0.12); });
    maker.add({"panRight", "Pan Right", "Show later time", {Qt::Key_D}}, [&] { controller.pan(0.12); });
}

void openSelection(TimelineController& controller, TimelineTools& tools) {
    const Scene& scene = controller.scene();
    const Target selected = scene.selected;
    if (selected.kind == Target::Kind::Stuck) {
        tools.order.moveStuckAhead();
    } else if (selected.kind == Target::Kind::Mark) {
        tools.marks.writeNote();
    } else if (selected.kind == Target::Kind::Block && scene.arrowFrom) {
        tools.marks.endArrow(selected);
    } else if (selected.kind == Target::Kind::Block &&
               scene.tracks[selected.track].detail(selected.rank).hasContents()) {
        controller.lookInside(selected);
    } else {
        controller.zoomToSelection();
    }
}

void addTimelineCommands(QMenu& menu, TimelineController& controller, TimelineTools& tools) {
    const CommandMaker maker(menu, controller);
    addZoomCommands(menu, controller);
    maker.addSwitch(
        {"fold", "Fold", "Show a steady state as one period where its blocks would be too narrow", {Qt::Key_Z}},
        &ViewState::folded);
    maker.separate();
    maker.add({"goTo", "Go to Action or Rank…", "Find an action such as 3B7, or a rank", {Qt::Key_Slash, Qt::Key_G}},
              {});
    maker.add({"openBlock",
               "Look Inside",
               "Open the selected block into its layers and operators",
               {Qt::Key_Return, Qt::Key_Enter}},
              [&] { openSelection(controller, tools); });
    maker.add({"play", "Play", "Play or pause the step in view", {Qt::Key_Space}},
              [&] { tools.playhead.playOrPause(); });
    addSelectionCommands(maker.submenu("Select"), controller, tools);
    addRowCommands(maker.submenu("Ranks"), controller);
    addOrderCommands(maker.submenu("Edit the Order"), tools.order);
    addHardwareCommands(maker.submenu("Hardware"), tools.ranks);
    addMarkCommands(maker.submenu("Annotate"), tools.marks);
    maker.separate();
    maker.addSwitch({"criticalPath", "Critical Path", "Show the chain of blocks that sets the step time", {Qt::Key_C}},
                    &ViewState::criticalPath);
    maker.submenu("Colour By")
        .addChoices({{"colourByKind", "Kind", "Colour blocks by kind and chunk", {Qt::Key_1}},
                     {"colourByMicrobatch", "Micro-batch", "Colour blocks by micro-batch", {Qt::Key_2}},
                     {"colourBySlack",
                      "Slack",
                      "Colour blocks by how late they could end without lengthening the step",
                      {Qt::Key_3}}},
                    &ViewState::colouring);
    const CommandMaker bars = maker.submenu("Bubble Bars");
    bars.addChoices({{"bubblesWhen", "When", "Split lost time by when it falls", {Qt::Key_4}},
                     {"bubblesWhy", "Why", "Split lost time by its cause", {Qt::Key_5}}},
                    &ViewState::breakdown);
    bars.separate();
    bars.addChoices({{"bubblesInTime", "Time", "Show lost time as time", {Qt::Key_6}},
                     {"bubblesInPercent", "Per Cent", "Show lost time as a share of the step", {Qt::Key_7}}},
                    &ViewState::percent);
    maker.addSwitch({"showBubbles", "Show Bubble Bars", "Show each rank's lost time beside its row"},
                    &ViewState::showBubbles);
    maker.addSwitch(
        {"showMemory", "Always Show Memory", "Show memory below the timeline even where the rows could use the room"},
        &ViewState::showMemory);
}

} // namespace bubblescope::charts
