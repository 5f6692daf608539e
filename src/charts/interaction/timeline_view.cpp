#include "charts/interaction/timeline_view.h"

#include "charts/interaction/picking.h"
#include "charts/interaction/timeline_commands.h"
#include "charts/interaction/timeline_input.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLineEdit>
#include <QScrollBar>
#include <QTextDocumentFragment>
#include <QToolButton>
#include <QToolTip>

namespace bubblescope {
namespace {

QString controlsStyle(const Palette& colours) {
    return QStringLiteral("#timelineControls { background: %1; }"
                          "QToolButton { color: %2; background: %3; border: 1px solid %3; border-radius: 4px;"
                          "  padding: 2px 5px; }"
                          "QToolButton:hover { color: %4; }"
                          "QToolButton:checked { color: %5; background: %6; border-color: %6; }"
                          "QToolButton:focus, QLineEdit:focus { border-color: %5; }"
                          "QLineEdit { color: %4; background: %3; border: 1px solid %3; border-radius: 4px;"
                          "  padding: 2px 4px; }")
        .arg(colours.background.name(), colours.mutedText.name(), colours.lane.name(), colours.text.name(),
             colours.accent.name(), blend(colours.background, colours.accent, 0.16).name());
}

} // namespace

TimelineView::TimelineView(QWidget* parent)
    : QWidget(parent), m_controller(new charts::TimelineController(this)),
      m_tools(std::make_unique<charts::TimelineTools>(*m_controller)), m_menu(new QMenu(tr("&Timeline"), this)) {
    QWidget& canvas = m_controller->canvas();
    canvas.setObjectName(QStringLiteral("timelineCanvas"));
    canvas.setAccessibleName(tr("Timeline, bubbles and memory by rank"));
    canvas.setFocusPolicy(Qt::StrongFocus);
    canvas.setMinimumSize(320, 160);
    setFocusProxy(&canvas);
    charts::addTimelineCommands(*m_menu, *m_controller, *m_tools);
    new charts::TimelineInput(*m_controller, *m_tools, *m_menu);

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(makeControls(), 0, 0, 1, 2);
    grid->addWidget(&canvas, 1, 0);
    grid->addWidget(m_scrollBar = makeScrollBar(), 1, 1);
    grid->setRowStretch(1, 1);
    grid->setColumnStretch(0, 1);
    canvas.installEventFilter(this);

    connect(m_controller, &charts::TimelineController::viewChanged, this, &TimelineView::updateScrollBar);
    connect(m_controller, &charts::TimelineController::viewChanged, this, &TimelineView::viewChanged);
    connect(m_controller, &charts::TimelineController::selectionChanged, this, &TimelineView::selectionChanged);
    connect(this, &TimelineView::selectionChanged, &canvas, [&canvas](const QString& html) {
        canvas.setAccessibleDescription(QTextDocumentFragment::fromHtml(html).toPlainText());
    });
    setChartPalette(Palette::of(Theme::Light));
}

TimelineView::~TimelineView() = default;

QWidget* TimelineView::makeControls() {
    auto* controls = new QWidget;
    controls->setObjectName(QStringLiteral("timelineControls"));
    controls->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* row = new QHBoxLayout(controls);
    row->setContentsMargins(8, 4, 8, 2);
    row->setSpacing(2);
    const auto addButtons = [&](std::initializer_list<const char*> names) {
        for (const char* name : names) {
            auto* button = new QToolButton;
            button->setObjectName(QStringLiteral("%1Button").arg(name));
            button->setDefaultAction(command(name));
            button->setToolButtonStyle(Qt::ToolButtonTextOnly);
            button->setAccessibleName(command(name)->statusTip());
            button->setFont(chartFont(11));
            row->addWidget(button);
        }
    };
    addButtons({"colourByKind", "colourByMicrobatch", "colourBySlack"});
    row->addSpacing(10);
    addButtons({"criticalPath", "fold", "play"});
    row->addSpacing(10);
    row->addWidget(makeFinder(), 3);
    row->addSpacing(10);
    row->addStretch(1);
    addButtons({"bubblesWhen", "bubblesWhy"});
    row->addSpacing(10);
    addButtons({"bubblesInTime", "bubblesInPercent"});
    return controls;
}

QWidget* TimelineView::makeFinder() {
    auto* finder = new QLineEdit;
    finder->setObjectName(QStringLiteral("timelineFinder"));
    finder->setAccessibleName(command("goTo")->statusTip());
    finder->setToolTip(command("goTo")->toolTip());
    finder->setPlaceholderText(tr("Go to 3B7 or rank 2"));
    finder->setFont(chartFont(11));
    finder->setMaximumWidth(150);
    connect(command("goTo"), &QAction::triggered, finder, [finder] {
        finder->setFocus();
        finder->selectAll();
    });
    connect(finder, &QLineEdit::returnPressed, this, [this, finder] {
        if (goTo(finder->text()) || finder->text().isEmpty()) {
            setFocus();
            return;
        }
        QToolTip::showText(finder->mapToGlobal(finder->rect().bottomLeft()),
                           tr("<p>This step has no %1. Type a stage, F, B, I or W, and a micro-batch, such as 0F1, or "
                              "a rank's number.</p>")
                               .arg(finder->text().toHtmlEscaped()),
                           finder);
    });
    return finder;
}

QScrollBar* TimelineView::makeScrollBar() {
    auto* bar = new QScrollBar(Qt::Vertical);
    bar->setAccessibleName(tr("Ranks"));
    bar->hide();
    connect(bar, &QScrollBar::valueChanged, this,
            [this](int row) { m_controller->scrollRows(row - m_controller->scene().frame.firstRow); });
    return bar;
}

void TimelineView::updateScrollBar() {
    const charts::Frame& frame = m_controller->scene().frame;
    const QSignalBlocker quiet(m_scrollBar);
    m_scrollBar->setRange(0, frame.lastFirstRow);
    m_scrollBar->setPageStep(frame.scrollingRows);
    m_scrollBar->setValue(frame.firstRow);
    m_scrollBar->setVisible(frame.lastFirstRow > 0);
}

bool TimelineView::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Resize) {
        // The canvas lays its rows out after this filter has seen the event.
        QMetaObject::invokeMethod(this, &TimelineView::updateScrollBar, Qt::QueuedConnection);
    }
    return QWidget::eventFilter(watched, event);
}

void TimelineView::setEvaluations(const std::vector<std::shared_ptr<const Evaluation>>& evaluations) {
    m_controller->setTracks(charts::tracksOf(evaluations));
}

void TimelineView::setDimmed(bool dimmed) {
    m_controller->setDimmed(dimmed);
}

void TimelineView::setChartPalette(const Palette& palette) {
    findChild<QWidget*>(QStringLiteral("timelineControls"))->setStyleSheet(controlsStyle(palette));
    m_controller->setPalette(palette);
}

void TimelineView::setChartOnly(bool chartOnly) {
    findChild<QWidget*>(QStringLiteral("timelineControls"))->setVisible(!chartOnly);
    m_controller->setChartOnly(chartOnly);
}

const ViewState& TimelineView::viewState() const {
    return m_controller->scene().view;
}

void TimelineView::setViewState(const ViewState& state) {
    m_controller->changeView([&](ViewState& view) { view = state; });
}

QAction* TimelineView::command(const QString& name) const {
    return m_menu->findChild<QAction*>(name);
}

bool TimelineView::goTo(const QString& name) {
    if (QAction* action = name.startsWith('#') ? command(name.mid(1)) : nullptr) {
        setFocus();
        action->trigger();
        return true;
    }
    const charts::Target target = charts::targetNamed(m_controller->scene(), name);
    if (target.kind == charts::Target::Kind::None) {
        return false;
    }
    m_controller->selectAndReveal(target);
    return true;
}

} // namespace bubblescope
