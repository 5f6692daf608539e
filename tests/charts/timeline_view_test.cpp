#include "charts/common/captions.h"
#include "charts/timeline/bubble_bars.h"
#include "charts/timeline/gantt_chart.h"
#include "charts/timeline_fixture.h"

#include <QLineEdit>
#include <QMenu>
#include <QRandomGenerator>
#include <QScrollBar>
#include <QToolTip>

namespace bubblescope {

using charts::Target;
using testing::fromGallery;

class TimelineViewTest : public QObject, TimelineFixture {
    Q_OBJECT

private slots:
    void init() { open(); }
    void cleanup() { m_view.reset(); }

    void theWheelZoomsAtThePointer() {
        const QPoint pointer = at(1, 12);
        const double time = scene().frame.time.value(pointer.x());
        turnWheel(pointer, 3, Qt::ControlModifier);
        QVERIFY(range().length() < 20);
        VERIFY_NEAR(scene().frame.time.value(pointer.x()), time, 1e-9);
        turnWheel(pointer, -20);
        QCOMPARE(range(), (Interval{0, 33}));
        QVERIFY(!m_view->viewState().range);
    }

    void keysZoomPanAndFit() {
        press(Qt::Key_W);
        press(Qt::Key_W);
        const Interval zoomed = range();
        QVERIFY(zoomed.length() < 20);
        press(Qt::Key_D);
        QVERIFY(range().start > zoomed.start);
        press(Qt::Key_A);
        VERIFY_NEAR(range().start, zoomed.start, 1e-9);
        press(Qt::Key_S);
        QVERIFY(range().length() > zoomed.length());
        const Interval before = range();
        press(Qt::Key_0);
        QCOMPARE(range(), (Interval{0, 33}));
        press(Qt::Key_Backspace);
        QCOMPARE(range(), before);
        for (int step = 0; step < 100; ++step) {
            press(Qt::Key_W);
        }
        look("deepest");
        VERIFY_NEAR(range().length(), 33 * charts::Scene::deepestZoom, 1e-12);
    }

    void dragsMeasureZoomAndPan() {
        drag(at(0, 6), at(2, 18), Qt::LeftButton);
        look("measure");
        VERIFY_NEAR(scene().measure->length(), 12, 0.1);
        QVERIFY(m_selection.contains("Range"));
        press(Qt::Key_Escape);
        QVERIFY(!scene().measure && m_selection.isEmpty());
        drag(at(0, 20), at(0, 10), Qt::MiddleButton);
        VERIFY_NEAR(range().start, 10, 0.1);
        VERIFY_NEAR(range().end, 20, 0.1);
        drag(at(0, 15), at(0, 12), Qt::LeftButton, Qt::ShiftModifier);
        VERIFY_NEAR(range().start, 13, 0.1);
        drag(at(0, 15), at(0, 20), Qt::RightButton);
        VERIFY_NEAR(range().start, 8, 0.1);
        QVERIFY(!m_view->commandMenu()->isVisible());
    }

    void theContextMenuActsOnWhatWasClicked() {
        QMenu* menu = m_view->commandMenu();
        QTest::mouseClick(canvas(), Qt::RightButton, {}, at(1, 1.5));
        QVERIFY(menu->isVisible());
        QCOMPARE(selectedName(), "1F0");
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(m_view->command("zoomToSelection")).center());
        QVERIFY(!menu->isVisible());
        QCOMPARE(range(), (Interval{0, 5}));
        QContextMenuEvent byKey(QContextMenuEvent::Keyboard, {5, 5}, canvas()->mapToGlobal(QPoint(5, 5)));
        QApplication::sendEvent(canvas(), &byKey);
        QVERIFY(menu->isVisible());
    }

    void theOverviewChoosesAndMovesTheRange() {
        const QRectF strip = scene().frame.overview;
        const auto along = [&](double share) {
            return QPointF(strip.left() + strip.width() * share, strip.center().y()).toPoint();
        };
        drag(along(0.1), along(0.3), Qt::LeftButton);
        VERIFY_NEAR(range().start, 3.3, 0.1);
        drag(along(0.2), along(0.6), Qt::LeftButton);
        VERIFY_NEAR(range().start, 16.5, 0.1);
        VERIFY_NEAR(range().length(), 6.6, 0.1);
        click(along(0.2));
        VERIFY_NEAR(range().start, 3.3, 0.1);
    }

    void hoveringLightsUpTheMicrobatch() {
        moveTo(at(0, 1.5));
        QCOMPARE(colourAt(at(1, 2.5)), scene().palette.forward);
        QVERIFY(colourAt(at(1, 1.5)) != scene().palette.forward);
        QHelpEvent help(QEvent::ToolTip, at(0, 1.5), canvas()->mapToGlobal(at(0, 1.5)));
        QApplication::sendEvent(canvas(), &help);
        QVERIFY(QToolTip::text().contains("Forward of micro-batch 1 on stage 0"));
        QToolTip::hideText();
    }

    void keysWalkFromASelectedBlock() {
        click(at(1, 1.5));
        QCOMPARE(selectedName(), "1F0");
        QVERIFY(m_selection.contains("href=\"0F0\""));
        press(Qt::Key_BracketRight);
        QCOMPARE(selectedName(), "2F0");
        press(Qt::Key_Period);
        QCOMPARE(selectedName(), "2F1");
        press(Qt::Key_BracketLeft);
        QCOMPARE(selectedName(), "1F1");
        press(Qt::Key_Up);
        QCOMPARE(selectedName(), "0F2");
        press(Qt::Key_F);
        QCOMPARE(range(), (Interval{0, 5}));
        press(Qt::Key_M);
        QCOMPARE(*scene().measure, (Interval{2, 3}));
    }

    void aGapSaysWhatItWaitedForAndJumpsThere() {
        m_view->setViewState({.range = Interval{4, 7}});
        click(at(0, 5));
        QCOMPARE(scene().selected.kind, Target::Kind::Gap);
        VERIFY_CONTAINS(m_selection.toStdString(), "href=\"1B0\"");
        QVERIFY(range().start <= 8 && range().end >= 10);
        press(Qt::Key_0);
        look("gap");
    }

    void goesToAnActionByName() {
        show("sixty_four_ranks");
        m_view->setViewState({.rowHeight = 24});
        press(Qt::Key_Slash);
        auto* finder = m_view->findChild<QLineEdit*>();
        QVERIFY(finder->hasFocus());
        QTest::keyClicks(finder, "50b107");
        QTest::keyClick(finder, Qt::Key_Return);
        QCOMPARE(selectedName(), "50B107");
        QVERIFY(canvas()->hasFocus());
        QVERIFY(scene().frame.rowOf(0, 50) != nullptr);
        QVERIFY(scene().frame.time.shows(*scene().spanOf(scene().selected)));
        look("go_to");
        for (const char* name : {"500B1", "0F256", "rank 64", "0F0.1", "nonsense", ""}) {
            QVERIFY2(!m_view->goTo(name), name);
        }
    }

    void ranksScrollAndPin() {
        show("most_ranks");
        QVERIFY(m_view->findChild<QScrollBar*>()->isVisible());
        QTest::mouseDClick(canvas(), Qt::LeftButton, {},
                           rankLabelRect(scene(), *scene().frame.rowOf(0, 2)).center().toPoint());
        turnWheel(at(0, 100), -10);
        QVERIFY(scene().frame.rowOf(0, 0) == nullptr);
        QCOMPARE(scene().frame.rows.front().rank, 2);
        m_view->findChild<QScrollBar*>()->triggerAction(QAbstractSlider::SliderToMaximum);
        QCOMPARE(scene().frame.rows.back().rank, 4095);
        look("pinned");
        QVERIFY(m_view->goTo("rank 2"));
        press(Qt::Key_P);
        QVERIFY(m_view->viewState().pinnedRanks.empty());
    }

    void colouringsAndTheCriticalPath() {
        press(Qt::Key_2);
        QCOMPARE(colourAt(at(0, 2.5)), scene().palette.microbatch(2));
        look("by_microbatch");
        clickButton("colourBySlack");
        QCOMPARE(colourAt(at(0, 0.5)), scene().palette.slack(0));
        QVERIFY(colourAt(at(0, 3.5)) != scene().palette.slack(0));
        look("by_slack");
        press(Qt::Key_1);
        press(Qt::Key_C);
        QVERIFY(m_view->command("criticalPath")->isChecked());
        QCOMPARE(colourAt(at(0, 0.5)), scene().palette.forward);
        QVERIFY(colourAt(at(0, 3.5)) != scene().palette.forward);
        look("critical_path");
    }

    void aSegmentMarksItsTime() {
        show("blocking");
        clickButton("bubblesWhen");
        clickButton("bubblesInTime");
        for (int rank = 0; rank < 4; ++rank) {
            for (const charts::BarSegment& segment : barSegments(scene(), *scene().frame.rowOf(0, rank))) {
                click(segment.rect.center().toPoint());
                const double amount = amountOf(segment.loss, scene().tracks[0].analysis().ranks[rank]);
                VERIFY_NEAR(scene().marked.within(scene().extent()), amount, 1e-9);
                VERIFY_NEAR(segment.rect.width(), amount * scene().frame.loss.pixelsPerUnit(), 1);
            }
        }
        look("segment");
    }

    void negativeImbalanceLiesLeftOfZero() {
        m_view->setEvaluations({fromGallery("even", {{"stages", {{"forward", {1, 1, 1, 2}}}}})});
        look("negative");
        const auto segments = barSegments(scene(), *scene().frame.rowOf(0, 3));
        const auto imbalance = std::ranges::find(segments, charts::Loss::Imbalance, &charts::BarSegment::loss);
        QVERIFY(scene().tracks[0].analysis().ranks[3].lost.imbalance < 0);
        VERIFY_NEAR(imbalance->rect.right(), scene().frame.loss.pixel(0), 1);
        QVERIFY(imbalance->rect.left() >= scene().frame.bars.left());
    }

    void aDeadlockMarksItsCycle() {
        show("deadlock");
        const auto& cycle = scene().tracks[0].simulation().deadlock->cycle;
        for (int index = 0; index < std::ssize(cycle); ++index) {
            click(stuckRect(scene(), 0, index).center().toPoint());
            VERIFY_CONTAINS(m_selection.toStdString(), "<b>" + cycle[index].name);
        }
        look("deadlock");
    }

    void theSelectionOutlivesAnEdit() {
        QVERIFY(m_view->goTo("3B7"));
        show("uneven");
        QCOMPARE(selectedName(), "3B7");
        look("selected");
        show("one_rank");
        QVERIFY(m_selection.isEmpty());
    }

    void stackedScenariosShareTheTimeAxis() {
        m_view->setChartPalette(Palette::of(Theme::Dark));
        m_view->setEvaluations({fromGallery("even"), fromGallery("uneven"), fromGallery("zero_bubble")});
        look("stacked");
        QCOMPARE(range().end, scene().tracks[1].timeline().stepTime);
        click(QPointF(scene().frame.time.pixel(1), scene().frame.rowOf(1, 0)->compute.center().y()).toPoint());
        VERIFY_CONTAINS(m_selection.toStdString(), "70B &lt;b&gt;&amp;");
    }

    void aMeasuredStepStandsAboveItsReplay() {
        Evaluation replay = *fromGallery("even");
        Simulation slower = *fromGallery("even", {{"p2p", {{"time", 0.5}}}});
        slower.analysis = analyseMeasured(slower.timeline, replay.analysis);
        replay.measured = slower;
        m_view->setEvaluations({std::make_shared<const Evaluation>(replay)});
        QVERIFY(scene().frame.rowOf(0, 3)->bounds.bottom() < scene().frame.rowOf(1, 0)->bounds.top());
        click(barSegments(scene(), *scene().frame.rowOf(0, 0)).back().rect.center().toPoint());
        QVERIFY(m_selection.contains("Unexplained") && m_selection.contains("Measured: Even"));
    }

    void theCommunicationLaneIsExplained() {
        show("model");
        const RankLanes& lanes = scene().tracks[0].lanes(0);
        const auto clickOn = [&](const Interval& span, QRectF charts::GanttRow::*lane) {
            m_view->setViewState({.range = Interval{span.start - span.length(), span.end + span.length()}});
            const double y = (scene().frame.rowOf(0, 0)->*lane).center().y();
            click(QPointF(scene().frame.time.pixel((span.start + span.end) / 2), y).toPoint());
            return m_selection.toStdString();
        };
        VERIFY_CONTAINS(clickOn(lanes.transfers.front(), &charts::GanttRow::traffic), "0SEND_F0");
        VERIFY_CONTAINS(clickOn(lanes.spansOf(LaneKind::Reduction)[0], &charts::GanttRow::traffic),
                        "Gradient bucket 1 of");
        VERIFY_CONTAINS(clickOn(lanes.spansOf(LaneKind::ExposedReduction)[0], &charts::GanttRow::compute),
                        "Exposed gradient reduction");
        VERIFY_CONTAINS(clickOn(lanes.spansOf(LaneKind::Optimizer)[0], &charts::GanttRow::compute), "Optimiser step");
        m_view->setViewState({});
        m_view->setChartPalette(Palette::of(Theme::Dark));
        press(Qt::Key_Escape);
        look("dark");
        m_view->setChartPalette(Palette::of(Theme::Light, true));
        look("colour_blind");
    }

    void aStaleChartIsDimmed() {
        m_view->setDimmed(true);
        QVERIFY(colourAt(at(0, 0.5)).lightness() > scene().palette.forward.lightness());
        m_view->setDimmed(false);
        QCOMPARE(colourAt(at(0, 0.5)), scene().palette.forward);
    }

    void theViewIsSavedAndRestored() {
        const ViewState state{
            Interval{2, 9}, Colouring::Slack, Breakdown::When, false, true, true, false, false, 20, 1, {3}, {1}, false};
        m_view->setViewState(readViewState(Json::parse(writeViewState(state).dump())));
        QVERIFY(m_view->viewState() == state);
        QVERIFY(m_view->command("colourBySlack")->isChecked());
        QVERIFY(readViewState({{"range", {5, 1}}, {"colouring", 3}, {"pinned_ranks", "x"}}) == ViewState());
        QVERIFY(readViewState(Json::array({1})) == ViewState());
    }

    void anyInputLeavesASelectionThatExists() {
        const QList<QAction*> commands = canvas()->actions();
        QRandomGenerator random(3);
        m_view->resize(700, 380);
        for (const auto& item : testing::gallery().items()) {
            show(item.key());
            for (int step = 0; step < 30; ++step) {
                click({random.bounded(1, canvas()->width()), random.bounded(1, canvas()->height())});
                commands[random.bounded(static_cast<int>(commands.size()))]->trigger();
                QVERIFY(scene().selected.rank < scene().tracks[0].ranks());
                QVERIFY(range().start >= 0 && range().length() > 0);
                if (step % 10 == 0) {
                    canvas()->repaint();
                }
            }
        }
        m_view->setEvaluations({});
        for (QAction* command : commands) {
            command->trigger();
            click({200, 100});
        }
        QCOMPARE(colourAt({200, 100}), scene().palette.background);
    }
};

BUBBLESCOPE_TEST(TimelineViewTest)

} // namespace bubblescope

#include "timeline_view_test.moc"
