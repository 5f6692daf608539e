#include "cli/command_runner.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class ProjectSourcesTest : public QObject, CommandRunner {
    Q_OBJECT

    [[nodiscard]] std::string script(const std::string& name, const std::string& before) const {
        return file(
            name,
            "#!/bin/bash\n" + before +
                "torchrun --nproc_per_node 8 train.py --num-layers 4 --hidden-size 512 --num-attention-heads 8 "
                "--vocab-size 1024 --seq-length 512 --max-position-embeddings 512 --micro-batch-size 1 "
                "--global-batch-size 8 --tensor-model-parallel-size $TP --use-distributed-optimizer $FLAGS $MORE\n");
    }

    static Arguments onADevice(Arguments command) {
        command.insert(command.end(), {"--set", "cluster.device=h100-80g"});
        return command;
    }

private slots:
    void aProjectKeepsOnlyTheValuesThatSettingsComeFrom() {
        const std::string project = path("secrets.bubblescope");
        const std::string launch = script("secrets.sh", "if [ -z \"$KEY\" ]; then exit 1; else STORE=1; fi\n"
                                                        "[ \"x$TOKEN\" != x ] && FLAGS=--bf16\nTP=${TP:-4}\n");
        json(onADevice({"simulate", launch, "--env", "KEY=hunter2key", "--env", "TOKEN=hunter2token", "--env", "TP=4",
                        "--env", "MORE=--api-key hunter2word --recompute-granularity selective", "--env",
                        "UNUSED=hunter2", "--save", project}));
        QVERIFY(bytes("secrets.bubblescope").find("hunter2") == std::string::npos);
        const Json provenance = Json::parse(bytes("secrets.bubblescope"))["scenarios"][0]["provenance"];
        QCOMPARE(provenance["variables"].dump(),
                 R"({"MORE":"--api-key withheld --recompute-granularity selective","TP":"4"})");
        QCOMPARE(provenance["withheld"].dump(), R"(["TOKEN"])");
        QCOMPARE(json({"inspect", project, "--reload"})["scenario"].dump(),
                 json({"inspect", project})["scenario"].dump());
    }

    void aVariableThatIsOnlyTestedIsNeverAskedFor() {
        const auto problems = [&](const std::string& before) {
            return json({"inspect", script("tested.sh", before)})["diagnostics"].dump();
        };
        for (const char* test :
             {"[ -n \"$KEY\" ]", "[ ! -z $KEY ]", "[[ -v KEY ]]", "[ \"$KEY\" ]", "[ \"$KEY\" != \"\" ]"}) {
            QVERIFY2(problems(fmt::format("TP=1; if {}; then UPLOAD=1; fi\n", test)).find("KEY") == std::string::npos,
                     test);
        }
        const std::string chosen = problems("if [ -n \"$KEY\" ]; then TP=2; fi\n");
        VERIFY_CONTAINS(chosen, "--env TP=VALUE");
        VERIFY_CONTAINS(chosen, "its real value is not needed");
        VERIFY_CONTAINS(problems("if [ -n \"$SIZE\" ]; then [ $SIZE = big ] && TP=8; fi\n"), "--env SIZE=VALUE");
    }

    void anOlderProjectLosesItsSecretsWithOrWithoutItsScript() {
        const std::string launch = script("old.sh", "[ -z \"$KEY\" ] && exit 1\n");
        Json scenario = json(onADevice({"inspect", launch, "--env", "TP=4"}))["scenario"];
        for (const std::string& source : {launch, std::string("/home/someone/gone.sh")}) {
            scenario["provenance"] = {{"files", {source}}, {"variables", {{"KEY", "hunter2"}, {"TP", "4"}}}};
            const std::string project =
                file("old.bubblescope", Json{{"format_version", 1}, {"scenarios", {scenario}}}.dump());
            json({"simulate", project, "--save", project});
            QCOMPARE(Json::parse(bytes("old.bubblescope"))["scenarios"][0]["provenance"]["variables"].dump(),
                     R"({"TP":"4"})");
        }
    }

    void noOutputNamesTheUsersFolder() {
        std::filesystem::copy_file(sourcePath("tests/fixtures/traces/timers.json.gz"), path("timers.json.gz"));
        const std::string launch = script("paths.sh", "TP=1\nsource " + path("lost.sh") + "\n");
        for (const Arguments& input :
             {onADevice({"simulate", launch, "--ignore", "all"}), Arguments{"simulate", path("timers.json.gz")}}) {
            Arguments command = input;
            command.insert(command.end(), {"--save", path("paths.bubblescope"), "--report", path("paths.html")});
            for (const std::string& text : {json(command).dump(), bytes("paths.bubblescope"), bytes("paths.html")}) {
                QVERIFY(text.find(path("")) == std::string::npos);
            }
        }
        json({"simulate", path("paths.bubblescope"), "--set", "measured.options.warmup_steps=0"});
    }

    void aCopyInAnotherFolderNoticesAndReloadsItsOwnSources() {
        file("mine/configs/sizes.sh", "TP=2\n");
        const std::string launch = script("mine/configs/run.sh", "source sizes.sh\n");
        json(onADevice(
            {"simulate", launch, "--set", "parallel.zero_stage=null", "--save", path("mine/plan.bubblescope")}));
        std::filesystem::rename(path("mine"), path("theirs"));
        const std::string project = path("theirs/plan.bubblescope");
        QVERIFY(json({"inspect", project})["diagnostics"].dump().find("differs") == std::string::npos);

        file("theirs/configs/sizes.sh", "TP=4\n");
        const Json stale = json({"simulate", project});
        QCOMPARE(stale["scenario"]["parallel"]["tp"].get<int>(), 2);
        VERIFY_CONTAINS(stale["diagnostics"].dump(), "sizes.sh differs from what the project holds");
        const Json fresh = json({"simulate", project, "--reload"});
        QCOMPARE(fresh["scenario"]["parallel"]["tp"].get<int>(), 4);
        QVERIFY(!fresh["scenario"]["parallel"].contains("zero_stage"));
        QVERIFY(fresh["diagnostics"].dump().find("differs") == std::string::npos);
    }
};

BUBBLESCOPE_TEST(ProjectSourcesTest)
#include "project_sources_test.moc"
