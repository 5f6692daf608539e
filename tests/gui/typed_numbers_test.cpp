#include "gui/setup/setting_text.h"
#include "gui/setup/typed_numbers.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

class TypedNumbersTest : public QObject {
    Q_OBJECT
private slots:
    void readsOneNumberInAnyLocale() {
        QCOMPARE(typedNumber(" 1.5 "), 1.5);
        QCOMPARE(typedNumber("1,5"), 1.5);
        QCOMPARE(typedNumber("0,125"), 0.125);
        QCOMPARE(typedNumber("1.234,5"), 1234.5);
        QCOMPARE(typedNumber("1,234.5"), 1234.5);
        QCOMPARE(typedNumber("1\u00a0234,5"), 1234.5);
        QCOMPARE(typedNumber("1,5E-3"), 0.0015);
        QCOMPARE(typedNumber("\uff11\uff16"), 16);
        QCOMPARE(typedNumber("8,192", NumberKind::Whole), 8192);
        QCOMPARE(typedNumber("32.000", NumberKind::Whole), 32000);
    }

    void refusesWhatIsAmbiguousOrNoNumber() {
        VERIFY_CONTAINS(refusalOf([] { typedNumber("1,234"); }), "could mean 1.234 or 1234");
        for (const char* text : {"", "four", "1,2,3", "nan", "inf", "1e999", "4 ms"}) {
            VERIFY_CONTAINS(refusalOf([text] { typedNumber(text); }), "is not a number");
        }
    }

    void readsTheSameCellsHoweverTheyWereCopied_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("tabs") << "1.5\t2\n3\t4.25\n";
        QTest::newRow("decimal commas") << "1,5\t2\r\n3\t4,25\r\n";
        QTest::newRow("trailing empty cells") << "1.5\t2\t\t\n3\t4.25\t\t\n\t\t\t\n";
        QTest::newRow("semicolons") << "\ufeff1,5;2;\n\n3;4,25;\n";
        QTest::newRow("commas") << "1.5,2\n3,4.25";
        QTest::newRow("spaces") << "1,5 2\n3 4,25";
        QTest::newRow("titles and labels") << "Times\n\trank 0\trank 1\nchunk 0\t1.5\t2\nchunk 1\t3\t4.25";
        QTest::newRow("nested list") << "forward: [[1.5,2],\n [3, 4.25]]";
        QTest::newRow("YAML lists") << "- [1.5, 2]\n- [3, 4.25]\n";
    }
    void readsTheSameCellsHoweverTheyWereCopied() {
        QFETCH(QString, text);
        QVERIFY(pastedNumbers(text) == (NumberRows{{1.5, 2}, {3, 4.25}}));
    }

    void otherCellsSettleAnAmbiguousOne() {
        QVERIFY(pastedNumbers("1,250\t0,5") == (NumberRows{{1.25, 0.5}}));
        QVERIFY(pastedNumbers("1,250\t0.5") == (NumberRows{{1250, 0.5}}));
        VERIFY_CONTAINS(refusalOf([] { pastedNumbers("2\t1,250"); }), "row 1, cell 2");
    }

    void aSpreadsheetColumnOfDecimalCommasStaysAColumn() {
        QVERIFY(pastedNumbers("1,5\n2,25\n") == (NumberRows{{1.5}, {2.25}}));
        QVERIFY(pastedNumbers("7,8,9") == (NumberRows{{7, 8, 9}}));
        QVERIFY(pastedNumbers("7,9\n8,8", NumberKind::Whole) == (NumberRows{{7, 9}, {8, 8}}));
    }

    void aBadCellNeverShiftsItsRow() {
        QVERIFY(pastedNumbers("1\t\t3") == (NumberRows{{1, std::nullopt, 3}}));
        VERIFY_CONTAINS(refusalOf([] { pastedNumbers("1\t2\nl0\t4"); }), "row 2, cell 1");
        VERIFY_CONTAINS(refusalOf([] { pastedNumbers("#REF!\t4"); }), "row 1, cell 1");
    }

    void aChineseCommaIsNeverADecimalMark() {
        QVERIFY(pastedNumbers("1\uff0c2") == (NumberRows{{1, 2}}));
        QCOMPARE(settingValue("stages.forward", "1\uff0c2").dump(), "[1,2]");
        QCOMPARE(settingValue("search.tp", "2\u30014").dump(), "[2,4]");
        QCOMPARE(typedNumber("8\uff0c192", NumberKind::Whole), 8192);
        VERIFY_CONTAINS(refusalOf([] { typedNumber("1\uff0c2"); }), "is not one number");
    }

    void aFieldTakesAListOfDecimalCommasOrSaysWhyNot() {
        for (const char* text : {"1,5; 2,5", "1,5;2,5;", "1,5 2,5", "1,5\t2,5", "1.5,2.5", "1.5, 2.5"}) {
            QCOMPARE(settingValue("stages.forward", text).dump(), "[1.5,2.5]");
        }
        VERIFY_CONTAINS(refusalOf([] { settingValue("stages.forward", "1,5, 2,5"); }), "could be a decimal mark");
    }

    void aSettingSurvivesItsText() {
        const Json values{{"stages.forward", {{1, 2.5}, {3, 4}}},
                          {"stages.backward", 0.001},
                          {"stages.recompute", true},
                          {"graph.input_shapes", {{8, 3, 224, 224}}},
                          {"search.sequence_parallel", {true, false}},
                          {"training.token_budget", 1.5e16},
                          {"model.dense_layer_indices", {1, 200}},
                          {"training.recompute_modules", {"mlp"}}};
        for (const auto& item : values.items()) {
            QCOMPARE(settingValue(item.key(), settingText(item.value())).dump(), item.value().dump());
        }
    }
};

BUBBLESCOPE_TEST(TypedNumbersTest)
#include "typed_numbers_test.moc"
