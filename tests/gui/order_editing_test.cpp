#include "gui/shell/headline.h"
#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QLabel>

namespace bubblescope {

class OrderEditingTest : public QObject {
    Q_OBJECT

    /// Rank 0 runs 0F0 0F1 from 0 to 2, 0B0 from 4 to 6, 0F2 until 7, and so on. The step takes 15.
    static constexpr const char* twoRanks = R"({"parallel": {"pp": 2, "microbatches": 4}, "stages": {"forward": 1}})";

    static std::string rowOf(testing::WindowDriver& driver, int rank) {
        const Timeline& timeline = driver.document().evaluation()->timeline;
        std::string names;
        for (int index = 0; index < std::ssize(timeline.ranks[rank].blocks); ++index) {
            names += blockName(timeline, {rank, index}) + ' ';
        }
        return names;
    }

private slots:
    void aDragShowsItsOutcomeAndEndsAsOneStepOfUndo() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        const QRectF gantt = driver.scene().frame.gantt;
        const QPoint target = driver.at(0, 2.5);
        QTest::mousePress(&driver.canvas(), Qt::LeftButton, {}, driver.at(0, 6.5));
        driver.dragTo(target);
        driver.settle();
        const charts::BlockDrag drag = driver.scene().drag.value();
        VERIFY_CONTAINS(drag.outcome.toStdString(), "Step 15, no change");
        VERIFY_CONTAINS(drag.outcome.toStdString(), "peak memory 3");
        QVERIFY(drag.places.size() >= 4 && driver.scene().frame.gantt == gantt);
        QVERIFY(std::ranges::any_of(driver.child<Headline>().findChildren<QLabel*>(),
                                    [](const QLabel* label) { return label->text() == "3"; }));
        QCOMPARE(driver.document().undoStack().count(), 0);
        QTest::mouseRelease(&driver.canvas(), Qt::LeftButton, {}, target);
        driver.settle();
        QCOMPARE(rowOf(driver, 0), "0F0 0F1 0F2 0B0 0B1 0F3 0B2 0B3 ");
        QCOMPARE(driver.document().undoStack().undoText(), "Move 0F2");
        driver.press(QKeySequence::Undo);
        QCOMPARE(rowOf(driver, 0), "0F0 0F1 0B0 0F2 0B1 0F3 0B2 0B3 ");
    }

    void escapeGivesUpADrag() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        QTest::mousePress(&driver.canvas(), Qt::LeftButton, {}, driver.at(0, 6.5));
        driver.dragTo(driver.at(0, 0.2));
        driver.press(Qt::Key_Escape);
        QTest::mouseRelease(&driver.canvas(), Qt::LeftButton, {}, driver.at(0, 0.2));
        QCOMPARE(driver.document().undoStack().count(), 0);
        QVERIFY(driver.scene().tracks[0].shared() == driver.document().evaluation());
    }

    void aSelectionMovesAsOne() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        driver.click(driver.canvas(), driver.at(0, 6.5));
        QTest::mouseClick(&driver.canvas(), Qt::LeftButton, Qt::ControlModifier, driver.at(0, 9.5));
        driver.press(Qt::ALT | Qt::Key_Left);
        QCOMPARE(rowOf(driver, 0), "0F0 0F1 0F2 0B0 0F3 0B1 0B2 0B3 ");
        QCOMPARE(driver.scene().selectedBlocks(), (std::vector{2, 4}));
    }

    void aSplitIsRepeatedSavedAndExported() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        driver.click(driver.canvas(), driver.at(1, 3));
        driver.press(Qt::Key_X);
        driver.press(Qt::Key_R);
        QCOMPARE(rowOf(driver, 1), "1F0 1I0 1W0 1F1 1I1 1W1 1F2 1I2 1W2 1F3 1I3 1W3 ");
        QCOMPARE(driver.stepTime(), 14.0);
        driver.press(Qt::Key_J);
        driver.answerWithPath(driver.path("order.csv"));
        driver.pick("exportOrder");
        VERIFY_CONTAINS(readTextFile(driver.path("order.csv").toStdString()), "1F0,1B0,1F1,1I1,1W1");
        driver.answerWithPath(driver.path("edited.bubblescope"));
        driver.pick("save");
        driver.pick("closeProject");
        driver.drop({driver.path("edited.bubblescope")});
        QCOMPARE(rowOf(driver, 1), "1F0 1B0 1F1 1I1 1W1 1F2 1I2 1W2 1F3 1I3 1W3 ");
    }

    void aDeadlockIsMadeAndMendedOnTheChart() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        driver.click(driver.canvas(), driver.at(1, 1.5));
        driver.press(Qt::ALT | Qt::Key_Right);
        QVERIFY(driver.document().evaluation()->deadlock);
        QCOMPARE(driver.scene().selected.kind, charts::Target::Kind::Stuck);
        driver.press(Qt::Key_Return);
        QCOMPARE(driver.stepTime(), 15.0);
    }

    void anOrderThatCannotBeEditedSaysWhy() {
        testing::WindowDriver driver;
        driver.start(R"({"parallel": {"pp": 2, "microbatches": 4, "seq_splits": 2}, "stages": {"forward": 1}})");
        driver.click(driver.canvas(), driver.at(0, 0.2));
        driver.press(Qt::ALT | Qt::Key_Right);
        VERIFY_CONTAINS(driver.notices(), "split sequences");
        QCOMPARE(driver.document().undoStack().count(), 0);
    }
};

BUBBLESCOPE_TEST(OrderEditingTest)

} // namespace bubblescope

#include "order_editing_test.moc"
