#include "gui/panels/cluster_panel.h"
#include "gui/panels/cluster_view.h"
#include "gui/panels/estimate_panel.h"
#include "gui/panels/estimate_table.h"
#include "gui/panels/sharding_panel.h"
#include "gui/setup/setting_field.h"
#include "gui/window_driver.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTabBar>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// A shown panel on a model over `devices` devices in nodes of eight, with tp 4 and pp 2.
template <class Panel>
struct ShownPanel {
    explicit ShownPanel(int devices = 32) {
        Scenario scenario = scenarioOf(R"({"model":{"layers":8,"hidden":4096,"heads":32,"vocab":32000},
            "parallel":{"pp":2,"tp":4,"microbatches":4},"training":{"seq_len":2048,"overlap":{"dp":false}},
            "cluster":{"device":"h100-80g"}})");
        scenario.cluster.devices = devices;
        document.reset({{scenario}});
        panel.resize(1000, 260);
        panel.show();
        settle();
    }

    void settle() { QTRY_VERIFY(document.evaluation()); }
    [[nodiscard]] double stepTime() const { return document.evaluation()->analysis.stepTime; }

    template <class Widget>
    Widget* child(const char* name = "") {
        return panel.template findChild<Widget*>(*name == '\0' ? QString() : name);
    }

    void click(const char* button) { QTest::mouseClick(child<QPushButton>(button), Qt::LeftButton); }

    Document document;
    Panel panel{document};
};

void clickRow(EstimateTable& table, int row) {
    table.scrollTo(table.model()->index(row, 0));
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, centreOf(table, row, 0));
}

} // namespace

class EstimatePanelsTest : public QObject {
    Q_OBJECT
private slots:
    void aRanksPartsAddUpAndLeadToOperators() {
        ShownPanel<EstimatePanel> shown;
        auto* view = shown.child<EstimateTable>();
        const QAbstractItemModelTester tester(view->model());
        double sum = 0;
        for (const TableCell& cell : std::span(view->table().rows.at(1)).subspan(1)) {
            sum += *cell.number;
        }
        VERIFY_NEAR(sum, shown.stepTime(), 1e-9);
        auto* subject = shown.child<QComboBox>("subject");
        while (view->table().rows.size() < 8 && subject->currentIndex() + 1 < subject->count()) {
            QTest::keyClick(subject, Qt::Key_Down);
        }
        QCOMPARE(view->table().columns[0], "operator");
        const int forward = view->model()->columnCount() - 2;
        QTest::mouseClick(view->horizontalHeader()->viewport(), Qt::LeftButton, {},
                          {view->columnViewportPosition(forward) + 12, 6});
        for (int row = 1; row < view->model()->rowCount(); ++row) {
            const auto timeIn = [&](int at) { return view->model()->index(at, forward).data(Qt::UserRole).toDouble(); };
            QVERIFY(timeIn(row - 1) <= timeIn(row));
        }
    }

    void aPinChangesTheCollectivesAndTheStep() {
        ShownPanel<ShardingPanel> shown;
        auto* operators = shown.child<EstimateTable>("operators");
        auto* collectives = shown.child<EstimateTable>("collectives");
        const double before = shown.stepTime();
        QCOMPARE(collectives->table().rows.size(), 4U);
        const auto& rows = operators->table().rows;
        const auto cut = std::ranges::find_if(rows, [](const auto& row) { return row[1].text.starts_with("shard"); });
        const auto row = static_cast<int>(cut - rows.begin());
        clickRow(*operators, row);
        QTest::keyClick(shown.child<QComboBox>("weight"), Qt::Key_Down);
        shown.settle();
        QCOMPARE(shown.document.scenario().estimator.placements.begin()->second, "replicate");
        QCOMPARE(operators->table().rows[row][1].text, "replicate, pinned");
        QCOMPARE(operators->chosenRow(), row);
        QVERIFY(shown.stepTime() > before);
        shown.click("unpin");
        shown.settle();
        QCOMPARE(shown.stepTime(), before);
        clickRow(*collectives, 3);
        QCOMPARE(operators->table().rows[operators->chosenRow()][0].text, collectives->table().rows[3][0].text);
    }

    void aClickLightsUpARanksGroups() {
        ShownPanel<ClusterPanel> shown;
        auto* view = shown.child<ClusterView>();
        auto* groups = shown.child<EstimateTable>("groups");
        const auto colourOf = [&](int rank) {
            return view->viewport()->grab().toImage().pixelColor(view->deviceRect(rank).topLeft() + QPoint(2, 2));
        };
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, view->deviceRect(13).center());
        QCOMPARE(groups->table().textRows().at(1),
                 (std::vector<std::string>{"tp", "4", "1", "in one node", "12, 13, 14, 15"}));
        QCOMPARE(groups->table().textRows().at(2),
                 (std::vector<std::string>{"dp", "4", "3", "across 2 nodes", "1, 5, 9, 13"}));
        QCOMPARE(colourOf(15), view->colourOfGroup(0));
        QCOMPARE(colourOf(29), view->colourOfGroup(2));
        clickRow(*groups, 1);
        QCOMPARE(colourOf(5), view->colourOfGroup(1));
        QVERIFY(colourOf(15) != view->colourOfGroup(0));
        QTest::keyClick(view, Qt::Key_Left);
        QCOMPARE(shown.child<QSpinBox>("rank")->value(), 12);
    }

    void anyOfAHundredThousandDevicesCanBeReached() {
        ShownPanel<ClusterPanel> shown(100'000);
        auto* view = shown.child<ClusterView>();
        auto* rank = shown.child<QSpinBox>("rank");
        rank->selectAll();
        QTest::keyClicks(rank, "99999");
        QVERIFY(view->viewport()->rect().contains(view->deviceRect(99'999)));
        QTest::keyClick(view, Qt::Key_Plus);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, view->deviceRect(99'990).center());
        QCOMPARE(rank->value(), 99'990);
    }

    void createsAndDestroysGroups() {
        ShownPanel<ClusterPanel> shown;
        auto* ranks = shown.child<QLineEdit>("groupRanks");
        QTest::keyClicks(shown.child<QLineEdit>("groupName"), "<b>pair");
        QTest::keyClicks(ranks, "8-9, 0, 8");
        shown.click("create");
        QVERIFY(shown.child<QLabel>("problem")->isVisible());
        QVERIFY(shown.document.scenario().cluster.groups.empty());
        QTest::keyClick(ranks, Qt::Key_Backspace);
        QTest::keyClick(ranks, Qt::Key_Return);
        shown.settle();
        QCOMPARE(shown.document.scenario().cluster.groups.at(0).ranks, (std::vector{8, 9, 0}));
        auto* groups = shown.child<EstimateTable>("groups");
        QCOMPARE(groups->table().rows.at(3)[2].text, "2");
        clickRow(*groups, 3);
        shown.click("remove");
        QVERIFY(shown.document.scenario().cluster.groups.empty());
    }

    void suggestsAppliesAndCopiesAFusionSplit() {
        ShownPanel<ClusterPanel> shown;
        auto* tabs = shown.child<QTabBar>();
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(1).center());
        const double before = shown.stepTime();
        shown.click("suggest");
        QTRY_VERIFY(shown.child<QPushButton>("apply")->isEnabled());
        shown.click("apply");
        shown.settle();
        QVERIFY(shown.stepTime() < before);
        shown.click("copy");
        const int last = shown.document.scenario().cluster.gradientFusion.indices->back();
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text().toStdString(), std::to_string(last) + "]");
        auto* sizes = shown.child<SettingField>("sizes");
        QTest::keyClicks(sizes->editor(), "50, 40");
        QTest::keyClick(sizes->editor(), Qt::Key_Return);
        QTRY_VERIFY(sizes->errorText().contains("100"));
    }
};

BUBBLESCOPE_TEST(EstimatePanelsTest)
#include "estimate_panels_test.moc"
