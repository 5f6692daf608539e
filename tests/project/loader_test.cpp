#include "scenario/layering.h"
#include "support/loading.h"

#include <clocale>

using namespace bubblescope;
using namespace bubblescope::testing;

class LoaderTest : public QObject {
    Q_OBJECT

private slots:
    void laterLayersWinAndOriginsFollow() {
        const Scenario scenario =
            loadTexts({R"({"parallel": {"pp": 2, "tp": 2, "cp": 2}})", "parallel:\n  tp: 4\n"}, {"parallel.cp=8"})
                .scenarios[0];
        QCOMPARE(valueOf(scenario, "parallel"), R"({"pp":2,"tp":4,"cp":8})");
        QCOMPARE(originOf(scenario, "parallel.pp").text(), "layer1");
        QCOMPARE(originOf(scenario, "parallel.tp").text(), "layer2");
        QCOMPARE(originOf(scenario, "parallel.cp").text(), "user");
        QCOMPARE(originOf(scenario, "parallel.ep").text(), "default");
        QCOMPARE(scenario.name, "layer1");
    }

    void settingsAreJsonElseText() {
        const Scenario scenario =
            loadText("{}", {"name=1.50", "stages.forward=[1, 2.5]", " parallel.schedule = gpipe",
                            "parallel.sequence_parallel=True", "parallel.pp=2", "parallel.pp=null"});
        QCOMPARE(scenario.name, "1.50");
        QCOMPARE(valueOf(scenario, "stages.forward"), "[1,2.5]");
        QCOMPARE(valueOf(scenario, "parallel"), R"({"sequence_parallel":true,"schedule":"gpipe"})");
    }

    void oneSettingDoesNotReplaceAnother() {
        const Scenario scenario = loadText("{}", {"parallel.dp=2", "cluster.devices=16"});
        QCOMPARE(valueOf(scenario, "parallel.dp"), "2");
        QCOMPARE(valueOf(scenario, "cluster.devices"), "16");
    }

    void badSettingsAreRefusedByKey() {
        const auto refusalOfSetting = [](const char* setting) { return refusalOf([&] { loadText("{}", {setting}); }); };
        VERIFY_CONTAINS(refusalOfSetting("parallel.pp"), "KEY=VALUE");
        VERIFY_CONTAINS(refusalOfSetting("parallel.pp=2.5"), "parallel.pp: must be a whole number");
        VERIFY_CONTAINS(refusalOfSetting("p2p.time=0,5"), "point for decimals");
        VERIFY_CONTAINS(refusalOfSetting("p2p.time=1e999"), "p2p.time");
        VERIFY_CONTAINS(refusalOfSetting("stages.forward=[1,"), "malformed JSON");
        VERIFY_CONTAINS(refusalOfSetting("paralel.pp=2"), "parallel");
        VERIFY_CONTAINS(refusalOfSetting("..=2"), "not a key");
    }

    void savedFormsReadLikeCleanOnes() {
        const std::string clean = valueOf(loadText("{\"p2p\": {\n\"time\": 1.5}}"), "p2p");
        QCOMPARE(valueOf(loadText("\xEF\xBB\xBF{\"p2p\": {\r\n\"time\": 1.5}}\r\n"), "p2p"), clean);
        QCOMPARE(valueOf(loadText("// it's \"NaN\n{\"p2p\": /* \" */ {\"time\": 1.5}}"), "p2p"), clean);
        QCOMPARE(valueOf(loadText("# caf\xE9\rp2p:\r  time: 1.5\r"), "p2p"), clean);
        QCOMPARE(valueOf(loadText("```yaml\np2p:\n\u00A0 time:\u00A01.5\n```\n"), "p2p"), clean);
        QCOMPARE(loadText("{\"name\": \"NaN \\\" Infinity\"}").name, "NaN \" Infinity");
    }

    void numbersIgnoreTheLocale() {
        // NOLINTBEGIN(concurrency-mt-unsafe)
        const std::string before = std::setlocale(LC_ALL, nullptr);
        if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) {
            QSKIP("The German locale is not installed.");
        }
        const std::vector times{loadText(R"({"p2p": {"time": 1.5}})").p2p.time, loadText("p2p: {time: 1.5}").p2p.time,
                                loadText("[p2p]\ntime = 1.5").p2p.time, loadText("{}", {"p2p.time=1.5"}).p2p.time};
        QVERIFY(std::setlocale(LC_ALL, before.c_str()) != nullptr);
        // NOLINTEND(concurrency-mt-unsafe)
        QVERIFY(times == std::vector<std::optional<double>>(4, 1.5));
    }

    void malformedFilesAreRefusedWithFileAndLine() {
        VERIFY_CONTAINS(refusalOfText("{\"parallel\": {\n\"pp\": 4,}}"), "layer1: line 2: malformed JSON");
        VERIFY_CONTAINS(refusalOfText("parallel:\n  pp: 4\n tp: [2\n"), "layer1: line 3: malformed YAML");
        VERIFY_CONTAINS(refusalOfText("[parallel]\npp = 4\ntp 2\n"), "layer1: line 3: malformed TOML");
        VERIFY_CONTAINS(refusalOfText(" \n"), "layer1: the file is empty");
        VERIFY_CONTAINS(refusalOfText("Dear reader"), "no known format");
        VERIFY_CONTAINS(refusalOfText(std::string("{\0}\0", 4)), "UTF-16 without its byte order mark");
        QCOMPARE(refusalOfText(std::string("\xFF\xFE{\0}\0", 6)).c_str(), "");
        QCOMPARE(refusalOfText(std::string("\xFE\xFF\0{\0}", 6)).c_str(), "");
        VERIFY_CONTAINS(refusalOf([] { load({.files = {"no/such.json"}}); }), "no/such.json: cannot be read");
    }

    void repeatedKeysAreRefused() {
        VERIFY_CONTAINS(refusalOfText("{\"parallel\": {\"pp\": 4,\n\"pp\": 2}}"),
                        "line 2: the key parallel.pp is given twice");
        VERIFY_CONTAINS(refusalOfText("parallel:\n  pp: 4\n  pp: 2\n"), "line 3: the key parallel.pp is given twice");
    }

    void numbersThatAreNotFiniteAreRefusedByKey() {
        for (const char* number : {"NaN", "Infinity", "-Infinity", "1e999"}) {
            VERIFY_CONTAINS(refusalOfText(fmt::format("{{\"p2p\": {{\"time\": {}}}}}", number)), "p2p.time: ");
        }
        VERIFY_CONTAINS(refusalOfText("p2p: {time: .inf}"), "p2p.time: ");
        VERIFY_CONTAINS(refusalOfText("parallel: {pp: 010}"), "parallel.pp: ");
    }

    void mergeKeysYieldToKeysThatAreWritten() {
        const Scenario scenario =
            loadText("parallel:\n  pp: 2\n  <<: [&a {pp: 3, tp: 4}, {tp: 5, cp: 6}, *a]\n  cp: 7\n");
        QCOMPARE(valueOf(scenario, "parallel"), R"({"pp":2,"tp":4,"cp":7})");
    }

    void limitsAreEnforced() {
        VERIFY_CONTAINS(refusalOfText("{" + std::string(16 << 20, ' ') + "}"), "size limit of 16 MiB");
        VERIFY_CONTAINS(refusalOfText("{\"name\": " + std::string(100'000, '[')), "limit of 64 levels");
        VERIFY_CONTAINS(refusalOfText("name: " + std::string(100'000, '[')), "limit of 64 levels");
        std::string bomb = "a0: &a0 [x, x, x, x]\n";
        std::string chain = "a0: &a0 []\n";
        std::string table = "[a";
        for (int level = 1; level < 400; ++level) {
            bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
            chain += fmt::format("a{0}: &a{0} [*a{1}]\n", level, level - 1);
            table += ".a";
        }
        VERIFY_CONTAINS(refusalOfText(bomb), "limit of a million nodes");
        VERIFY_CONTAINS(refusalOfText(chain), "limit of 64 levels");
        VERIFY_CONTAINS(refusalOfText(table + "]"), "limit of 64 levels");
        VERIFY_CONTAINS(refusalOfText("name: &a [*a]"), "inside its own anchor");
    }

    void bytesThatAreNotUtf8CannotSpoilASave() {
        const Project project = loadTexts({"x\xFF; ; y,; INPUT\ny; x\xFF,; ; RELU\n"});
        QVERIFY(reopened(project) == project);
    }

    void pathsMayBeInAnyScript() {
        const Scratch scratch;
        const auto nameOfFile = [&](std::string_view name) {
            return load({.files = {scratch.write(name, "{}")}}).scenarios[0].name;
        };
        QCOMPARE(nameOfFile("流水线 é.json"), "流水线 é");
        QCOMPARE(nameOfFile("caf\xE9.json"), "caf\uFFFD");
        std::filesystem::remove(scratch.path("caf\xE9.json")); // Qt cannot name it.
    }
};

BUBBLESCOPE_TEST(LoaderTest)
#include "loader_test.moc"
