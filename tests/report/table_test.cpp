#include "report/table_of_results.h"
#include "scenario/layering.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

class TableTest : public QObject {
    Q_OBJECT

    static Scenario evenPipeline() {
        return layered({}, {{"parallel", {{"pp", 4}, {"microbatches", 8}}}, {"stages", {{"forward", 1}}}});
    }

private slots:
    void csvHasFiguresUnroundedAndTextAsText() {
        const Table table{{"Name", "Time"},
                          {{{"=1+1"}, TableCell::time(0.00123456789, Units::Physical)},
                           {{"a,\"b\"\nc"}, TableCell::time(-2, Units::Physical)},
                           {{" @x"}, {}},
                           {{"-5"}, {"n/a"}}}};
        QCOMPARE(csvText(table),
                 "Name,Time (s)\r\n'=1+1,0.00123456789\r\n\"a,\"\"b\"\"\nc\",-2\r\n' @x,\r\n-5,n/a\r\n");
    }

    void mixedUnitsStayWithTheirFigures() {
        const Table table{{"Time"}, {{TableCell::time(2, Units::Physical)}, {TableCell::time(3, Units::UsersOwn)}}};
        QCOMPARE(csvText(table), "Time\r\n2 s\r\n3\r\n");
    }

    void aRanksRowAddsUpToTheStep() {
        const Evaluation evaluation = evaluate(evenPipeline());
        const auto rows = rankTable(evaluation.analysis, evaluation.costs, RankColumns::When).textRows();
        QCOMPARE(rows[3], (std::vector<std::string>{"2", "24.00", "0.00", "0.00", "2.00", "3.00", "4.00"}));
    }

    void unequalBatchesCompareBySample() {
        const Scenario twice = withSetting(evenPipeline(), "parallel.microbatches", 16);
        const auto rows = comparisonTable(compareScenarios({evenPipeline(), twice, Scenario()})).textRows();
        QCOMPARE(rows[2], (std::vector<std::string>{"Scenario 2", "57", "3.562", "-13.6%", "15.8%", "4", "",
                                                    "parallel.microbatches = 16"}));
        VERIFY_CONTAINS(rows[3].back(), "not run: ");
    }
};

BUBBLESCOPE_TEST(TableTest)

} // namespace bubblescope

#include "table_test.moc"
