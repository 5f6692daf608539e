#include "support/loading.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"
#include "syntax/open_file.h"

#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using namespace bubblescope;
using namespace bubblescope::testing;
namespace fs = std::filesystem;

namespace {

std::ptrdiff_t filesIn(const Scratch& scratch) {
    return std::distance(fs::directory_iterator(scratch.path()), fs::directory_iterator());
}

/// Saves 1 MiB in a child process after `prepare`, and gives its wait status. It exits with 0 if the refusal
/// holds `reason`.
int statusOfSave(const fs::path& path, void (*prepare)(), std::string_view reason) {
    const pid_t child = fork();
    if (child == 0) {
        prepare();
        const std::string refusal = refusalOf([&] { writeFileAtomically(path, std::string(1 << 20, 'x')); });
        _exit(refusal.find(reason) == std::string::npos ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

void onFourKiBWritten(void (*handler)(int)) {
    const rlimit limit{4096, 4096};
    if (setrlimit(RLIMIT_FSIZE, &limit) != 0 || std::signal(SIGXFSZ, handler) == SIG_ERR) {
        _exit(2);
    }
}

/// Permissions do not bind the superuser.
void becomeAnOrdinaryUser() {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && setuid(nobody) != 0) {
        _exit(2);
    }
}

} // namespace

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void replacingKeepsPermissionsAndLinks() {
        const Scratch scratch;
        const fs::path file = scratch.write("plan", "old");
        const fs::perms permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
        fs::permissions(file, permissions);
        fs::create_symlink("plan", scratch.path("link"));
        writeFileAtomically(scratch.path("link"), "new");
        QVERIFY(fs::is_symlink(scratch.path("link")));
        QCOMPARE(readTextFile(file), "new");
        QVERIFY(fs::status(file).permissions() == permissions);
        QCOMPARE(filesIn(scratch), 2);
    }

    void severalFilesAreWrittenAllOrNone() {
        const Scratch scratch;
        const fs::path file = scratch.write("plan", "old");
        const auto refusalOfWriting = [&](const fs::path& second) {
            const std::vector<std::pair<fs::path, std::string>> files{{file, "new"}, {second, "other"}};
            return refusalOf([&] { writeFilesAtomically(files); });
        };
        VERIFY_CONTAINS(refusalOfWriting(scratch.path("no/folder")), "cannot be written");
        VERIFY_CONTAINS(refusalOfWriting(scratch.path("./plan")), "two outputs");
        QCOMPARE(readTextFile(file), "old");
        QCOMPARE(filesIn(scratch), 1);
        QCOMPARE(refusalOfWriting(scratch.path("chart")), "");
        QCOMPARE(readTextFile(file) + readTextFile(scratch.path("chart")), "newother");
    }

    void impossiblePlacesAreRefused() {
        const Scratch scratch;
        fs::create_symlink("loop", scratch.path("loop"));
        for (const fs::path& path : {scratch.path("no/folder"), scratch.path(), scratch.path("loop")}) {
            VERIFY_CONTAINS(refusalOf([&] { writeFileAtomically(path, "new"); }),
                            path.string() + ": cannot be written");
        }
        QCOMPARE(filesIn(scratch), 1);
    }

    void aFullDiskLeavesTheOldFile() {
        const Scratch scratch;
        const fs::path file = scratch.write("plan", "old");
        QCOMPARE(statusOfSave(
                     file, [] { onFourKiBWritten(SIG_IGN); }, "cannot be written"),
                 0);
        QCOMPARE(readTextFile(file), "old");
        QCOMPARE(filesIn(scratch), 1);
    }

    void aKillInTheMiddleLeavesTheOldFile() {
        const Scratch scratch;
        const fs::path file = scratch.write("plan", "old");
        const int status = statusOfSave(
            file, [] { onFourKiBWritten([](int) { kill(getpid(), SIGKILL); }); }, "");
        QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        QCOMPARE(readTextFile(file), "old");
        writeFileAtomically(file, "new");
        QCOMPARE(readTextFile(file), "new");
        QCOMPARE(filesIn(scratch), 1);
    }

    void aKilledWritersTemporaryFileGoesWithTheNextSaveButALiveOneStays() {
        const Scratch scratch;
        const fs::path temporary = scratch.write(".bubblescope-0badf00d.tmp", "half a proj");
        {
            const OpenFile live = openFile(temporary, "rb");
            QCOMPARE(flock(fileno(live.get()), LOCK_EX), 0);
            writeFileAtomically(scratch.path("plan"), "first");
            QVERIFY(fs::exists(temporary));
        }
        writeFileAtomically(scratch.path("plan"), "second");
        QCOMPARE(filesIn(scratch), 1);
    }

    void eachLineKeepsItsOwnEnd() {
        QCOMPARE(withLineEndsOf("a\r\nb\nc\r\nd", "a\nb\nnew\nc\nd\n"), "a\r\nb\nnew\r\nc\r\nd");
    }

    void readOnlyFoldersAndFilesAreRefused() {
        const Scratch scratch;
        const fs::path file = scratch.write("plan", "old");
        constexpr fs::perms writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
        for (const fs::path& locked : {scratch.path(), file}) {
            fs::permissions(scratch.path(), fs::perms::all);
            fs::permissions(file, fs::perms::all);
            fs::permissions(locked, writable, fs::perm_options::remove);
            const std::string denied = std::make_error_code(std::errc::permission_denied).message();
            QCOMPARE(statusOfSave(file, becomeAnOrdinaryUser, denied), 0);
            QCOMPARE(readTextFile(file), "old");
        }
    }
};

BUBBLESCOPE_TEST(FilesTest)
#include "files_test.moc"
