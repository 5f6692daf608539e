#include "evaluate/evaluation.h"
#include "replay/measured_findings.h"
#include "replay/waterfall.h"
#include "setup/key_scope.h"
#include "support/loading.h"
#include "syntax/files.h"
#include "trace/step_figures.h"
#include "trace/trace_export.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sqlite3.h>

using namespace bubblescope;
using namespace bubblescope::testing;

class RealTracesTest : public QObject {
    Q_OBJECT

    /// Recorded with PyTorch 2.13 under gloo. Each stage sleeps 20 ms in a forward, and twice that in a backward.
    static Scenario recorded(std::string_view name) {
        return load({{sourcePath("tests/fixtures/traces") / name}}).scenarios[0];
    }

    struct MadeEvent {
        std::string category;
        std::string name;
        double start;
        double length;
        int correlation = 0;
    };

    /// One device with two micro-batches. The host runs far ahead, and another thread launches the backwards.
    static std::vector<MadeEvent> gpuStep(int step, double attention) {
        const double origin = step * 1e6;
        std::vector<MadeEvent> events{{"user_annotation", fmt::format("ProfilerStep#{}", step), origin, 1000}};
        double device = origin + 5000;
        const auto launch = [&](double at, const char* kernel, double length) {
            const int correlation = step * 1000 + static_cast<int>(events.size());
            events.push_back({"cuda_runtime", "cudaLaunchKernel", origin + at, 1, correlation});
            events.push_back({"kernel", kernel, device, length, correlation});
            device += length;
        };
        for (double at = 10; const char* label : {"PP:0F0", "PP:0B0", "PP:0F1", "PP:0B1"}) {
            events.push_back({"user_annotation", label, origin + at, 90});
            launch(at + 5, "nvjet_tst_256x128", 10'000);
            launch(at + 10, "ncclDevKernel_AllGather", 1000);
            device += 500;
            launch(at + 15, "flash_fwd_kernel", attention);
            at += 100;
        }
        launch(600, "ncclDevKernel_ReduceScatter", 3000);
        launch(700, "multi_tensor_apply_kernel", 2000);
        return events;
    }

    static std::string chromeText(const std::vector<MadeEvent>& events) {
        Json list = Json::array();
        for (const auto& [category, name, start, length, correlation] : events) {
            list.push_back({{"ph", "X"},
                            {"cat", category},
                            {"name", name},
                            {"pid", 1},
                            {"tid", category},
                            {"ts", start},
                            {"dur", length},
                            {"args", {{"correlation", correlation}}}});
        }
        return Json{{"distributedInfo", {{"rank", 0}, {"world_size", 1}}}, {"traceEvents", list}}.dump();
    }

    static double changeOf(const Waterfall& waterfall, std::string_view name) {
        return std::ranges::find(waterfall.parts, name, &WaterfallPart::name)->change();
    }

private slots:
    void blocksAreFoundWithoutLabels() {
        const Scenario plain = recorded("1f1b");
        QCOMPARE(keptTraceOf(plain)->dialect, "autograd events");
        COMPARE_KEY(plain, "parallel.schedule", R"("1f1b")");
        QCOMPARE(plain.parallel.microbatches, 4);
        // Its second stage sleeps half as long again: 20 + 4 x 90 + 40 ms.
        VERIFY_NEAR(*plain.measured->stepTime, 0.43, 0.02);
        QCOMPARE(std::ranges::count(measuredFindings(evaluate(plain)), FindingKind::SlowStage, &Finding::kind), 1);
        QCOMPARE(recorded("1f1b.tar.gz").measured->stepTime, plain.measured->stepTime);

        const Scenario frames = recorded("1f1b-frames");
        QCOMPARE(keptTraceOf(frames)->dialect, "Python frames");
        VERIFY_NEAR(*frames.measured->stepTime, 0.315, 0.02);
    }

    void accumulationMakesEachRunAStep() {
        const Scenario scenario = recorded("interleaved-accumulation");
        QCOMPARE(scenario.parallel.microbatches, 2);
        QCOMPARE(keptTraceOf(scenario)->steps.size(), 4U);
        VERIFY_CONTAINS(problemsOf(scenario), "runs the pipeline 2 times");
    }

    void kernelsTimeTheBlocksAndAreKeptAsSums() {
        const Scenario scenario = reopened(loadTexts({chromeText(gpuStep(5, 4000))})).scenarios[0];
        VERIFY_NEAR(*scenario.measured->stepTime, 4 * 0.0155, 1e-9);
        const StepSums& sums = keptTraceOf(scenario)->sums;
        QCOMPARE(sums.byKind, (std::vector<std::vector<double>>{{0.04, 0.016, 0, 0.004, 0, 0.002}}));
        QCOMPARE(sums.closings, (std::vector<StepClosing>{{0.005, 0.002, 0.003}}));
        QCOMPARE(kernelsOf(evaluate(scenario), {ActionKind::Backward, 0, 1}).at(0).name, "nvjet_tst_256x128");
    }

    void cyclesJoinAndStrayBytesPass() {
        const std::string later = replaced(chromeText(gpuStep(9, 4000)), "cudaLaunchKernel", "cuda\x01\xff");
        const Scenario scenario = loadTexts({later, chromeText(gpuStep(5, 4000))}).scenarios[0];
        QCOMPARE(keptTraceOf(scenario)->steps, (std::vector{5, 9}));
        QCOMPARE(keptTraceOf(scenario)->replicas.size(), 1U);
    }

    void nsightExportsReadAsKinetoDoes() {
        const Scratch scratch;
        std::string script =
            "CREATE TABLE StringIds (id, value); CREATE TABLE NVTX_EVENTS (start, end, text, textId, globalTid);"
            "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, correlationId, globalTid);"
            "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, globalPid, demangledName); BEGIN;";
        constexpr std::int64_t process = std::int64_t{77} << 24;
        for (const auto& [category, name, start, length, correlation] : gpuStep(5, 4000)) {
            const std::string times = fmt::format("{:.0f}, {:.0f}", start * 1e3, (start + length) * 1e3);
            script += category == "kernel" ? fmt::format("INSERT INTO StringIds VALUES ({1}, '{2}'); INSERT INTO "
                                                         "CUPTI_ACTIVITY_KIND_KERNEL VALUES ({0}, {1}, {3}, {1});",
                                                         times, correlation, name, process)
                      : category == "cuda_runtime"
                          ? fmt::format("INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ({}, {}, {});", times,
                                        correlation, process + 2)
                          : fmt::format("INSERT INTO NVTX_EVENTS VALUES ({}, '{}, op_id = 4', NULL, {});", times, name,
                                        process + 1);
        }
        sqlite3* database = nullptr;
        sqlite3_open(scratch.path("run.sqlite").c_str(), &database);
        QCOMPARE(sqlite3_exec(database, (script + "COMMIT;").c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
        sqlite3_close(database);
        QCOMPARE(keptTraceOf(load({{scratch.path("run.sqlite")}}).scenarios[0])->sums,
                 keptTraceOf(loadText(chromeText(gpuStep(5, 4000))))->sums);
        VERIFY_CONTAINS(refusalOfText("SQLite format 3 and no more"), "Nsight Systems");
    }

    void aWaterfallNamesWhatChangedAndAddsUp() {
        const Evaluation fast = evaluate(loadText(chromeText(gpuStep(5, 4000))));
        const Evaluation slow = evaluate(
            loadText(chromeText(gpuStep(5, 9000)), {"model=gpt2", "cluster.device=h100-80g", "training.seq_len=1024"}));
        const Waterfall traces = waterfallBetween(fast, slow).value();
        VERIFY_NEAR(traces.to - traces.from, 0.02, 1e-9);
        VERIFY_NEAR(changeOf(traces, "Attention kernels"), 0.02, 1e-9);
        VERIFY_CONTAINS(traces.summary(), "attention kernels");

        for (const char* used : {"model", "cluster.device"}) {
            QCOMPARE(std::ranges::count(slow.diagnostics, used, &Diagnostic::key), 0);
            QVERIFY(settingApplies(used, slow.scenario) && !settingApplies(used, fast.scenario));
        }
        Scenario whatIf = slow.scenario;
        whatIf.parallel.microbatches = 7;
        QCOMPARE(std::ranges::count(evaluate(whatIf).diagnostics, "model", &Diagnostic::key), 1);

        const Waterfall predicted = waterfallOf(slow).value();
        QCOMPARE(predicted.from, slow.prediction->analysis.stepTime);
        VERIFY_NEAR(predicted.to, 0.087, 1e-9);
        for (const WaterfallPart& part :
             predicted.parts) { // One rank waits for nobody, so the named parts hold it all.
            QVERIFY2(part.name != "Waiting for a peer" || std::abs(part.change()) < 1e-9, part.name.c_str());
        }
    }

    void oneSlowBlockMakesNoSlowStage() {
        Timeline timeline =
            evaluate(scenarioOf(R"({"parallel": {"pp": 3, "microbatches": 6}, "stages": {"forward": 1}})")).timeline;
        timeline.ranks[1].blocks[3].end += 30;
        QCOMPARE(slownessByCell(timeline), (std::vector<double>{1, 1, 1}));
    }

    void exportedSlicesNeverOverlap() {
        const Evaluation evaluation =
            evaluate(scenarioOf(R"({"parallel": {"pp": 2, "microbatches": 40}, "stages": {"forward": 0.3137}})"));
        std::map<std::pair<int, int>, double> ends;
        const Json trace = Json::parse(chromeTraceText(evaluation.timeline, ""));
        for (const Json& event : trace["traceEvents"]) {
            if (event["ph"] == "X") {
                double& end = ends[{event["pid"], event["tid"]}];
                QVERIFY(end <= event["ts"].get<double>());
                end = event["ts"].get<double>() + event["dur"].get<double>();
            }
        }
    }

    void aSnapshotGivesItsPeakAndIsNeverRun() {
        const Scenario scenario = recorded("snapshot.pickle");
        QCOMPARE(scenario.measured->peakMemory, 35.0);
        QCOMPARE(scenario.measured->reservedMemory, 40.0);
        VERIFY_CONTAINS(refusalOfText("\x80\x04"
                                      "cos\nsystem\n."),
                        "more than plain data");
        VERIFY_CONTAINS(refusalOfText(readFileStart(sourcePath("tests/fixtures/traces/snapshot.pickle"), 90)),
                        "cut off");
    }

    void anOutOfMemoryMessageGivesWhatWasNeeded() {
        const Scenario newer =
            loadText("[rank3]: CUDA out of memory. Tried to allocate 512.00 MiB. GPU 3 has a total capacity of 79.15 "
                     "GiB. Of the allocated memory\r\n"
                     "70.00 GiB is allocated by PyTorch, and 5.00 GiB is reserved by PyTorch but unallocated.");
        QCOMPARE(newer.measured->failedMemory, 70.5);
        QCOMPARE(newer.measured->reservedMemory, 75.0);
        const char* older = "CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 79.35 GiB total capacity; 74.00 "
                            "GiB already allocated; 1 GiB free)";
        QCOMPARE(loadText(older).measured->failedMemory, 76.0);
        VERIFY_CONTAINS(refusalOfText("CUDA out of memory. Tried to allocate 2.00 GiB."), "cut off");
    }
};

BUBBLESCOPE_TEST(RealTracesTest)
#include "real_traces_test.moc"
