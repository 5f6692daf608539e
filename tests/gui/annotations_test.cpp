#include "charts/export/pictures.h"
#include "charts/timeline/marks.h"
#include "gui/shell/chart_area.h"
#include "gui/window_driver.h"

#include <QDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <nlohmann/json.hpp>

namespace bubblescope {

class AnnotationsTest : public QObject {
    Q_OBJECT

    static constexpr const char* twoRanks =
        R"({"name": "Plain", "parallel": {"pp": 2, "microbatches": 4}, "stages": {"forward": 1}})";

    static void willType(testing::WindowDriver& driver, const QString& text) {
        driver.inDialog([text](QWidget& dialog) {
            dialog.findChild<QLineEdit*>()->setText(text);
            if (auto* caption = dialog.findChild<QPlainTextEdit*>()) {
                caption->setPlainText("Under it");
            }
            qobject_cast<QDialog*>(&dialog)->accept();
        });
    }

    static std::string svgOf(testing::WindowDriver& driver) {
        return fileOf(timelinePicture(driver.charts().shown(), {}), PictureFormat::Svg);
    }

private slots:
    void aRankIsSlowedFromTheChart() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        const double before = driver.stepTime();
        driver.click(driver.canvas(), driver.at(1, 1.5));
        driver.inDialog([](QWidget& dialog) {
            qobject_cast<QInputDialog*>(&dialog)->setDoubleValue(2);
            qobject_cast<QDialog*>(&dialog)->accept();
        });
        driver.pick("slowRank");
        QCOMPARE(driver.scenario().cluster.slowdown, (std::vector<double>{1, 2}));
        QCOMPARE(driver.stepTime(), 27.0);
        driver.pick("ranksAlike");
        QCOMPARE(driver.stepTime(), before);
    }

    void marksFollowTheirBlocksAndAreSavedAndDrawn() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        driver.click(driver.canvas(), driver.at(0, 6.5));
        willType(driver, "<b>late</b> & slow");
        driver.press(Qt::Key_N);
        driver.press(Qt::ALT | Qt::Key_Left);
        QCOMPARE(markLineOf(driver.scene(), 0, driver.scene().tracks[0].marks().at(0)).value().from, 2.5);

        driver.press(Qt::Key_T);
        willType(driver, "feeds");
        driver.click(driver.canvas(), driver.at(1, 7.5));
        QTest::mousePress(&driver.canvas(), Qt::LeftButton, Qt::AltModifier, driver.at(1, 1.1));
        driver.dragTo(driver.at(1, 12.9));
        QTest::mouseRelease(&driver.canvas(), Qt::LeftButton, Qt::AltModifier, driver.at(1, 12.9));
        willType(driver, "busy");
        driver.press(Qt::SHIFT | Qt::Key_M);
        willType(driver, "My figure");
        driver.press(Qt::SHIFT | Qt::Key_T);

        driver.answerWithPath(driver.path("marked.bubblescope"));
        driver.pick("save");
        driver.pick("closeProject");
        driver.drop({driver.path("marked.bubblescope")});
        QCOMPARE(driver.scenario().annotations.marks.at(1).to, "1F2");
        for (const char* text :
             {"&lt;b&gt;late&lt;/b&gt; &amp; slow", ">feeds<", "busy: 12", "My figure", "Under it"}) {
            VERIFY_CONTAINS(svgOf(driver), text);
        }
    }

    void aMarkIsRewordedAndRemoved() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        driver.document().set("annotations.marks", Json::parse(R"([{"block": "1B1", "text": "first"}])"));
        driver.settle();
        QPoint label = driver.at(1, 6);
        while (label.y() > 0 && markAt(driver.scene(), label).kind == charts::Target::Kind::None) {
            label.ry() -= 4;
        }
        driver.click(driver.canvas(), label);
        willType(driver, "second");
        driver.press(Qt::Key_N);
        QCOMPARE(driver.scenario().annotations.marks.at(0).text, "second");
        driver.click(driver.canvas(), label);
        driver.press(Qt::Key_Delete);
        QVERIFY(driver.scenario().annotations.marks.empty());
    }

    void beforeAndAfterShareAnAxisAndOutliveARename() {
        testing::WindowDriver driver;
        driver.start(twoRanks);
        driver.pick("duplicate");
        driver.type("parallel.microbatches", "2");
        driver.answer("OK");
        driver.pick("beforeAndAfter");
        driver.pick("previousScenario");
        willType(driver, "Old");
        driver.pick("rename");
        driver.pick("nextScenario");
        QCOMPARE(driver.scene().tracks.size(), 2U);
        QCOMPARE(driver.scene().tracks[0].title(), "Before: Old");
        VERIFY_CONTAINS(svgOf(driver), "\u22126 (\u221240.0%)");
    }
};

BUBBLESCOPE_TEST(AnnotationsTest)

} // namespace bubblescope

#include "annotations_test.moc"
