#include "gui/dialogs/export_dialog.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/document/result_files.h"
#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QDir>
#include <QLabel>
#include <QProcess>
#include <QScopeGuard>
#include <QStandardPaths>
#include <nlohmann/json.hpp>

#include <atomic>
#include <csignal>
#include <thread>

#ifdef Q_OS_UNIX
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr std::string_view fourEvenRanks = R"({"stages": {"forward": 1}, "parallel": {"pp": 4, "microbatches": 8}})";

/// Makes writes fail for as long as it lives, even those of root.
class WriteBar {
public:
    enum class Kind { FullDisk, ReadOnlyFolder };

    WriteBar(Kind kind, QString folder) : m_folder(std::move(folder)) {
#ifdef Q_OS_UNIX
        getrlimit(RLIMIT_FSIZE, &m_limit);
        m_handler = std::signal(SIGXFSZ, SIG_IGN);
        if (kind == Kind::FullDisk) {
            const rlimit few{64, m_limit.rlim_max};
            m_holds = setrlimit(RLIMIT_FSIZE, &few) == 0;
        } else {
            constexpr uid_t nobody = 65534;
            for (const QFileInfo& file : QDir(m_folder).entryInfoList(QDir::Files)) {
                chmod(qPrintable(file.filePath()), 0666);
            }
            m_holds = chmod(qPrintable(m_folder), 0555) == 0 && (geteuid() != 0 || seteuid(nobody) == 0);
        }
#endif
    }
    WriteBar(const WriteBar&) = delete;
    WriteBar& operator=(const WriteBar&) = delete;

    ~WriteBar() {
#ifdef Q_OS_UNIX
        if (seteuid(getuid()) == 0) {
            chmod(qPrintable(m_folder), 0700);
        }
        setrlimit(RLIMIT_FSIZE, &m_limit);
        std::signal(SIGXFSZ, m_handler);
#endif
    }

    [[nodiscard]] bool holds() const { return m_holds; }

private:
    QString m_folder;
    bool m_holds = false;
#ifdef Q_OS_UNIX
    rlimit m_limit{};
    void (*m_handler)(int) = nullptr;
#endif
};

QStringList filesIn(const QString& folder) {
    return QDir(folder).entryList(QDir::Files | QDir::Hidden);
}

void forgetAbandonedCopies() {
    for (const QString& left : Autosave::abandonedCopies()) {
        QFile::remove(left);
    }
}

} // namespace

class NothingLostTest : public QObject {
    Q_OBJECT
private slots:
    void aWriteThatFailsKeepsTheOldFileAndTheWork_data() {
        QTest::addColumn<bool>("full");
        QTest::newRow("full disk") << true;
        QTest::newRow("read-only folder") << false;
    }

    void aWriteThatFailsKeepsTheOldFileAndTheWork() {
        QFETCH(bool, full);
        WindowDriver driver;
        driver.start(fourEvenRanks);
        driver.answerWithPath(driver.path("plan"));
        driver.press(QKeySequence::Save);
        const std::filesystem::path project = pathOf(driver.path("plan.bubblescope"));
        const std::string saved = readTextFile(project);
        const QString chart = driver.write("chart.svg", "old");
        const QStringList files = filesIn(driver.path(""));
        driver.type("parallel.pp", "2");
        ExportDialog dialog(driver.document(), {driver.document().evaluations(), {}, {}, Palette::of(Theme::Light)});

        // Nothing is checked meanwhile, as the log may be a file too.
        bool barred = false;
        std::string notices;
        {
            const WriteBar bar(full ? WriteBar::Kind::FullDisk : WriteBar::Kind::ReadOnlyFolder, driver.path(""));
            barred = bar.holds();
            driver.answer("Save");
            driver.press(QKeySequence("Ctrl+Q"));
            notices = driver.notices();
            dialog.saveAs(chart);
        }
        if (!barred) {
            QSKIP("This system cannot make a write fail in that way.");
        }
        const std::string cause = std::generic_category().message(full ? EFBIG : EACCES);
        VERIFY_CONTAINS(notices, "was not saved");
        VERIFY_CONTAINS(notices, cause);
        VERIFY_CONTAINS(dialog.findChild<QLabel*>("status")->text().toStdString(), cause);
        QVERIFY(driver.window().isVisible() && driver.window().isWindowModified());
        QCOMPARE(readTextFile(project), saved);
        QCOMPARE(readTextFile(pathOf(chart)), "old");
        QCOMPARE(filesIn(driver.path("")), files);
        driver.press(QKeySequence::Save);
        QCOMPARE(*load({.files = {project}}).scenarios[0].parallel.pp, 2);
    }

    void anAutosaveThatFailsSaysSo() {
        WindowDriver driver;
        driver.start(fourEvenRanks);
        driver.type("parallel.pp", "2");
        bool warned = false;
        if (const WriteBar bar(WriteBar::Kind::FullDisk, driver.path("")); bar.holds()) {
            warned = QTest::qWaitFor([&] { return driver.notices().starts_with("Autosave is not working"); }, 20'000);
        } else {
            QSKIP("This system cannot make a write fail in that way.");
        }
        QVERIFY(warned);
    }

    void closingAsksAboutAFileThatIsStillBeingWritten() {
        WindowDriver driver;
        driver.start(fourEvenRanks);
        const auto held = std::make_shared<std::atomic<bool>>(true);
        const auto release = qScopeGuard([held] { *held = false; });
        driver.answerWithPath(driver.path("slow"));
        saveText(driver.document(), &driver.window(), OutputKind::Table, "Table", "csv", [held] {
            while (*held) {
                std::this_thread::yield();
            }
            return "whole";
        });
        driver.answer("Cancel");
        QVERIFY(!driver.window().close());
        *held = false;
        driver.settle();
        QCOMPARE(readTextFile(pathOf(driver.path("slow.csv"))), "whole");
        QVERIFY(driver.window().close());
    }

    void unsavedWorkOutlivesAKill() {
        constexpr const char* dataOfVictim = "BUBBLESCOPE_VICTIM_DATA";
        if (qEnvironmentVariableIsSet(dataOfVictim)) {
            qputenv("XDG_DATA_HOME", qgetenv(dataOfVictim));
            WindowDriver victim;
            victim.start(fourEvenRanks);
            victim.type("parallel.pp", "7");
            QTest::qWait(60'000);
            QFAIL("nothing killed this process");
        }
        forgetAbandonedCopies();
        const QTemporaryDir scratch;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert(dataOfVictim, qEnvironmentVariable("XDG_DATA_HOME"));
        environment.insert("TMPDIR", scratch.path());
        QProcess victim;
        victim.setProcessEnvironment(environment);
        victim.start(QCoreApplication::applicationFilePath(), {"nothing_lost_test", QTest::currentTestFunction()});
        const QDir recovery(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery");
        QTRY_VERIFY_WITH_TIMEOUT(!QDir(recovery.path()).entryList({"*.bubblescope"}).isEmpty(), 60'000);
        QVERIFY(Autosave::abandonedCopies().isEmpty());
        victim.kill();
        QVERIFY(victim.waitForFinished());

        WindowDriver driver;
        driver.clickButton("Recover");
        QCOMPARE(*driver.scenario().parallel.pp, 7);
        QVERIFY(driver.window().isWindowModified());
    }
};

BUBBLESCOPE_TEST(NothingLostTest)
#include "nothing_lost_test.moc"
