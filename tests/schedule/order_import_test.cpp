#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class OrderImportTest : public QObject {
    Q_OBJECT

private slots:
    void spreadsheetFormsReadLikeTheCleanOne() {
        const Scenario clean = loadText("0F0,0F1,0B0,0B1\n1F0,1B0,1F1,1B1\n");
        COMPARE_KEY(clean, "parallel", R"({"pp":2,"vpp":1,"schedule":"custom","microbatches":2})");
        for (const char* text :
             {"\xEF\xBB\xBF"
              "0F0,0F1,0B0,0B1\r\n1F0,1B0,1F1,1B1\r\n",
              "sep=;\n0F0;0F1;0B0;0B1;;\n;;;;;\n1F0;1B0;1F1;1B1;;",
              "Schedule: 1F1B\n\nrank\tfirst\tsecond\nRank 0\t0F0\t0F1\t0B0\t0B1\nRank 1\t1F0\t1B0\t1F1\t1B1\n",
              "\"0f0\", \"0f1\",,\"0b0\",\"0b1\"\n# the last rank\n 1f0 , 1b0 , 1f1 , 1b1"}) {
            QVERIFY2(loadText(text).order == clean.order, text);
        }
    }

    void aFusedBlockKeepsItsSemicolon() {
        const Scenario scenario = loadText("0F0;\"(0F1;0B0)OVERLAP_F_B\";0B1\n");
        QVERIFY(scenario.order == std::vector<std::string>{"0F0,(0F1;0B0)OVERLAP_F_B,0B1"});
    }

    void aBadCellIsRefusedWithItsLine() {
        const std::string refusal = refusalOfText("Title\n\n0F0,0B0\n1F0,1B0junk\n");
        VERIFY_CONTAINS(refusal, "row 4");
        VERIFY_CONTAINS(refusal, "1B0junk");
    }

    void anOrderReplacesAnEarlierSchedule() {
        const Scenario scenario =
            loadTexts({"parallel: {pp: 8, schedule: gpipe}\ntraining: {global_batch: 64}", "0F0,0B0\n"}).scenarios[0];
        COMPARE_KEY(scenario, "parallel", R"({"pp":1,"vpp":1,"schedule":"custom","microbatches":1})");
        COMPARE_KEY(scenario, "training.global_batch", "null");
    }
};

BUBBLESCOPE_TEST(OrderImportTest)
#include "order_import_test.moc"
