#include "evaluate/evaluation.h"
#include "scenario/layering.h"
#include "support/loading.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"
#include "syntax/json/json_text.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class ProjectTest : public QObject {
    Q_OBJECT

private slots:
    void aSavedProjectOpensWholeWithoutItsSources() {
        Project project = loadTexts({configFixture("mindformers.yaml")}, {"name==1+1 <b>\"流\"\n"});
        project.scenarios.push_back(loadText("0F0,0B0\n", {"stages.forward=0.1"}));
        project.current = 1;
        project.view = R"({"zoom":[0.5,2]})";
        const Scratch scratch;
        writeFileAtomically(scratch.path("plan"), projectText(project, scratch.path("plan")));
        QVERIFY(isProjectFile(scratch.path("plan")));
        QVERIFY(!isProjectFile(scratch.write("scenario", "{}")));
        QVERIFY(load({.files = {scratch.path("plan")}}) == project);
        VERIFY_CONTAINS(readTextFile(scratch.path("plan")), "[2, 3, 3, 3],\n");
    }

    // This file stands for what users have saved. Never change it: every later release must open it whole.
    void aVersionOneProjectAlwaysOpens() {
        const std::filesystem::path path = sourcePath("tests/fixtures/version_1.bubblescope");
        const Project project = load({.files = {path}});
        const Json saved = readJsonFile(path);
        const Json again = parseJson(projectText(project, path));
        QCOMPARE(again.at("view").dump(), saved.at("view").dump());
        for (std::size_t index = 0; index < saved.at("scenarios").size(); ++index) {
            const Json& scenario = saved.at("scenarios").at(index);
            for (const std::string& key : leafKeys(scenario)) {
                QVERIFY2(nlohmann::json(valueAt(again.at("scenarios").at(index), key)) ==
                             nlohmann::json(valueAt(scenario, key)),
                         key.c_str());
            }
            // The last scenario holds the keys that the others leave out, and is no real run.
            QVERIFY(index + 1 == project.scenarios.size() || evaluate(project.scenarios[index]).analysis.stepTime > 0);
        }
    }

    // Nor may this one change. It has each word that a key of version 1 takes, and each schedule.
    void everyChoiceOfVersionOneStillOpens() {
        const std::filesystem::path path = sourcePath("tests/fixtures/version_1_choices.bubblescope");
        const Project project = load({.files = {path}});
        const Json saved = readJsonFile(path).at("scenarios");
        QCOMPARE(project.scenarios.size(), saved.size());
        for (std::size_t index = 0; index < saved.size(); ++index) {
            const Scenario& scenario = project.scenarios[index];
            for (const std::string& key : leafKeys(saved[index])) {
                QCOMPARE(valueOf(scenario, key), valueAt(saved[index], key).dump());
            }
            QVERIFY(!scenario.stages || evaluate(scenario).analysis.stepTime > 0);
        }
    }

    // Nor may this one. It has the keys and words that version 2 adds, a search and a sweep.
    void aVersionTwoProjectAlwaysOpens() {
        const std::filesystem::path path = sourcePath("tests/fixtures/version_2.bubblescope");
        const Project project = load({.files = {path}});
        const Json saved = readJsonFile(path);
        const Json again = parseJson(projectText(project, path));
        const auto isKept = [](const Json& before, const Json& after) {
            return std::ranges::all_of(leafKeys(before), [&](const std::string& key) {
                return nlohmann::json(valueAt(after, key)) == nlohmann::json(valueAt(before, key));
            });
        };
        for (const char* part : {"view", "search", "comparison"}) {
            QVERIFY2(isKept(saved.at(part), again.at(part)), part);
        }
        QCOMPARE(project.scenarios.size(), saved.at("scenarios").size());
        for (std::size_t index = 0; index < project.scenarios.size(); ++index) {
            const Scenario& scenario = project.scenarios[index];
            QVERIFY2(isKept(saved.at("scenarios").at(index), again.at("scenarios").at(index)), scenario.name.c_str());
            // Those named so only hold keys, and are no real runs.
            QVERIFY(scenario.name.starts_with("keys:") || evaluate(scenario).analysis.stepTime > 0);
        }
        QCOMPARE(restoredSearch(project.studies.search.value()).layouts.size(), 2U);
    }

    void versionOneOriginsBecomeKeys() {
        const Scenario scenario = loadText(R"({"format_version": 1, "scenarios": [{
    "model": {"mtp_layers": 1}, "parallel": {"zero_stage": 3},
    "provenance": {"origins": {"model.mtp_layers": "a.yaml: model.model_config.mtp_depth",
                               "parallel.zero_stage": "ds.json: zero_optimization.stage"}}}]})");
        COMPARE_KEY(scenario, "parallel.zero_engine", R"("deepspeed")");
        COMPARE_KEY(scenario, "training.offsets_count_mtp", "true");
    }

    void laterLayersApplyToEveryScenario() {
        const Project project =
            loadTexts({R"({"format_version": 1, "current": 1, "scenarios": [{"name": "a"}, {"name": "b"}]})",
                       "parallel: {pp: 2}"},
                      {"parallel.tp=4"});
        QCOMPARE(project.current, 1);
        for (const Scenario& scenario : project.scenarios) {
            COMPARE_KEY(scenario, "parallel", R"({"pp":2,"tp":4})");
        }
    }

    void aNewerOrDamagedProjectIsRefused() {
        VERIFY_CONTAINS(refusalOfText(R"({"format_version": 3, "scenarios": [{"future": 1}]})"),
                        "is 3, but this release reads up to 2");
        VERIFY_CONTAINS(refusalOfText(R"({"format_version": 1, "scenarios": []})"), "at least one scenario");
        VERIFY_CONTAINS(refusalOfText(R"({"format_version": 1, "scenarios": [{}], "current": 1})"), "current must be");
        VERIFY_CONTAINS(refusalOfText(R"({"format_version": 1, "scenarios": [{}, {"nmae": 1}]})"),
                        "scenario 2: nmae: unknown key");
    }
};

BUBBLESCOPE_TEST(ProjectTest)
#include "project_test.moc"
