#include "replay/measured_findings.h"
#include "replay/trace_import.h"
#include "replay/trace_samples.h"
#include "scenario/layering.h"
#include "trace/trace_export.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr std::string_view slowLastStage =
    R"({"parallel":{"pp":4,"microbatches":4},"stages":{"forward":[22,20,20,50],"backward":[44,40,40,100]}})";

/// StragglerAnalysis's layout: a process for each replica, and the ranks only in the thread names, which come last.
std::string stragglerTrace(const std::vector<std::vector<SeenBlock>>& replicas, int firstStep = 100) {
    std::vector<std::string> events;
    std::vector<std::string> names;
    for (int replica = 0; replica < std::ssize(replicas); ++replica) {
        for (int tensorRank = 0; tensorRank < 2; ++tensorRank) {
            for (const SeenBlock& block : replicas[replica]) {
                const int thread = 50 - 2 * block.rank - tensorRank;
                events.push_back(
                    chromeEvent(timerName(block), block, replica, thread,
                                fmt::format(R"(,"args":{{"step":{},"mb_id":{},"model_chunk":{}}})",
                                            firstStep + 3 * block.step, block.action.microbatch, block.chunk)));
                names.push_back(chromeName("thread", replica, thread,
                                           fmt::format("PP rank {}, TP rank {}, compute", block.rank, tensorRank)));
            }
        }
    }
    events.insert(events.end(), names.begin(), names.end());
    return jsonList(events);
}

std::vector<SeenBlock> slowedIn(int step, double factor, std::vector<SeenBlock> blocks) {
    for (SeenBlock& block : blocks) {
        block.start *= block.step == step ? factor : 1;
        block.length *= block.step == step ? factor : 1;
    }
    return blocks;
}

std::string findingsOf(const Evaluation& evaluation, FindingKind kind) {
    std::string text;
    for (const Finding& finding : measuredFindings(evaluation)) {
        text += finding.kind == kind ? finding.text : "";
    }
    return text;
}

} // namespace

class TraceReplayTest : public QObject {
    Q_OBJECT
private slots:
    void namesTheSlowStageAndTheSlowDevice() {
        const auto usual = seenBlocks(slowLastStage, 3);
        const auto disturbed = seenBlocks(
            R"({"parallel":{"pp":4,"microbatches":4},"stages":{"forward":[22,30,20,50],"backward":[44,60,40,100]}})",
            3);
        const TraceFolder folder;
        folder.write("t.json", stragglerTrace({usual, disturbed, usual}));
        const Evaluation replay = folder.open();
        VERIFY_NEAR(*replay.scenario.measured->stepTime, 0.066 + 2 * 0.060 + 4 * 0.150, 1e-9);
        VERIFY_CONTAINS(findingsOf(replay, FindingKind::SlowStage), "Stage 3 on rank 3 is slow: 150 ms");
        VERIFY_CONTAINS(findingsOf(replay, FindingKind::SlowRank), "Rank 1 of replica 1 is slow: it computes 50");
        QCOMPARE(findingsOf(replay, FindingKind::Gap), "");
        VERIFY_NEAR(*folder.open({"measured.options.replica=1"}).scenario.measured->stepTime, 0.816, 1e-9);
        VERIFY_CONTAINS(folder.refusal({"measured.options.replica=3"}), "no replica 3. It has 3, numbered 0 to 2");
    }

    void leavesOutWarmupAndPicksAStep() {
        const TraceFolder folder;
        const auto blocks = slowedIn(0, 1.2, slowedIn(3, 1.1, seenBlocks(slowLastStage, 4)));
        folder.write("t.json", stragglerTrace({blocks}, 1));
        QCOMPARE(folder.open().scenario.measured->trace->warmupSteps, 1);
        VERIFY_CONTAINS(findingsOf(folder.open(), FindingKind::Spread), "The slowest, step 10, is 10");
        VERIFY_NEAR(*folder.open({"measured.options.warmup_steps=0"}).scenario.measured->stepTime, 0.786 * 1.05, 1e-6);
        const Evaluation chosen = folder.open({"measured.options.step=10"});
        VERIFY_NEAR(chosen.measured->timeline.stepTime, 0.786 * 1.1, 1e-6);
        VERIFY_NEAR(chosen.analysis.stepTime, 0.786 * 1.1, 1e-5);
        VERIFY_NEAR(*chosen.scenario.measured->stepTime, 0.786, 1e-9);
        VERIFY_CONTAINS(folder.refusal({"measured.options.step=8"}), "the nearest is 7");
        VERIFY_CONTAINS(folder.refusal({"measured.options.warmup_steps=4"}), "leaves none");
        folder.write("t.json", stragglerTrace({blocks}, 500));
        QCOMPARE(folder.open().scenario.measured->trace->warmupSteps, 0);
    }

    void replaysUnevenMicrobatches() {
        std::mt19937 random(3);
        std::lognormal_distribution<double> length(0, 0.5);
        for (int trial = 0; trial < 8; ++trial) {
            std::vector<double> scale(8);
            std::ranges::generate(scale, [&] { return length(random); });
            const std::string scenario =
                fmt::format(R"({{"parallel":{{"pp":4,"vpp":{},"microbatches":8}},"p2p":{{"time":0.4,"mode":"{}"}},)"
                            R"("stages":{{"forward":20,"microbatch_scale":[{}]}}}})",
                            1 + trial % 2, trial < 4 ? "async" : "blocking", fmt::join(scale, ","));
            const TraceFolder folder;
            folder.write("t.json", stragglerTrace({seenBlocks(scenario, 1)}));
            const Evaluation replay = folder.open();
            VERIFY_NEAR(replay.analysis.stepTime / stepSecondsOf(scenario), 1, 0.025);
            QVERIFY(!findingsOf(replay, FindingKind::UnevenMicrobatches).empty());
        }
    }

    void pointsAtAStallInsteadOfHidingIt() {
        auto blocks = seenBlocks(slowLastStage, 1);
        blocks[7].start += 80e3; // The last backward of rank 0.
        const TraceFolder folder;
        folder.write("t.json", stragglerTrace({blocks}));
        const Evaluation replay = folder.open();
        VERIFY_NEAR(replay.measured->analysis.ranks[0].lost.unexplained, 0.08, 1e-6);
        VERIFY_CONTAINS(findingsOf(replay, FindingKind::Gap), "Rank 0 idles 80 ms longer before 0B3");
    }

    void countsIdleTimeThatEveryStepHas() {
        auto blocks =
            seenBlocks(R"({"parallel":{"pp":4,"vpp":2,"microbatches":16},"stages":{"forward":11,"backward":20}})", 4);
        for (SeenBlock& block : blocks) {
            const double idle = block.isForward() && block.chunk == 1 ? 8e3 : 0;
            block.start += idle;
            block.length -= idle;
        }
        const TraceFolder folder;
        folder.write("t.json", stragglerTrace({blocks}));
        const Evaluation replay = folder.open();
        VERIFY_NEAR(replay.analysis.stepTime / *replay.scenario.measured->stepTime, 1, 0.01);
        QVERIFY(!replay.diagnostics.empty());
        VERIFY_CONTAINS(replay.diagnostics.at(0).message, "The stage times include that idle time");
    }

    void aWhatIfIsNoReplay() {
        const TraceFolder folder;
        folder.write("t.json", timerTrace(seenBlocks(slowLastStage, 2)));
        for (const char* change : {"parallel.microbatches=16", "parallel.schedule=gpipe", "stages.forward=0.02"}) {
            const Evaluation whatIf = folder.open({change});
            QVERIFY2(!whatIf.measured, change);
            VERIFY_NEAR(*whatIf.scenario.measured->stepTime, 0.786, 1e-9);
            VERIFY_CONTAINS(findingsOf(whatIf, FindingKind::Replay), "this is a prediction");
        }
        VERIFY_NEAR(folder.open({"parallel.microbatches=16"}).analysis.stepTime, 0.186 + 16 * 0.150, 1e-9);
    }

    void anUnknownOrderBecomesCustom() {
        const char* scenario =
            R"({"order":["0F0,0F1,0F2,0B0,0B1,0B2","1F0,1F1,1B0,1F2,1B1,1B2"],"stages":{"forward":10}})";
        const TraceFolder folder;
        folder.write("t.json", timerTrace(seenBlocks(scenario, 2)));
        const Evaluation replay = folder.open();
        QCOMPARE(replay.scenario.order, scenarioOf(scenario).order);
        QVERIFY(replay.measured);
    }

    void derivesALayerProfileFromTheSplit() {
        const TraceFolder folder;
        folder.write("t.json", timerTrace(seenBlocks(slowLastStage, 2)));
        const Evaluation replay = folder.open({"parallel.layers_per_stage=[4,4,4,4]"});
        const MeasuredLayers& profile = *replay.scenario.layerProfile;
        VERIFY_NEAR(profile.body[0].forward, 0.005, 1e-9);
        VERIFY_NEAR(profile.head->forward, 0.002, 1e-9);
        VERIFY_NEAR(*profile.tail->backward, 0.060, 1e-9);
        QVERIFY(replay.measured && replay.timeline.units == Units::Physical);
        const Evaluation moved =
            folder.open({"measured.options.layers_per_stage=[4,4,4,4]", "parallel.layers_per_stage=[5,5,5,1]"});
        VERIFY_NEAR(moved.analysis.stepTime, 0.081 + 2 * 0.075 + 4 * 0.105, 1e-9);
        QVERIFY(!moved.measured);
    }

    void aProjectOpensWithoutItsTrace() {
        const TraceFolder folder;
        const auto trace = folder.write("t.json", stragglerTrace({slowedIn(2, 1.1, seenBlocks(slowLastStage, 3))}));
        const Evaluation replay = evaluate(load({{trace}}).scenarios[0]);
        const auto project =
            folder.write("p.bubblescope", projectText({{replay.scenario}}, trace.parent_path() / "p.bubblescope"));
        const Scenario other = load({{project}, {"measured.options.step=106", "parallel.microbatches=5"}}).scenarios[0];
        QCOMPARE(other.measured->trace->step, 106);
        QCOMPARE(other.parallel.microbatches, 5);
        std::filesystem::remove(trace);
        QVERIFY(evaluate(load({{project}}).scenarios[0]).measured->timeline == replay.measured->timeline);
        VERIFY_CONTAINS(refusalOf([&] { load({{project}, {"measured.options.step=106"}}); }), "no longer there");
        for (const char* row : {"0F0 0 1", "0F0 x", "0F99999999 0 1", "0SEND_B0 0 0"}) {
            Scenario damaged = replay.scenario;
            damaged.measured->trace->timeline.rows[0] += std::string(",") + row;
            VERIFY_CONTAINS(refusalOf([&] { evaluate(damaged); }), "measured.trace");
        }
    }

    void saysWhatWasFoundAndWhatWasExpected() {
        const TraceFolder folder;
        auto blocks = seenBlocks(slowLastStage, 3);
        const std::string text = timerTrace(blocks);
        folder.write("t.json", text.substr(0, text.find("},") + 20));
        VERIFY_CONTAINS(folder.refusal(), "cut off. Found 1 event,");
        folder.write("t.json", R"({"traceEvents":[]})");
        VERIFY_CONTAINS(folder.refusal(), "no pipeline events. Found no timed events");
        folder.write("t.json", R"({"traceEvents":)" + std::string(100, '['));
        VERIFY_CONTAINS(folder.refusal(), "64 levels");
        blocks.pop_back();
        folder.write("t.json", stragglerTrace({blocks}));
        VERIFY_CONTAINS(folder.open().diagnostics.at(0).message, "1 of 3 steps left out: in step 106, 3B3 is missing");
        std::erase_if(blocks, [](const SeenBlock& block) { return block.rank == 2; });
        folder.write("t.json", stragglerTrace({blocks}));
        VERIFY_CONTAINS(folder.refusal(), "Found pipeline ranks 0, 1, 3; expected ranks 0 to 3, and rank 2 is missing");
        folder.write("t.json", timerTrace(blocks));
        VERIFY_CONTAINS(folder.refusal(), "lacks a rank. Found ranks 0, 1, 3; expected 4");
        std::erase_if(blocks, [](const SeenBlock& block) { return block.rank == 3; });
        folder.write("t.json", timerTrace(blocks));
        VERIFY_CONTAINS(folder.refusal(), "seems to lack a rank. Found 2 pipeline ranks");
    }

    void readsGzipAndCanBeCancelled() {
        const auto packed = sourcePath("tests/fixtures/traces/timers.json.gz");
        VERIFY_NEAR(*load({{packed}}).scenarios[0].measured->stepTime, 0.09, 1e-9);
        const TraceFolder folder;
        folder.write("cut.json.gz", readFileStart(packed, static_cast<int>(std::filesystem::file_size(packed)) - 30));
        VERIFY_CONTAINS(refusalOf([&] { load({{folder.path() / "cut.json.gz"}}); }), "cut off");
        std::stop_source stop;
        const Progress progress{stop.get_token(), [&](double, const std::string&) { stop.request_stop(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, importTrace(std::array{packed}, {}, progress));
    }

    void exportsAnArrowForEachDependencyBetweenRanks() {
        const Json trace = Json::parse(chromeTraceText(evaluate(scenarioOf(slowLastStage)).timeline, ""));
        const auto count = [&](std::string_view phase) {
            return std::ranges::count_if(trace["traceEvents"], [&](const Json& event) { return event["ph"] == phase; });
        };
        QCOMPARE(count("s"), 2 * 3 * 4);
        QCOMPARE(count("f"), 2 * 3 * 4);
    }
};

BUBBLESCOPE_TEST(TraceReplayTest)
#include "trace_replay_test.moc"
