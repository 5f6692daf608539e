#include "gui/dialogs/calibration_dialog.h"
#include "gui/dialogs/trace_dialog.h"
#include "gui/panels/gap_panel.h"
#include "gui/panels/trace_panel.h"
#include "gui/panels/trace_step_bars.h"
#include "replay/trace_samples.h"
#include "scenario/settings.h"
#include "trace/step_figures.h"

#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QSignalSpy>
#include <QSpinBox>
#include <QStandardPaths>
#include <QTableWidget>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Four steps, of which the last takes a tenth longer.
Project tracedProject(const TraceFolder& folder) {
    auto blocks = seenBlocks(R"({"parallel":{"pp":3,"microbatches":4},"stages":{"forward":[20,20,50]}})", 4);
    for (SeenBlock& block : blocks) {
        block.start *= block.step == 3 ? 1.1 : 1;
        block.length *= block.step == 3 ? 1.1 : 1;
    }
    return load({{folder.write("trace.json", timerTrace(blocks))}});
}

void typeIntoCell(QTableWidget& table, int row, int column, const QString& text) {
    table.setCurrentCell(-1, -1);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualItemRect(table.item(row, column)).center());
    auto* editor = qobject_cast<QLineEdit*>(table.indexWidget(table.currentIndex()));
    QVERIFY(editor != nullptr);
    editor->selectAll();
    QTest::keyClicks(editor, text);
    QTest::keyClick(editor, Qt::Key_Return);
}

} // namespace

class TracePanelTest : public QObject {
    Q_OBJECT
private slots:
    void theGapLeadsToACalibratedEstimate() {
        const TraceFolder folder;
        Project project = tracedProject(folder);
        project.scenarios[0] =
            withTypedSettings(project.scenarios[0], std::vector<std::string>{"model=gpt2", "cluster.device=a100-80g",
                                                                             "training.seq_len=1024"});
        Document document;
        GapPanel panel(document);
        panel.show();
        document.reset(project);
        QTRY_VERIFY(panel.findChild<QLabel*>("summary")->text().contains("measured against predicted"));
        panel.findChild<QPushButton*>("adopt")->click();
        QTRY_VERIFY_WITH_TIMEOUT(costSourceOf(document.scenario()) == CostSource::Model, 30'000);
        QTRY_VERIFY(document.evaluation() != nullptr);
        VERIFY_NEAR(pipelineTimeOf(document.evaluation()->timeline) / *document.scenario().measured->stepTime, 1, 0.03);
    }

    void choosesWhatIsReadFromTheTrace() {
        const TraceFolder folder;
        Document document;
        document.reset(tracedProject(folder));
        TracePanel panel(document);
        panel.resize(900, 220);
        panel.show();
        auto* findings = panel.findChild<QListWidget*>("findings");
        QTRY_COMPARE(findings->count(), 3);
        QSignalSpy pointed(&panel, &TracePanel::blockChosen);
        QTest::mouseClick(findings->viewport(), Qt::LeftButton, {},
                          findings->visualItemRect(findings->item(2)).center());
        QCOMPARE(pointed.at(0).at(0).value<BlockRef>().rank, 2);

        const auto trace = [&] { return *document.scenario().measured->trace; };
        auto* bars = panel.findChild<TraceStepBars*>();
        QTest::mouseClick(bars, Qt::LeftButton, {}, bars->columnOf(3).center().toPoint());
        QTRY_COMPARE(panel.findChild<QComboBox*>("step")->currentText(), "3: 792 ms");
        QTest::keyClick(bars, Qt::Key_Left);
        QTRY_COMPARE(trace().step, 2);
        document.undoStack().undo();
        QCOMPARE(trace().step, 3);

        QTest::keyClick(panel.findChild<QSpinBox*>("warmup"), Qt::Key_Up);
        QTRY_COMPARE(trace().warmupSteps, 2);
        auto* layers = panel.findChild<QLineEdit*>("layers");
        QTest::keyClicks(layers, "4, 4, 4");
        QTest::keyClick(layers, Qt::Key_Return);
        QTRY_VERIFY(document.scenario().layerProfile);
        QTRY_VERIFY(document.evaluation() && document.evaluation()->measured);
    }

    void theDialogTurnsTypingIntoSettings() {
        TraceDialog dialog({}, "no pipeline events");
        dialog.show();
        QTest::keyClicks(dialog.findChild<QLineEdit*>("forward"), "{stage} fw*");
        auto* chunks = dialog.findChild<QLineEdit*>("chunks");
        QTest::keyClicks(chunks, "200");
        QTest::keyClick(chunks, Qt::Key_Return);
        VERIFY_CONTAINS(dialog.findChild<QLabel*>("problem")->text().toStdString(), "at most 64");
        QTest::keyClick(chunks, Qt::Key_Backspace);
        QTest::keyClick(chunks, Qt::Key_Return);
        QCOMPARE(dialog.result(), QDialog::Accepted);
        const TraceOptions options = load({.settings = dialog.settings()}).scenarios[0].measured->options;
        QCOMPARE(options.patterns.forward, "{stage} fw*");
        QCOMPARE(options.chunks, 20);
    }

    void calibratesAndKeepsAProfile() {
        QStandardPaths::setTestModeEnabled(true);
        QDir(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/calibrations").removeRecursively();
        Document document;
        document.reset(
            {{scenarioOf(R"({"model":{"layers":8,"hidden":4096,"heads":32,"vocab":32000},"parallel":{"pp":2,"tp":2},
            "training":{"seq_len":2048,"global_batch":16},"cluster":{"device":"h100-80g"}})")}});
        QTRY_VERIFY(document.evaluation());
        const double measured = document.evaluation()->analysis.stepTime * 1.2;
        const auto isCalibrated = [&] {
            return document.evaluation() && std::abs(document.evaluation()->analysis.stepTime / measured - 1) < 0.03;
        };
        CalibrationDialog dialog(document);
        dialog.show();
        auto* runs = dialog.findChild<QTableWidget*>("runs");
        auto* apply = dialog.findChild<QPushButton*>("apply");
        typeIntoCell(*runs, 0, 1, "-3");
        QTRY_VERIFY(dialog.findChild<QLabel*>("summary")->text().contains("at least"));
        QVERIFY(!apply->isEnabled());
        typeIntoCell(*runs, 0, 1, QString::number(measured));
        QTRY_VERIFY(apply->isEnabled());
        QTest::keyClicks(dialog.findChild<QComboBox*>("profile"), "hall/ 2");
        QTest::mouseClick(dialog.findChild<QPushButton*>("save"), Qt::LeftButton);
        QTest::mouseClick(apply, Qt::LeftButton);
        QTRY_VERIFY(isCalibrated());
        document.undoStack().undo();
        QTRY_VERIFY(document.evaluation() && !isCalibrated());

        CalibrationDialog again(document);
        again.show();
        QCOMPARE(again.findChild<QComboBox*>("profile")->itemText(0), "hall 2");
        QTest::keyClicks(again.findChild<QComboBox*>("profile"), "hall 2");
        QTest::mouseClick(again.findChild<QPushButton*>("use"), Qt::LeftButton);
        QTRY_VERIFY(isCalibrated());
    }
};

BUBBLESCOPE_TEST(TracePanelTest)
#include "trace_panel_test.moc"
