#include "cli/command_line.h"
#include "support/testing.h"
#include "syntax/files.h"

#include <QDir>
#include <QTemporaryDir>
#include <nlohmann/json.hpp>

#include <sstream>

namespace bubblescope {

class CompareCommandTest : public QObject {
    Q_OBJECT

    /// What the command prints, to either stream.
    static std::string run(std::vector<std::string> arguments, bool withPipeline = true) {
        if (withPipeline) {
            arguments.insert(arguments.end(), {"--set", "parallel.pp=4", "--set", "parallel.microbatches=6", "--set",
                                               "stages.forward=1"});
        }
        std::ostringstream printed;
        runCommandLine(arguments, {printed, printed});
        return printed.str();
    }

private slots:
    void compareListsResultsAndRefusals() {
        const Json json = Json::parse(run({"compare", "--schedules", "dualpipe,zb-h1", "--json"}));
        QCOMPARE(json["best"].get<std::string>(), "zb-h1");
        QCOMPARE(json["results"][0]["step_time"].get<double>(), 27.0);
        QCOMPARE(json["refused"][0]["name"].get<std::string>(), "dualpipe");
        const std::string text = run({"compare", "--schedules", "dualpipe,zbv"});
        VERIFY_CONTAINS(text, "zbv: vpp 2");
        VERIFY_CONTAINS(text, "dualpipe: not run");
    }

    void aSweepsProjectCanBeCompared() {
        const QTemporaryDir folder;
        const auto path = [&](const char* name) { return folder.filePath(name).toStdString(); };
        run({"sweep", "--key", "p2p.time", "--values", "0,1", "--save", path("a.bubblescope"), "--csv", path("a.csv"),
             "--chart", path("a.svg"), "--timelines", path("b.svg"), "--report", path("a.html")});
        VERIFY_CONTAINS(readTextFile(path("a.csv")), "\n0,27,0,");
        VERIFY_CONTAINS(readTextFile(path("a.svg")), "Sweep of p2p.time");
        VERIFY_CONTAINS(readTextFile(path("b.svg")), "time = 1");
        VERIFY_CONTAINS(readTextFile(path("a.html")), "<h2>Sweep of p2p.time");
        VERIFY_CONTAINS(run({"compare", path("a.bubblescope")}, false), "time = 1: p2p.time = 1");
    }

    void aRefusalLeavesNoFile() {
        const QTemporaryDir folder;
        VERIFY_CONTAINS(run({"sweep", "--key", "p2p.mode", "--csv", folder.filePath("a.csv").toStdString(), "--chart",
                             folder.filePath("a.gif").toStdString()}),
                        ".png, .svg or .pdf");
        QVERIFY(QDir(folder.path()).isEmpty());
    }
};

BUBBLESCOPE_TEST(CompareCommandTest)

} // namespace bubblescope

#include "compare_command_test.moc"
