
#include "base/resources.h"
#include "cli/command_runner.h"

#include <QDir>
#include <nlohmann/json.hpp>

#include <sstream>

using namespace bubblescope;
using namespace bubblescope::testing;

class SimulateCommandTest : public QObject, CommandRunner {
    Q_OBJECT

private slots:
    void chartsCarryMarksTheScenarioBeforeAndTheFold() {
        const testing::CommandRunner folder;
        const std::string project = folder.file("two.bubblescope", R"({"format_version": 2, "current": 1, "scenarios": [
    {"name": "Old", "parallel": {"pp": 4, "microbatches": 256}, "stages": {"forward": 1}},
    {"parallel": {"pp": 4, "microbatches": 256, "schedule": "zb-h1"}, "stages": {"forward": 1},
     "annotations": {"before": "Old", "marks": [{"block": "0F1", "text": "</script> here"}]}}]})");
        QCOMPARE(testing::CommandRunner::run(
                     {"simulate", project, "--chart", folder.path("a.svg"), "--report", folder.path("a.html")})
                     .code,
                 0);
        for (const char* text : {"Before: Old", "&lt;/script&gt; here", "\u22126 (", "\u00d7 2"}) {
            VERIFY_CONTAINS(folder.bytes("a.svg"), text);
            VERIFY_CONTAINS(folder.bytes("a.html"), text);
        }
        VERIFY_CONTAINS(folder.bytes("a.html"), ",\"3B255\"]");
        QVERIFY(folder.bytes("a.html").find("</script> here") == std::string::npos);
        QCOMPARE(testing::CommandRunner::run({"simulate", project, "--chart", folder.path("a.svg"), "--unfolded"}).code,
                 0);
        QVERIFY(folder.bytes("a.svg").find("\u00d7 2") == std::string::npos);
        VERIFY_CONTAINS(testing::CommandRunner::run(
                            {"simulate", project, "--chart", folder.path("a.svg"), "--set", "annotations.before=Gone"})
                            .err,
                        "no other scenario is named 'Gone'");
    }

    void tablesLineUpUnderChineseNames() {
        std::ostringstream out;
        Console{out, out}.printTable({{"模型", "1"}, {"größe", "2"}, {"", "3"}});
        QCOMPARE(out.str(), "模型   1\ngröße  2\n       3\n");
    }

    void printsTheBubbleEquationInColourOnlyOnATerminal() {
        const Outcome plain = run({"simulate", pipeline()});
        VERIFY_CONTAINS(plain.out,
                        "0.3750 real = 0.3750 ideal + 0.0000 imbalance + 0.0000 communication + 0.0000 recompute");
        QVERIFY(plain.out.find('\x1b') == std::string::npos);
        VERIFY_CONTAINS(run({"simulate", pipeline()}, true).out, "\x1b[34m0.3750 ideal");
    }

    void settingsGoOnTopOfFiles() {
        const Json json = Json::parse(
            run({"simulate", "--set", "parallel.pp=2", pipeline(), "--json", "--critical-path", "--sensitivity"}).out);
        QCOMPARE(json["step_time"].get<double>(), 27.0);
        QCOMPARE(json["critical_path"].back().get<std::string>(), "0B7");
        QCOMPARE(json["sensitivity"].size(), 2U);
    }

    void exportedOrdersAndProjectsGiveTheSameStep() {
        const auto stepOf = [](const Outcome& outcome) { return Json::parse(outcome.out)["step_time"].get<double>(); };
        const double step =
            stepOf(run({"simulate", pipeline(), "--set", "parallel.schedule=dualpipev", "--json", "--order",
                        path("a.csv"), "--order-with-transfers", path("b.csv"), "--save", path("c.bubblescope")}));
        VERIFY_CONTAINS(readTextFile(path("b.csv")), "0UNSHARD,7UNSHARD,0F0,0SEND_F0");
        for (const char* name : {"a.csv", "b.csv", "c.bubblescope"}) {
            QCOMPARE(stepOf(run({"simulate", path(name), "--set", "stages.forward=1", "--json"})), step);
        }
    }

    void aRefusalNamesTheFileAndLeavesNoOutput() {
        const Outcome outcome = run({"simulate", pipeline(), file("times.json", R"({"stages":{"forward":[1,1,1]}})"),
                                     "--save", path("none.bubblescope")});
        QCOMPARE(outcome.code, 2);
        QCOMPARE(outcome.out, "");
        VERIFY_CONTAINS(outcome.err, "times.json: stages.forward: has 3 values");
        QCOMPARE(
            run({"simulate", pipeline(), "--save", path("none.bubblescope"), "--chart", path("no/such/folder.png")})
                .code,
            2);
        QVERIFY(!std::filesystem::exists(path("none.bubblescope")));
    }

    void optionsTakeFiniteNumbersOnly() {
        for (const char* number : {"nan", "inf", "0", "1,5"}) {
            VERIFY_CONTAINS(run({"balance", pipeline(), "--effort", number}).err, "--effort: must be a number from");
            VERIFY_CONTAINS(run({"search", pipeline(), "--time-limit", number}).err, "--time-limit: must be a number");
        }
    }

    void inspectSucceedsOnAnIncompleteScenario() {
        const Outcome outcome = run({"inspect", "--set", "model=llama2-7b"});
        QCOMPARE(outcome.code, 0);
        VERIFY_CONTAINS(outcome.out, "6738415616");
        VERIFY_CONTAINS(outcome.out, "error: parallel.microbatches: is missing");
    }

    void mistakesOnTheCommandLineAreRefused() {
        VERIFY_CONTAINS(run({"simualte"}).err, "Did you mean 'simulate'?");
        VERIFY_CONTAINS(run({"--set", "parallel.pp=2", "simulate", pipeline()}).err, "the command must come first");
        QCOMPARE(run({"simulate", "--no-such-flag"}).code, 2);
        QCOMPARE(run({"simulate"}).code, 2);
        VERIFY_CONTAINS(run({"--version"}).out, "bubblescope " + std::string(productVersion()));
        VERIFY_CONTAINS(run({"keys"}).out, "parallel.seq_splits");
    }

    void balanceTakesSappsFlagsAndPrintsMindFormersSettings() {
        const std::string profile =
            file("layers.json", R"({"layer_profile":{"body":[{"count":14,"forward":1}],"tail":{"forward":2}}})");
        const Json json = Json::parse(
            run({"balance", profile, "-s", "2", "-mb", "4", "-i", "2", "-lm", "True", "--effort", "0.1", "--json"})
                .out);
        QCOMPARE(json["derived"]["schedule"].get<std::string>(), "interleaved-less-memory");
        QCOMPARE(json["derived"]["memory_limit"].get<double>(), 56000.0);
        QCOMPARE(json["ranks"][0]["compute"], json["ranks"][1]["compute"]);
        VERIFY_CONTAINS(json["balance"]["settings"].get<std::string>(), "offset");
    }

    void shardAndGroupsPrintTheirAnswers() {
        const std::string product = file(
            "product.json",
            R"({"op":"matmul","attrs":{},"mesh":[2],"inputs":[{"shape":[8,4],"dims_mapping":[[],[0]]},{"shape":[4,6],"dims_mapping":[[],[]]}]})");
        QCOMPARE(Json::parse(run({"shard", product, "--json"}).out)["outputs"][0]["partial"].dump(), "[0]");
        QCOMPARE(
            Json::parse(
                run({"groups", "--sizes", "tp=2,dp=2", "--order", "tp-dp", "--axis", "dp", "--json"}).out)["groups"]
                .dump(),
            "[[0,2],[1,3]]");
    }

    void searchWritesItsTableAndItsBest() {
        const std::string job = smallModel();
        const Json json = Json::parse(run({"search", job, "--try", "pp=2", "--csv", path("found.csv"), "--save",
                                           path("found.bubblescope"), "--json"})
                                          .out);
        QCOMPARE(json["results"][0]["scenario"]["parallel"]["pp"].get<int>(), 2);
        VERIFY_CONTAINS(readTextFile(path("found.csv")), "Schedule");
        const auto preferred =
            std::ranges::find_if(json["results"], [](const Json& layout) { return layout["preferred"] == true; });
        QVERIFY(preferred != json["results"].end());
        QCOMPARE(Json::parse(run({"simulate", path("found.bubblescope"), "--json"}).out)["step_time"],
                 preferred->at("step_time"));
    }

    void aScriptThatRunsOutOfMemoryIsExplainedAndMended() {
        const std::string script = file("train.sh", readTextFile(sourcePath("resources/examples/out-of-memory.sh")));
        const std::string device = "--set=cluster.device=h100-80g";
        VERIFY_CONTAINS(run({"simulate", script, device}).out, "of activations for 8 micro-batches in flight");
        const Json advice = json({"advise", script, device, "--quick", "--save", path("fixed.bubblescope")});
        json({"export", path("fixed.bubblescope"), "--into", script, "--output", script});
        const Json mended = json({"simulate", script, device});
        QVERIFY(mended["fits"].get<bool>());
        VERIFY_NEAR(mended["step_time"].get<double>(), advice["suggestions"][0]["step_time"].get<double>(), 1e-6);
    }
};

BUBBLESCOPE_TEST(SimulateCommandTest)
#include "simulate_command_test.moc"
