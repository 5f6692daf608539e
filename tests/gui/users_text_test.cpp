#include "gui/dialogs/export_dialog.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/panels/compare_panel.h"
#include "gui/setup/setting_field.h"
#include "gui/setup/setup_panel.h"
#include "gui/setup/stage_grid.h"
#include "gui/shell/scenario_tabs.h"
#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QClipboard>
#include <QLabel>
#include <QLocale>
#include <QMenu>
#include <QMessageBox>
#include <QScopeGuard>
#include <QTableView>
#include <QTextDocumentFragment>
#include <QWindow>
#include <nlohmann/json.hpp>

#include <clocale>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

const QString awkwardName = QStringLiteral("=1+1 <b>R&D</b>\n\"%1\" \u6a21\u578b [*]");

std::string awkwardScenario() {
    return Json{{"name", awkwardName.toStdString()},
                {"stages", {{"forward", 1}}},
                {"parallel", {{"pp", 2}, {"microbatches", 4}}}}
        .dump();
}

QString readAsMarkup(const QString& html) {
    return QTextDocumentFragment::fromHtml(html).toPlainText().simplified();
}

/// What a tab or a menu item shows of its text.
QString withoutMnemonics(QString text) {
    return text.replace("&&", "\x01").remove('&').replace('\x01', '&');
}

} // namespace

class UsersTextTest : public QObject {
    Q_OBJECT
private slots:
    void aNameStaysTextInEveryWidget() {
        const QString shown = awkwardName.simplified();
        WindowDriver driver;
        driver.start(awkwardScenario());
        QCOMPARE(driver.window().windowHandle()->title(), shown);
        const auto& tabs = driver.child<ScenarioTabs>();
        QCOMPARE(withoutMnemonics(tabs.tabText(0)), shown);
        QCOMPARE(readAsMarkup(tabs.tabToolTip(0)), shown);

        driver.press(QKeySequence("Ctrl+D"));
        QCOMPARE(withoutMnemonics(driver.child<QMenu>("editMenu").actions().first()->text()),
                 "Undo Duplicate " + shown);
        driver.clickTab("Compare");
        const QModelIndex cell = driver.child<ComparePanel>().findChild<QTableView*>()->model()->index(0, 0);
        QCOMPARE(cell.data().toString(), shown);
        QCOMPARE(readAsMarkup(cell.data(Qt::ToolTipRole).toString()), shown);

        driver.drop({driver.write("<b>R&D.csv", "0F0,0B0\n1F0,1B0\n")});
        VERIFY_CONTAINS(driver.notices(), "<b>R&D.csv was laid over =1+1 <b>");
        QVERIFY(withoutMnemonics(driver.child<QMenu>("editMenu").actions().first()->text()).contains("<b>R&D.csv"));
        int naming = 0;
        for (const auto* label : driver.window().findChildren<QLabel*>()) {
            if (label->text().contains("<b>R&D")) {
                QCOMPARE(label->textFormat(), Qt::PlainText);
                ++naming;
            }
        }
        QVERIFY(naming > 0);

        driver.inDialog([](QWidget& dialog) {
            auto& question = static_cast<QMessageBox&>(dialog);
            question.reject();
            QVERIFY(question.text().contains(awkwardName));
            QCOMPARE(question.textFormat(), Qt::PlainText);
        });
        driver.press(QKeySequence("Ctrl+Q"));
        QVERIFY(driver.allDialogsCame());
    }

    void aNameIsNoFormulaInATableThatIsSavedOrCopied() {
        WindowDriver driver;
        driver.start(awkwardScenario());
        const auto evaluations = driver.document().evaluations();
        ExportDialog dialog(driver.document(),
                            {evaluations, compareEvaluations(evaluations), {}, Palette::of(Theme::Light)});
        dialog.setFormat(ExportDialog::Format::ComparisonCsv);
        dialog.saveAs(driver.path("table.csv"));
        QTest::mouseClick(dialog.findChild<QWidget*>("copy"), Qt::LeftButton);
        const std::string cell = "\n\"'" + QString(awkwardName).replace('"', "\"\"").toStdString() + '"';
        VERIFY_CONTAINS(readTextFile(pathOf(driver.path("table.csv"))), cell + ',');
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text().toStdString(), cell + '\t');
    }

    void numbersMeanTheSameInAnyLocale_data() {
        QTest::addColumn<QString>("locale");
        QTest::addColumn<QString>("decimal");
        QTest::addColumn<QString>("list");
        QTest::addColumn<QString>("cells");
        QTest::newRow("English") << "en_US"
                                 << "0.5"
                                 << "1.5, 2.5"
                                 << "1.5\t2.5\t\t\n";
        QTest::newRow("German") << "de_DE"
                                << "0,5"
                                << "1,5; 2,5"
                                << "Vorw\u00e4rts;1,5;2,5;;\r\n;;;;\r\n";
        QTest::newRow("Chinese") << "zh_CN"
                                 << "\uff10\u3002\uff15"
                                 << "1.5\uff0c2.5"
                                 << "\u524d\u5411\uff0c1.5\uff0c2.5\uff0c";
    }

    void numbersMeanTheSameInAnyLocale() {
        QFETCH(QString, locale);
        QFETCH(QString, decimal);
        QFETCH(QString, list);
        QFETCH(QString, cells);
        const auto restore =
            qScopeGuard([usual = QLocale(), usualInC = std::string(std::setlocale(LC_NUMERIC, nullptr))] {
                QLocale::setDefault(usual);
                std::setlocale(LC_NUMERIC, usualInC.c_str());
            });
        QLocale::setDefault(QLocale(locale));
        // The C library follows only where that locale is installed.
        std::setlocale(LC_NUMERIC, qPrintable(locale + ".UTF-8"));
        const Scenario expected = scenarioOf(R"({"stages": {"forward": [1.5, 2.5]}, "p2p": {"time": 0.5},
            "parallel": {"pp": 2, "microbatches": 4}})");
        const double stepTime = evaluate(expected).analysis.stepTime;

        WindowDriver driver;
        driver.start(awkwardScenario());
        const auto enter = [&](const std::string& key, const QString& text) {
            driver.child<SetupPanel>().reveal(key);
            QGuiApplication::clipboard()->setText(text);
            for (const QKeySequence& keys : {QKeySequence(QKeySequence::SelectAll), QKeySequence(QKeySequence::Paste),
                                             QKeySequence(Qt::Key_Return)}) {
                driver.press(keys);
            }
        };
        enter("p2p.time", decimal);
        enter("stages.forward", list);
        QCOMPARE(driver.stepTime(), stepTime);
        driver.press(QKeySequence::Undo);
        QVERIFY(driver.stepTime() != stepTime);
        driver.clickTab("Stages");
        driver.child<StageGrid>().reveal("stages.forward");
        QGuiApplication::clipboard()->setText(cells);
        driver.press(QKeySequence::Paste);
        QCOMPARE(driver.stepTime(), stepTime);
    }

    void anArrowStepsFromACountWithSeparators() {
        WindowDriver driver;
        driver.start(awkwardScenario());
        driver.child<SetupPanel>().reveal("parallel.microbatches");
        for (const char* text : {"1.024", "many"}) {
            driver.press(QKeySequence::SelectAll);
            QTest::keyClicks(driver.window().focusWidget(), text);
            driver.press(Qt::Key_Up);
            QCOMPARE(driver.scenario().parallel.microbatches, 2048);
        }
        VERIFY_CONTAINS(driver.field("parallel.microbatches").errorText().toStdString(), "'many' is not a number");
    }
};

BUBBLESCOPE_TEST(UsersTextTest)
#include "users_text_test.moc"
