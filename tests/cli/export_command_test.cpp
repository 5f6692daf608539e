#include "cli/command_runner.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class ExportCommandTest : public QObject, CommandRunner {
    Q_OBJECT

private slots:
    void theFlagsReadBackAsThePlan() {
        const Json exported =
            json({"export", smallModel(), "--set", "parallel.pp=2", "--set", "training.recompute=full", "--set",
                  "training.framework=megatron-te", "--to", "Megatron", "--output", path("flags.txt")});
        QCOMPARE(exported["exact"].get<bool>(), true);
        const Json read = json({"inspect", smallModel(), path("flags.txt")})["scenario"];
        QCOMPARE(read["parallel"]["pp"].get<int>(), 2);
        QCOMPARE(read["training"]["recompute"].get<std::string>(), "full");
    }

    void intoKeepsLineEndsAndTheByteOrderMark() {
        const QByteArray plain =
            QByteArray::fromStdString(readTextFile(sourcePath("tests/fixtures/configs/mindformers.yaml")));
        const auto onWindows = [](QByteArray text) {
            return ("\xEF\xBB\xBF" + text.replace("\n", "\r\n").trimmed()).toStdString();
        };
        const auto updated = [&](const std::string& content) {
            const std::string config = file("train.yaml", content);
            json({"export", config, "--set", "parallel.microbatches=48", "--to", "mindformers", "--into", config,
                  "--output", config});
            return bytes("train.yaml");
        };
        const std::string onUnix = updated(plain.toStdString());
        VERIFY_CONTAINS(onUnix, "micro_batch_num: 48");
        QCOMPARE(updated(onWindows(plain)), onWindows(QByteArray::fromStdString(onUnix)));
    }

    void aDiffLeavesTheFileAlone() {
        const std::string text = "[job]\r\n[parallelism]\r\ndata_parallel_shard_degree = 2\r\n";
        const std::string config = file("job.toml", text);
        const Outcome outcome =
            run({"export", config, "--set", "parallel.dp=4", "--set", "model=llama3-8b", "--into", config, "--diff"});
        VERIFY_CONTAINS(outcome.out, "-data_parallel_shard_degree = 2\r\n+data_parallel_shard_degree = 4\r\n");
        QCOMPARE(bytes("job.toml"), text);
        VERIFY_CONTAINS(run({"export", config, "--set", "model=llama3-8b", "--into", config, "--to", "megatron"}).err,
                        "is a file of torchtitan");
    }

    void aCopyMadeByIntoCanBeMadeAgain() {
        const std::string config = sourcePath("tests/fixtures/configs/mindformers.yaml");
        const Arguments command{"export", config, "--to",     "mindformers",
                                "--into", config, "--output", path("copy.yaml")};
        QCOMPARE(run(command).code, 0);
        QCOMPARE(run(command).code, 0);
    }
};

BUBBLESCOPE_TEST(ExportCommandTest)
#include "export_command_test.moc"
