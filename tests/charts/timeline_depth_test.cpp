#include "charts/common/captions.h"
#include "charts/interaction/timeline_tools.h"
#include "charts/timeline/folds.h"
#include "charts/timeline_fixture.h"

namespace bubblescope {

class TimelineDepthTest : public QObject, TimelineFixture {
    Q_OBJECT

    void showLongStep() const {
        m_view->setEvaluations({testing::fromGallery("even", {{"parallel", {{"microbatches", 256}}}})});
    }

private slots:
    void init() { open(); }
    void cleanup() { m_view.reset(); }

    void aLongStepIsFoldedUntilItsBreakIsClicked() {
        QVERIFY(scene().frame.time.hidden.empty());
        showLongStep();
        look("folded");
        QCOMPARE(scene().frame.time.hidden.size(), 1U);
        QVERIFY(scene().frame.time.pixelsPerUnit() > 20);
        click(at(0, scene().extent().end - 1));
        QCOMPARE(selectedName(), "0B255");
        click(breakRect(scene(), 0).center().toPoint());
        QVERIFY(scene().frame.time.hidden.empty() && !m_view->command("fold")->isChecked());
        look("unfolded");
        press(Qt::Key_Z);
        QCOMPARE(scene().frame.time.hidden.size(), 1U);
    }

    void zoomingAFoldedStepKeepsThePointersTime() {
        showLongStep();
        const QPoint pointer = at(1, scene().extent().end - 4);
        const double time = scene().frame.time.value(pointer.x());
        const double scale = scene().frame.time.pixelsPerUnit();
        turnWheel(pointer, 1, Qt::ControlModifier);
        VERIFY_NEAR(scene().frame.time.pixelsPerUnit(), 1.3 * scale, 0.01 * scale);
        VERIFY_NEAR(scene().frame.time.value(pointer.x()), time, 0.05);
        turnWheel(pointer, -5, Qt::ControlModifier);
        QVERIFY(!m_view->viewState().range);
    }

    void goingToAHiddenBlockShowsIt() {
        showLongStep();
        QVERIFY(m_view->goTo("2F128"));
        QVERIFY(scene().frame.time.hidden.empty() && range().length() < 60);
        QVERIFY(scene().frame.time.shows(scene().spanOf(scene().selected).value()));
    }

    void aRankOpensIntoLanesAndABlockIntoOperators() {
        show("model");
        click(disclosureRect(scene(), *scene().frame.rowOf(0, 1)).center().toPoint());
        QVERIFY(scene().frame.rowOf(0, 1)->details.size() >= 5);
        QCOMPARE(scene().frame.rowOf(0, 1)->details.back().kind, charts::DetailLane::Kind::Memory);
        look("lanes");
        QVERIFY(m_view->goTo("0F1"));
        press(Qt::Key_Return);
        look("inside");
        const std::vector<charts::DetailLane> lanes = scene().frame.rowOf(0, 0)->details;
        click(lanes[0].rect.center().toPoint());
        QCOMPARE(scene().selected.kind, charts::Target::Kind::Layer);
        click(lanes[1].rect.center().toPoint());
        QCOMPARE(scene().selected.kind, charts::Target::Kind::Operator);
        VERIFY_CONTAINS(m_selection.toStdString(), "href=\"0F1\"");
    }

    void thePlayheadTellsWhatEachRankDoesAndHolds() {
        const auto onAxis = [&](double time) {
            return QPointF(scene().frame.time.pixel(time), scene().frame.gantt.bottom() + 12).toPoint();
        };
        drag(onAxis(1), onAxis(4.5), Qt::LeftButton);
        look("playhead");
        VERIFY_NEAR(scene().playhead.value(), 4.5, 0.05);
        VERIFY_CONTAINS(m_selection.toStdString(), "<td>0</td><td>idle</td><td align='right'>4</td>");
        VERIFY_CONTAINS(m_selection.toStdString(), "<td>3</td><td>3B0</td><td align='right'>1</td>");
        press(Qt::Key_Space);
        QTRY_VERIFY(scene().playhead.value() > 4.6);
        press(Qt::Key_Escape);
        QVERIFY(!scene().playhead && !m_view->tools().playhead.isPlaying());
    }
};

BUBBLESCOPE_TEST(TimelineDepthTest)

} // namespace bubblescope

#include "timeline_depth_test.moc"
