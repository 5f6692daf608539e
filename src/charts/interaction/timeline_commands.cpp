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

void addZoomCommands(const CommandMaker& maker, TimelineController& controller) {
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

void addSelectionCommands(const CommandMaker& maker, TimelineController& controller) {
    const auto move = [&](Target (*find)(const Scene&, int), int direction) {
        return [&controller, find, direction] { controller.selectAndReveal(find(controller.scene(), direction)); };
    };
    maker.add({"selectPrevious", "Previous Block", "Select the block or gap before", {Qt::Key_Left, Qt::Key_Comma}},
              move(targetAlongRank, -1));
    maker.add({"selectNext", "Next Block", "Select the block or gap after", {Qt::Key_Right, Qt::Key_Period}},
              move(targetAlongRank, 1));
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
    maker.add({"clearSelection", "Nothing", "Clear the selection", {Qt::Key_Escape}}, [&] { controller.select({}); });
}

void addRowCommands(const CommandMaker& maker, TimelineController& controller) {
    const Scene& scene = controller.scene();
    maker.add({"pinRank", "Pin or Unpin Rank", "Keep the selection's rank at the top", {Qt::Key_P}}, [&] {
        const Target& target = scene.selected.kind == Target::Kind::None ? scene.hovered : scene.selected;
        if (target.kind != Target::Kind::None) {
            controller.togglePin(target.rank);
        }
    });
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

} // namespace

void addTimelineCommands(QMenu& menu, TimelineController& controller) {
    const CommandMaker maker(menu, controller);
    addZoomCommands(maker, controller);
    maker.separate();
    maker.add({"goTo", "Go to Action or Rank…", "Find an action such as 3B7, or a rank", {Qt::Key_Slash, Qt::Key_G}},
              {});
    addSelectionCommands(maker.submenu("Select"), controller);
    addRowCommands(maker.submenu("Ranks"), controller);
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
    maker.addSwitch({"showMemory", "Show Memory", "Show memory below the timeline"}, &ViewState::showMemory);
}

} // namespace bubblescope::charts
