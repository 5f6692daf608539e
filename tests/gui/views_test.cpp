#include "charts/interaction/timeline_controller.h"
#include "charts/plots/memory_charts.h"
#include "charts/plots/memory_icicle.h"
#include "gui/panels/estimate_table.h"
#include "gui/panels/layer_panel.h"
#include "gui/panels/memory_panel.h"
#include "gui/setup/setting_field.h"
#include "gui/shell/panel_tabs.h"
#include "gui/shell/scenario_tabs.h"
#include "gui/window_driver.h"

#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <nlohmann/json.hpp>

namespace bubblescope {

class ViewsTest : public QObject {
    Q_OBJECT

    static constexpr const char* sixteenRanks =
        R"({"model": "llama3-70b", "cluster": {"device": "h100-80g"}, "training": {"seq_len": 8192}, "parallel": {"pp": 16, "tp": 4, "dp": 2, "microbatches": 32, "sequence_parallel": true}})";

    static double ganttShare(testing::WindowDriver& driver) {
        const QRectF gantt = driver.scene().frame.gantt;
        return gantt.width() * gantt.height() / driver.window().width() / driver.window().height();
    }

private slots:
    void theGanttChartHasRoom() {
        testing::WindowDriver driver;
        driver.window().resize(1600, 950);
        driver.start(sixteenRanks);
        QVERIFY2(ganttShare(driver) >= 0.35, qPrintable(QString::number(ganttShare(driver))));
        QVERIFY(driver.canvas().hasFocus());
        const QRectF usual = driver.scene().frame.gantt;
        driver.press(Qt::Key_F9);
        QVERIFY2(ganttShare(driver) >= 0.75, qPrintable(QString::number(ganttShare(driver))));
        driver.press(Qt::Key_F9);
        QCOMPARE(driver.scene().frame.gantt, usual);
    }

    void theChartStaysPutThroughErrorsNoticesAndSelections() {
        testing::WindowDriver driver;
        driver.start(sixteenRanks);
        const auto place = [&] {
            return std::pair(driver.canvas().mapTo(&driver.window(), QPoint()), driver.canvas().width());
        };
        const auto before = place();
        driver.click(driver.canvas(), driver.at(3, driver.stepTime() / 2));
        QCOMPARE(place(), before);
        driver.type("parallel.tp", "7");
        driver.document().announce("Something happened.");
        driver.settle();
        QCOMPARE(place(), before);
    }

    void twelveScenariosFitASmallScreen() {
        testing::WindowDriver driver;
        driver.start(sixteenRanks);
        for (int copy = 1; copy < 12; ++copy) {
            driver.pick("duplicate");
        }
        QCOMPARE(driver.window().width(), 1366);
        QCOMPARE(driver.document().title(11), driver.document().title(0) + " 12");
        const auto& tabs = driver.child<ScenarioTabs>();
        QVERIFY(tabs.rect().contains(tabs.tabRect(11)));
        driver.type("search.results", "3");
        driver.pick("search");
        for (const char* view : {"Memory", "Layer", "Estimate", "Sharding", "Cluster", "Compare", "Plan", "Timeline"}) {
            driver.clickTab(view);
            for (const auto* table : driver.window().findChildren<EstimateTable*>()) {
                QVERIFY2(!table->horizontalScrollBar()->isVisible(), view);
            }
        }
        QVERIFY(testing::buttonIn(driver.window(), "Export") != nullptr);
    }

    void aClickedPeakOpensAndRecomputeIsPriced() {
        testing::WindowDriver driver;
        driver.start(sixteenRanks);
        driver.clickTab("Memory");
        auto& panel = driver.child<MemoryPanel>();
        const auto& curves = *panel.findChild<charts::TimelineController*>();
        driver.click(curves.canvas(), peakBarRect(curves.scene(), 5).center().toPoint());
        auto& icicle = driver.child<charts::MemoryIcicle>();
        const double peak = driver.document().evaluation()->analysis.ranks[5].peak.total;
        VERIFY_NEAR(icicle.nodeAt({}).size, peak, 1e-9);
        icicle.setFocus();
        for (int level = 0; level < 3; ++level) {
            driver.press(Qt::Key_Right);
        }
        QCOMPARE(icicle.cells().front().path.size(), 3U);
        VERIFY_CONTAINS(icicle.accessibleDescription().toStdString(), "ayer 2");

        auto& table = *panel.findChild<EstimateTable*>();
        const std::vector<TableCell> full = table.table().rows.back();
        const double step = driver.stepTime();
        driver.click(*table.viewport(), testing::centreOf(table, table.model()->rowCount() - 1, 0));
        driver.clickButton("Use this choice");
        VERIFY_NEAR(driver.document().evaluation()->analysis.ranks[5].peak.total - peak, full[1].number.value(), 1e-9);
        VERIFY_NEAR(driver.stepTime() / step - 1, full[2].number.value(), 1e-9);
        QVERIFY(full[1].number < 0 && full[2].number > 0);
    }

    void theLayerViewSortsOperatorsAndNamesTheirBounds() {
        testing::WindowDriver driver;
        driver.start(sixteenRanks);
        driver.clickTab("Layer");
        const auto& rows = driver.child<LayerPanel>().findChild<EstimateTable*>()->table().rows;
        QVERIFY(std::ranges::is_sorted(rows, std::greater(), [](const auto& row) { return row[1].number; }));
        QCOMPARE(rows.front()[3].text, "arithmetic");
        for (const char* bound : {"memory", "link"}) {
            QVERIFY2(std::ranges::any_of(rows, [&](const auto& row) { return row[3].text == bound; }), bound);
        }
    }

    void findKnowsFlagsAndCommandsAndEndsWithTheProject() {
        testing::WindowDriver driver;
        driver.start(sixteenRanks);
        auto& filter = driver.child<QLineEdit>("filter");
        for (const auto& [typed, key] : {std::pair("--tp-comm-overlap", "training.overlap.tp"),
                                         {"--seq-length 4096", "training.seq_len"},
                                         {"micro_batch_num", "parallel.microbatches"}}) {
            driver.press(QKeySequence("Ctrl+F"));
            QTest::keyClicks(&filter, typed);
            QVERIFY2(driver.field(key).isVisible() && !driver.field("parallel.tp").isVisible(), typed);
        }
        driver.press(QKeySequence("Ctrl+F"));
        QTest::keyClicks(&filter, "duplicate");
        driver.press(Qt::Key_Return);
        QCOMPARE(driver.document().count(), 2);
        filter.setText("tp");
        driver.answer("Discard");
        driver.pick("closeProject");
        QVERIFY(filter.text().isEmpty());
    }

    void anOpenMenuKeepsTheArrowKeys() {
        testing::WindowDriver driver;
        driver.start(sixteenRanks);
        driver.click(driver.canvas(), driver.at(3, driver.stepTime() / 2));
        const charts::Target selected = driver.scene().selected;
        QTest::keyClick(driver.window().windowHandle(), Qt::Key_V, Qt::AltModifier);
        QTRY_VERIFY(driver.child<QMenu>("viewMenu").isVisible());
        QTest::keyClick(driver.window().windowHandle(), Qt::Key_Right);
        QVERIFY(driver.scene().selected == selected);
        QVERIFY(!driver.child<QMenu>("viewMenu").isVisible());
    }
};

BUBBLESCOPE_TEST(ViewsTest)

} // namespace bubblescope

#include "views_test.moc"
