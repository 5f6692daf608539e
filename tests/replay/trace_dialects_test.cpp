#include "replay/trace_samples.h"
#include "schedule/notation.h"
#include "trace/trace_export.h"

#include <fmt/ranges.h>

#include <map>
#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string tracedScenario(std::string_view schedule, int chunks,
                           std::string_view stages = R"("forward":10,"backward":23)") {
    return fmt::format(
        R"({{"parallel":{{"pp":4,"vpp":{},"microbatches":8,"schedule":"{}"}},"stages":{{{}}},"p2p":{{"time":0.5}}}})",
        chunks, schedule, stages);
}

/// One file for each rank, with the host's copy of every label far too short, as an asynchronous launch makes it.
void writePyTorchRanks(const TraceFolder& folder, const std::string& scenario) {
    const Timeline timeline = evaluate(scenarioOf(scenario)).timeline;
    std::map<int, std::vector<std::string>> events;
    std::map<int, int> seen;
    for (SeenBlock block : seenBlocks(scenario, 3)) {
        const int index = seen[block.rank]++ % static_cast<int>(timeline.ranks[block.rank].blocks.size());
        const std::string name = "PP:" + blockName(timeline, {block.rank, index});
        events[block.rank].push_back(chromeEvent(name, block, 0, 7, R"(,"cat":"gpu_user_annotation")"));
        block.length = 5;
        events[block.rank].push_back(chromeEvent(name, block, 0, 20, R"(,"cat":"gpu_user_annotation")"));
        events[block.rank].push_back(chromeEvent(name, block, 999, 999, R"(,"cat":"user_annotation")"));
    }
    for (const auto& [rank, list] : events) {
        folder.write(fmt::format("host{}.pt.trace.json", 9 - rank),
                     fmt::format(R"({{"distributedInfo":{{"rank":{},"world_size":4}},"traceEvents":{}}})", rank,
                                 jsonList(list)));
    }
}

/// Each rank's clock starts with its own iteration, here up to 3 ms apart.
void writePrimusDump(const TraceFolder& folder, const std::string& scenario, int chunks, bool labelled) {
    std::map<int, std::map<int, std::map<std::string, std::vector<double>>>> ranks;
    for (const SeenBlock& block : seenBlocks(scenario, 3)) {
        auto& lists = ranks[block.rank][block.step + 1];
        const std::string backward = block.action.kind == ActionKind::BackwardWeight ? "wgrad" : "bwd";
        const std::string series = block.isForward() ? "fwd" : backward;
        lists[series + "_start"].push_back(block.start / 1e3 - block.rank);
        lists[series + "_end"].push_back((block.start + block.length) / 1e3 - block.rank);
        if (labelled) {
            lists[series + "_minibatch"].push_back(block.action.microbatch + 1);
            lists[series + "_chunk"].push_back(block.chunk);
        }
    }
    for (const auto& [rank, steps] : ranks) {
        std::vector<std::string> entries;
        for (const auto& [step, lists] : steps) {
            std::string entry = fmt::format(R"("{}":{{"memory":{})", step, 40 + 7.5 * (4 - rank));
            for (const auto& [key, values] : lists) {
                entry += fmt::format(R"(,"{}":[{}])", key, fmt::join(values, ","));
            }
            entries.push_back(entry + "}");
        }
        folder.write(fmt::format("pp_rank_{}.json", rank), fmt::format("{{{}}}", fmt::join(entries, ",")));
    }
    folder.write("config.json", fmt::format(R"({{"pp_size":4,"vp_size":{},"num_mbs":8}})", chunks));
}

/// Two layers a stage; a quarter of each backward is recompute.
void writeMindSporeRanks(const TraceFolder& folder, const std::string& scenario, bool withScopeTrack) {
    std::map<int, std::vector<std::string>> events;
    for (const SeenBlock& block : seenBlocks(scenario, 3)) {
        const auto add = [&](const std::string& name, double from, double to, int process) {
            events[block.rank].push_back(fmt::format(R"({{"ph":"X","name":"{}","pid":{},"tid":0,"ts":"{}","dur":{}}})",
                                                     name, process, block.start + from * block.length,
                                                     (to - from) * block.length));
        };
        const auto scope = [&](std::string_view top, int layer) {
            return fmt::format("{}/network/blocks-CellList/{}-TransformerEncoderLayer/MatMul-op1", top,
                               2 * block.rank + layer);
        };
        if (withScopeTrack && block.isForward()) {
            add("Default", 0, 1, 2);
        } else if (withScopeTrack) {
            add("recompute_Default", 0, 0.25, 2);
            add("Gradients", 0.25, 1, 2);
        } else if (block.isForward()) {
            add(scope("Default", 0), 0, 0.5, 1);
            add(scope("Default", 1), 0.5, 1, 1);
        } else {
            add(scope("recompute_Default", 1), 0, 0.25, 1);
            add(scope("Gradients/Default", 1), 0.25, 0.5, 1);
            add("Default/network/AssignAdd-op3", 0.5, 0.6, 1);
            add(scope("Gradients/Default", 0), 0.6, 1, 1);
        }
    }
    for (auto& [rank, list] : events) {
        list.push_back(chromeName("process", 1, 0, "Ascend Hardware"));
        list.push_back(chromeName("process", 2, 0, "Scope Layer"));
        folder.write(fmt::format("rank_{}/output/trace_view.json", rank), jsonList(list));
    }
}

void verifyReplay(const Evaluation& replay, const std::string& scenario, std::string_view schedule) {
    QCOMPARE(*replay.scenario.parallel.schedule, std::string(schedule));
    QVERIFY(replay.measured);
    VERIFY_NEAR(*replay.scenario.measured->stepTime, stepSecondsOf(scenario), 1e-6);
    VERIFY_NEAR(replay.analysis.stepTime, stepSecondsOf(scenario), 1e-4);
    QVERIFY(replay.timeline.units == Units::Physical);
}

} // namespace

class TraceDialectsTest : public QObject {
    Q_OBJECT
private slots:
    void readsPyTorchLabelsFromTheDeviceClock() {
        for (const char* schedule : {"interleaved", "zbv", "dualpipev", "interleaved-zb", "looped-bfs"}) {
            const TraceFolder folder;
            writePyTorchRanks(folder, tracedScenario(schedule, 2));
            verifyReplay(folder.open(), tracedScenario(schedule, 2), schedule);
        }
    }

    void cutsTheWaitOutOfGPipeRanges() {
        const std::string scenario = tracedScenario("gpipe", 1);
        std::vector<std::string> events;
        std::map<std::pair<int, int>, double> free;
        for (SeenBlock block : seenBlocks(scenario, 2)) {
            const double end = block.start + block.length;
            block.start = std::exchange(free.try_emplace({block.step, block.rank}, block.start).first->second, end);
            block.length = end - block.start;
            events.push_back(
                chromeEvent(fmt::format("{} {}", block.isForward() ? "Forward" : "Backward", block.action.microbatch),
                            block, block.rank));
        }
        const TraceFolder folder;
        folder.write("trace.json", jsonList(events));
        const Evaluation replay = folder.open();
        QCOMPARE(*replay.scenario.parallel.schedule, "gpipe");
        VERIFY_NEAR(replay.costs.cells[0].backwardInput.total() * 2, 0.023, 0.0006);
        VERIFY_NEAR(replay.analysis.stepTime, stepSecondsOf(scenario), 0.003);
    }

    void countsUnnumberedEventsAgainstTheOrder() {
        for (const auto& [schedule, chunks] :
             {std::pair("1f1b", 1), {"gpipe", 1}, {"interleaved", 2}, {"interleaved", 3}}) {
            const TraceFolder folder;
            folder.write("trace.json", timerTrace(seenBlocks(tracedScenario(schedule, chunks), 3)));
            const Evaluation replay = folder.open();
            verifyReplay(replay, tracedScenario(schedule, chunks), schedule);
            QCOMPARE(replay.layout.vpp(), chunks);
            QCOMPARE(replay.layout.shape.microbatches, 8);
        }
    }

    void placesGlobalRanksByTheLayout() {
        const std::string scenario = tracedScenario("1f1b", 1);
        const TraceFolder folder;
        for (int device = 0; device < 16; ++device) {
            auto blocks = seenBlocks(scenario, 2);
            std::erase_if(blocks, [&](const SeenBlock& block) { return block.rank != device / 4; });
            folder.write(fmt::format("rank-{}.json", device), timerTrace(blocks));
        }
        VERIFY_CONTAINS(folder.refusal(), "parallel.tp");
        const Evaluation replay = folder.open({"parallel.pp=4", "parallel.tp=2"});
        verifyReplay(replay, scenario, "1f1b");
        QCOMPARE(replay.scenario.measured->trace->replicas.size(), 2U);
    }

    void readsPrimusDumps() {
        for (const auto& [schedule, chunks, labelled] : {std::tuple("1f1b", 1, false),
                                                         {"interleaved", 2, false},
                                                         {"zb-h1", 1, false},
                                                         {"zbv", 2, true},
                                                         {"interleaved", 4, true}}) {
            const TraceFolder folder;
            writePrimusDump(folder, tracedScenario(schedule, chunks), chunks, labelled);
            const Evaluation replay = folder.open();
            QCOMPARE(*replay.scenario.parallel.schedule, schedule);
            VERIFY_NEAR(*replay.scenario.measured->stepTime, stepSecondsOf(tracedScenario(schedule, chunks)), 1e-5);
            VERIFY_NEAR(replay.analysis.stepTime, *replay.scenario.measured->stepTime, 1e-4);
            VERIFY_NEAR(replay.analysis.ranks[1].peak.total, 62.5, 1e-3);
        }
    }

    void learnsTheMemoryOfAMicrobatchFromThePeaks() {
        const TraceFolder folder;
        writePrimusDump(folder, tracedScenario("1f1b", 1), 1, false);
        VERIFY_NEAR(folder.open({"parallel.schedule=gpipe"}).analysis.peakMemory(), 40 + 8 * 7.5, 1e-6);
        std::filesystem::remove(folder.path() / "pp_rank_3.json");
        VERIFY_CONTAINS(folder.refusal(), "Found pipeline ranks 0, 1, 2; expected ranks 0 to 3");
    }

    void readsMindSporeScopesWithTheirRecompute() {
        for (const bool withScopeTrack : {false, true}) {
            const TraceFolder folder;
            writeMindSporeRanks(folder, tracedScenario("1f1b", 1), withScopeTrack);
            const Evaluation replay = folder.open();
            verifyReplay(replay, tracedScenario("1f1b", 1), "1f1b");
            VERIFY_NEAR(replay.measured->analysis.ranks[2].recompute, 8 * 0.023 / 4, 1e-6);
            VERIFY_NEAR(replay.analysis.ranks[2].recompute, 8 * 0.023 / 4, 1e-6);
        }
    }

    void takesTheUsersPatterns() {
        const std::string scenario = tracedScenario("interleaved", 2);
        std::vector<std::string> events;
        for (const SeenBlock& block : seenBlocks(scenario, 2)) {
            const std::string name = fmt::format("my/{} s{} mb{} (x)", block.isForward() ? "fw" : "bw",
                                                 block.action.stage, block.action.microbatch);
            events.push_back(
                fmt::format(R"({{"ph":"B","name":"{}","pid":1,"tid":{},"ts":{}}})", name, block.rank, block.start));
            events.push_back(
                fmt::format(R"({{"ph":"E","pid":1,"tid":{},"ts":{}}})", block.rank, block.start + block.length));
        }
        const TraceFolder folder;
        folder.write("trace.json", jsonList(events));
        VERIFY_CONTAINS(folder.refusal(), "no pipeline events. Found mostly 'my/bw s0 mb0 (x)' (2)");
        VERIFY_CONTAINS(folder.refusal({"measured.options.patterns.forward=fw {mb}"}), "unknown placeholder");
        verifyReplay(folder.open({"measured.options.patterns.forward=*fw s{stage} mb{microbatch}*",
                                  "measured.options.patterns.backward=*bw s{stage} mb{microbatch} *"}),
                     scenario, "interleaved");
    }

    void aSimulatedTimelineSurvivesExportAndImport() {
        std::mt19937 random(7);
        std::uniform_real_distribution<double> cost(0.1, 3);
        for (const Schedule& schedule : schedules()) {
            if (schedule.source != OrderSource::Generated) {
                continue;
            }
            for (const char* mode : {"async", "blocking"}) {
                const Scenario scenario = scenarioOf(fmt::format(
                    R"({{"parallel":{{"pp":4,"vpp":{},"microbatches":8,"schedule":"{}"}},"p2p":{{"time":{},"mode":"{}"}},)"
                    R"("stages":{{"forward":{},"backward":{},"recompute":{}}}}})",
                    schedule.chunks > 0 ? schedule.chunks : 2, schedule.name, cost(random) / 9, mode, cost(random),
                    cost(random), cost(random)));
                verifySurvives(evaluate(scenario).timeline, schedule.name);
            }
        }
        for (const char* more : {R"("seq_splits":2})", R"("vpp":1},"training":{"mode":"inference"})"}) {
            verifySurvives(
                evaluate(scenarioOf(fmt::format(
                             R"({{"stages":{{"forward":1.1}},"parallel":{{"pp":3,"microbatches":4,{}}})", more)))
                    .timeline,
                more);
        }
    }

    void reductionsAndTheOptimiserSurviveToo() {
        Evaluation typed = evaluate(scenarioOf(tracedScenario("1f1b", 1)));
        typed.costs.units = Units::Physical;
        for (RankCosts& rank : typed.costs.ranks) {
            rank.buckets = {{0, 0.5, 3, 1e9}, {GradientBucket::afterLastBlock, 1, 7, 2e9}};
            rank.optimizerTime = 4;
        }
        verifySurvives(simulate(*typed.order, typed.costs).timeline, "reductions");
    }

private:
    static void verifySurvives(const Timeline& timeline, std::string_view name) {
        const TraceFolder folder;
        folder.write("export.json", chromeTraceText(timeline, "a \"title\""));
        const Evaluation replay = folder.open();
        QVERIFY2(replay.measured && replay.measured->timeline == timeline, std::string(name).c_str());
    }
};

BUBBLESCOPE_TEST(TraceDialectsTest)
#include "trace_dialects_test.moc"
