#include "base/text.h"
#include "evaluate/evaluation.h"
#include "project/sources.h"
#include "report/figures.h"
#include "support/loading.h"

#include <QProcess>
#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string argumentDump(int layers) {
    return fmt::format("------ arguments ------\n  bf16 ........ True\n  global_batch_size ........ 32\n  "
                       "group_query_attention ........ False\n"
                       "  hidden_size ........ 512\n  micro_batch_size ........ 1\n  num_attention_heads ........ 8\n  "
                       "num_layers ........ {}\n  num_query_groups ........ 1\n"
                       "  seq_length ........ 1024\n  transformer_impl ........ local\n  vocab_size ........ 1000\n  "
                       "world_size ........ 8\n------ end of arguments ------\n",
                       layers);
}

std::string stepLines(std::initializer_list<int> milliseconds, int batch = 32) {
    std::string text;
    for (const int time : milliseconds) {
        text += fmt::format(" iteration 1/ 9 | elapsed time per iteration (ms): {} | global batch size:    {} |\n",
                            time, batch);
    }
    return text;
}

/// As a launcher passes on the output of rank 0, between that of another.
std::string launched(std::string_view output) {
    std::string text;
    int second = 10;
    for (const std::string_view line : splitAt(output, "\n")) {
        second = 10 + ((second + 1) % 50);
        text +=
            fmt::format("[2025-01-02 03:04:{0}] 0: \x1b[32m{1}\x1b[0m\r\n[2025-01-02 03:04:{0}] 1:   \"noise\": 3,\n",
                        second, line);
    }
    return text;
}

} // namespace

class LogsTest : public QObject {
    Q_OBJECT

private slots:
    void prefixesColoursAndZeroBytesChangeNothing() {
        const std::string log = argumentDump(4) + stepLines({9000, 510, 500, 490});
        const Json clean = writeSettings(loadText(log));
        QCOMPARE(clean.at("measured").at("step_time").get<double>(), 0.49);
        QVERIFY(writeSettings(loadText(std::string(100, '\0') + launched(log))) == clean);
        std::string wide = "\xFF\xFE";
        for (const char character : log) {
            wide += {character, '\0'};
        }
        QVERIFY(writeSettings(loadText(wide)) == clean);
    }

    void gluedOutputIsNoPartOfAValue() {
        const std::string dump = argumentDump(4);
        COMPARE_KEY(loadText(replaced(dump, "False", "Falsesetting the seed")), "model.kv_heads", "8");
        COMPARE_KEY(loadText(replaced(dump, "512", "512[rank3]: NCCL")), "model.hidden", "512");
        COMPARE_KEY(loadText(replaced(dump, "local", "localNCCL version 2")), "training.framework", R"("megatron")");
        const Scenario unclear = loadText(replaced(dump, "1024", "10243: a rank's line"));
        COMPARE_KEY(unclear, "training.seq_len", "null");
        VERIFY_CONTAINS(problemsOf(unclear), "runs into other output");
    }

    void theLastWholeRunCounts() {
        const std::string cut = argumentDump(8).substr(0, 260);
        const Scenario scenario =
            loadText(argumentDump(2) + stepLines({100, 100}) + argumentDump(4) + stepLines({200, 200}) + cut);
        COMPARE_KEY(scenario, "model.layers", "4");
        COMPARE_KEY(scenario, "measured.step_time", "0.2");
        VERIFY_CONTAINS(problemsOf(loadText(cut)), "cut off");
    }

    void stepsOfAnotherBatchAreNotTaken() {
        COMPARE_KEY(loadText(argumentDump(4) + stepLines({100, 100, 100, 100, 100}, 16) + stepLines({200, 200})),
                    "measured.step_time", "0.2");
        const Scenario ramping = loadText(argumentDump(4) + stepLines({100, 100}, 16));
        COMPARE_KEY(ramping, "measured", "null");
        VERIFY_CONTAINS(problemsOf(ramping), "a batch of 16, not 32");
    }

    void aRunThatDiedGivesWhatItNeededAndNoPeak() {
        const std::string start = argumentDump(4) + "[Rank 0] (after 1 iterations) memory (MB) | allocated: 9 | max "
                                                    "allocated: 1024 | reserved: 9 | max reserved: 2048\n";
        const std::string failure =
            "[rank3]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 512.00 MiB. "
            "Of the allocated memory 70.00 GiB is allocated by PyTorch, and\n";
        const Scenario died = loadText(start + failure);
        COMPARE_KEY(died, "model.layers", "4");
        COMPARE_KEY(died, "measured.failed_memory", "70.5");
        COMPARE_KEY(died, "measured.peak_memory", "null");
        const Scenario recovered = loadText(start + failure + stepLines({100, 100}));
        COMPARE_KEY(recovered, "measured.failed_memory", "null");
        COMPARE_KEY(recovered, "measured.peak_memory", "1");
    }

    void settingsInsideALogReadAsTheirFile() {
        const std::string yaml = configFixture("bridge.yaml");
        const Scenario bridge = loadText(
            launched("------- Task Configuration -------\n" + yaml + "\nmem-max-allocated-gigabytes: 10.737418 |"));
        QVERIFY(bridge.training == loadText(yaml).training && bridge.parallel == loadText(yaml).parallel);
        VERIFY_NEAR(bridge.measured->peakMemory.value_or(0), 10, 1e-5);

        const std::string json = configFixture("torchtitan_main.json");
        const std::string step = "step: 10  loss: 7.1  memory: 12.50GiB(15.8%)  tps: 8,192  mfu: 3%\n";
        const Scenario titan = loadText(launched("[titan] INFO - Running with configs: " + json + step + step));
        QVERIFY(titan.training == loadText(json).training);
        COMPARE_KEY(titan, "measured.step_time", "1"); // 64 sequences of 2,048 tokens on 16 devices.
        COMPARE_KEY(titan, "measured.reserved_memory", "12.5");
        COMPARE_KEY(loadTexts({json, step + step}).scenarios[0], "measured.step_time", "1");
        VERIFY_CONTAINS(refusalOfText("Running with configs: " + json.substr(0, 900)), "cut off");
    }

    void aScriptThatQuotesAStepIsNoLog() {
        COMPARE_KEY(loadText("# elapsed time per iteration (ms): 500\nrun --num-layers 6\n"), "model.layers", "6");
    }

    void aLogMayBeGzipAndLargerThanAConfig() {
        const Scratch folder;
        const auto plain = folder.write("run.log", std::string(17 << 20, '\0') + argumentDump(4));
        QCOMPARE(QProcess::execute("gzip", {"--keep", QString::fromStdString(plain.string())}), 0);
        for (const auto& path : {plain, folder.path("run.log.gz")}) {
            const Scenario scenario = load({.files = {path}}).scenarios[0];
            COMPARE_KEY(scenario, "model.layers", "4");
            QVERIFY(SourceCheck().of(scenario).changed.empty());
        }
    }

    void theHeadlineComparesOnlyTheSameJob() {
        const std::string log =
            argumentDump(4) + stepLines({500, 500}) + "[Rank 0] memory (MB) | allocated: 100 | max allocated: 2048 |\n";
        const auto measuredTiles = [&](const char* setting) {
            std::string text;
            for (const auto& tile :
                 headlineFigures(evaluate(loadText(log, {"cluster.device=h100-80g", setting}))).tiles) {
                text += tile.label.starts_with("Measured") ? tile.value + ", " + tile.note + "; " : "";
            }
            return text;
        };
        VERIFY_CONTAINS(measuredTiles("name=run"), "500 ms, the estimate is -");
        VERIFY_CONTAINS(measuredTiles("name=run"), "2 GiB, the estimate is");
        VERIFY_CONTAINS(measuredTiles("parallel.tp=2"), "500 ms, before your changes");
    }
};

BUBBLESCOPE_TEST(LogsTest)
#include "logs_test.moc"
#include "scenario/scenario_json.h"
