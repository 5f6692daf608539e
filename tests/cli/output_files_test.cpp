#include "cli/command_runner.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class OutputFilesTest : public QObject, CommandRunner {
    Q_OBJECT

private slots:
    void everyOutputReplacesItsOwnFileAndNoOther() {
        const std::vector<std::pair<Arguments, std::string>> outputs{
            {{"simulate", pipeline(), "--chart"}, "chart.png"},
            {{"simulate", pipeline(), "--chart"}, "chart.svg"},
            {{"simulate", pipeline(), "--chart"}, "chart.pdf"},
            {{"simulate", pipeline(), "--report"}, "report.html"},
            {{"simulate", pipeline(), "--report"}, "report.pdf"},
            {{"simulate", pipeline(), "--order"}, "order.csv"},
            {{"simulate", pipeline(), "--trace"}, "trace.json"},
            {{"simulate", pipeline(), "--save"}, "plan.bubblescope"},
            {{"compare", pipeline(), "--schedules", "gpipe", "--csv"}, "table.csv"},
            {{"export", pipeline(), "--to", "megatron", "--output"}, "flags.txt"},
            {{"calibrate", smallModel(), "--step-time", "0.1", "--profile"}, "profile.json"}};
        for (auto [command, name] : outputs) {
            command.push_back(path(name));
            QVERIFY2(run(command).code == 0 && run(command).code == 0, name.c_str());
        }
        for (auto [command, name] : outputs) {
            const std::string target = "other/" + name;
            command.push_back(path(target));
            std::vector<std::string> foreign{"name,loss\nrun 1,2.5\n", R"({"traceEvents": [{"ph": "X"}]})"};
            for (const auto& [otherCommand, other] : outputs) {
                if (otherCommand.back() != command[command.size() - 2]) {
                    foreign.push_back(bytes(other));
                }
            }
            for (const std::string& content : foreign) {
                file(target, content);
                VERIFY_CONTAINS(run(command).err, "would overwrite " + path(target));
                QVERIFY(bytes(target) == content);
            }
            command.emplace_back("--force");
            QCOMPARE(run(command).code, 0);
            QVERIFY2(bytes(target).size() > 20 && bytes(target) != foreign.back(), name.c_str());
        }
    }

    void anInputIsReplacedOnlyToUpdateAProjectOrAProfile() {
        const std::string project = path("own.bubblescope");
        const std::string order = path("own.csv");
        file("traces/notes.txt", "x");
        QCOMPARE(
            run({"simulate", pipeline(), "--save", project, "--order", order, "--trace", path("traces/a.json")}).code,
            0);
        QCOMPARE(run({"simulate", project, "--set", "name=renamed", "--save", project}).code, 0);
        VERIFY_CONTAINS(readTextFile(project), "renamed");

        VERIFY_CONTAINS(run({"simulate", pipeline(), order, "--order", path("./own.csv")}).err, "is an input");
        VERIFY_CONTAINS(run({"simulate", path("traces"), "--trace", path("traces/a.json")}).err, "is an input");
        QCOMPARE(run({"simulate", pipeline(), order, "--save", project}).code, 0);
        VERIFY_CONTAINS(run({"simulate", project, "--order", order}).err, "is an input");
    }

    void exportedSettingsThatWereEditedAreKept() {
        const Arguments command{"export", pipeline(), "--to", "megatron", "--output", path("edited.txt")};
        QCOMPARE(run(command).code, 0);
        file("edited.txt", "--lr 3e-4\n" + bytes("edited.txt"));
        VERIFY_CONTAINS(run(command).err, "has been edited since");
    }

    void savingIntoAProjectKeepsItsOtherScenarios() {
        const std::string project = path("two.bubblescope");
        const std::string measured = file("run.json", R"({"measured": {"step_time": 0.1}})");
        for (Arguments command : std::vector<Arguments>{{"sweep", "--key", "training.global_batch", "--values", "8,16"},
                                                        {"compare"},
                                                        {"compare", "--schedules", "gpipe"},
                                                        {"search"},
                                                        {"calibrate", "--step-time", "0.1"},
                                                        {"calibrate", "--run", measured}}) {
            file("two.bubblescope",
                 Json{{"format_version", 1},
                      {"scenarios", {json({"inspect", smallModel()})["scenario"], {{"name", "unfinished"}}}}}
                     .dump());
            command.insert(command.end(), {project, "--save", project});
            QVERIFY2(run(command).code == 0, command[0].c_str());
            QCOMPARE(json({"inspect", project, "--scenario", "unfinished"})["scenario"].dump(),
                     R"({"name":"unfinished"})");
        }
    }

    void sweepingAProjectTwiceAddsItsRowsOnce() {
        const std::string project = path("swept.bubblescope");
        QCOMPARE(run({"simulate", pipeline(), "--save", project}).code, 0);
        for (int round = 0; round < 2; ++round) {
            QCOMPARE(
                run({"sweep", project, "--key", "parallel.microbatches", "--values", "4,16", "--save", project}).code,
                0);
            QCOMPARE(Json::parse(bytes("swept.bubblescope"))["scenarios"].size(), 3U);
        }
    }
};

BUBBLESCOPE_TEST(OutputFilesTest)
#include "output_files_test.moc"
