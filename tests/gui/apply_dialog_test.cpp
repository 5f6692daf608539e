#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QDialog>
#include <QLabel>
#include <QPlainTextEdit>

using namespace bubblescope;
using namespace bubblescope::testing;

class ApplyDialogTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view script =
        "MBS=1\npython x.py --num-layers 2 --hidden-size 256 --num-attention-heads 4 --seq-length 128 "
        "--max-position-embeddings 128 --micro-batch-size $MBS --global-batch-size 8\n";

    static void editThePlan(WindowDriver& driver) {
        driver.drop(
            {driver.write("job.json", R"({"cluster": {"device": "h100-80g"}})"), driver.write("run.sh", script)});
        driver.type("training.micro_batch", "2");
    }

private slots:
    void itShowsTheDiffAndWritesIt() {
        WindowDriver driver;
        editThePlan(driver);
        driver.inDialog([&](QWidget& dialog) {
            VERIFY_CONTAINS(dialog.findChild<QPlainTextEdit*>("diff")->toPlainText().toStdString(), "-MBS=1\n+MBS=2\n");
            VERIFY_CONTAINS(dialog.findChild<QLabel*>("notes")->text().toStdString(), "Read back: same step time");
            QTest::mouseClick(buttonIn(dialog, "Write"), Qt::LeftButton);
        });
        driver.pick("applyToFile");
        QTRY_VERIFY(readTextFile(driver.path("run.sh").toStdString()).starts_with("MBS=2\n"));
    }

    void itLeavesAFileThatChangedMeanwhile() {
        WindowDriver driver;
        editThePlan(driver);
        const std::string changed = "# mine\n" + std::string(script);
        driver.inDialog([&](QWidget& dialog) {
            driver.write("run.sh", changed);
            QTest::mouseClick(buttonIn(dialog, "Write"), Qt::LeftButton);
            VERIFY_CONTAINS(dialog.findChild<QLabel*>("notes")->text().toStdString(), "nothing was written");
            dialog.close();
        });
        driver.pick("applyToFile");
        QTRY_VERIFY(driver.allDialogsCame());
        driver.inDialog([&](QWidget& dialog) {
            QVERIFY(!buttonIn(dialog, "Write")->isEnabled());
            dialog.close();
        });
        driver.pick("applyToFile");
        QTRY_VERIFY(driver.allDialogsCame());
        QCOMPARE(readTextFile(driver.path("run.sh").toStdString()), changed);
    }
};

BUBBLESCOPE_TEST(ApplyDialogTest)
#include "apply_dialog_test.moc"
