#include "evaluate/evaluation.h"
#include "evaluate/inference.h"
#include "schedule/notation.h"
#include "simulate/waits.h"
#include "support/testing.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class TypedStagesTest : public QObject {
    Q_OBJECT

    static Evaluation run(std::string_view json) { return evaluate(scenarioOf(json)); }

private slots:
    void oneFOneBHasItsTextbookBubbleAndMemory() {
        const Analysis analysis =
            run(R"({"parallel":{"pp":5,"microbatches":10},"stages":{"forward":2,"static_memory":1},"memory_limit":9})")
                .analysis;
        QCOMPARE(analysis.stepTime, 6.0 * (10 + 4));
        QCOMPARE(analysis.bubble.ideal, 4.0 / 10);
        QCOMPARE(analysis.bubble.imbalance, 0.0);
        QCOMPARE(analysis.ranks[0].peak.total, 11.0);
        QVERIFY(!analysis.ranks[0].fits && analysis.ranks[1].fits && !analysis.fits);
        QCOMPARE(analysis.ranks[4].idle.warmup, 8.0);
        QCOMPARE(analysis.ranks[4].idle.cooldown, 16.0);
    }

    // Table 2 of the DualPipe report and of the zero-bubble paper, at F = I = W = 1.
    void bubblesMatchThePublishedFormulas() {
        const auto idle = [](const char* schedule, int chunks) {
            const Analysis analysis =
                run(fmt::format(
                        R"({{"parallel":{{"pp":6,"vpp":{},"microbatches":24,"schedule":"{}"}},"stages":{{"forward":1}}}})",
                        chunks, schedule))
                    .analysis;
            return analysis.stepTime - analysis.ranks[0].compute;
        };
        QCOMPARE(idle("gpipe", 1), 5.0 * 3);
        QCOMPARE(idle("interleaved", 3), 5.0 * 3);
        QCOMPARE(idle("zb-h1", 1), 5.0);
        QCOMPARE(idle("dualpipe", 2), (6.0 / 2 - 1) * (3 + 2 - 3));
    }

    void aSlowRankHasNegativeImbalance() {
        const Evaluation result = run(R"({"parallel":{"pp":2,"microbatches":8},"stages":{"forward":[1,2]}})");
        QCOMPARE(result.analysis.stepTime, 3.0 + 8 * 6);
        QCOMPARE(result.analysis.ranks[1].lost.imbalance, 3 - 4.5);
        const auto gains = stageSensitivity(result);
        VERIFY_NEAR(gains[0], 0.3, 1e-9);
        VERIFY_NEAR(gains[1], 4.8, 1e-9);
    }

    void blockingTransfersHoldBothRanks() {
        const char* const json =
            R"({{"parallel":{{"pp":2,"microbatches":1}},"stages":{{"forward":1,"recompute":true}},"p2p":{{"time":0.5,"mode":"{}"}}}})";
        for (const auto& [mode, held] : {std::pair{"async", 0.0}, {"blocking", 1.0}}) {
            const Analysis analysis = run(fmt::format(fmt::runtime(json), mode)).analysis;
            QCOMPARE(analysis.stepTime, 9.0);
            QCOMPARE(analysis.ranks[1].communication, held);
            QCOMPARE(analysis.ranks[1].lost.communication, 1.0);
            QCOMPARE(analysis.ranks[1].recompute, 1.0);
        }
    }

    void splitSequencesShrinkTheBubbleAndTheMemory() {
        const Analysis analysis =
            run(R"({"parallel":{"pp":4,"microbatches":8,"seq_splits":2},"stages":{"forward":2}})").analysis;
        QCOMPARE(analysis.stepTime, 3.0 * (16 + 3));
        for (int rank = 0; rank < 4; ++rank) {
            QCOMPARE(analysis.ranks[rank].peak.inflight, 4 - rank + 2 - 1);
        }
    }

    void inferenceHasLatencyAndThroughput() {
        const Evaluation result =
            run(R"({"parallel":{"pp":3,"microbatches":8},"training":{"mode":"inference"},"stages":{"forward":2}})");
        QCOMPARE(inferenceFiguresOf(result.timeline)->firstLatency, 6.0);
        QCOMPARE(inferenceFiguresOf(result.timeline)->throughput, 8.0 / 20);
        QCOMPARE(result.analysis.ranks[0].peak.total, 2.0);
    }

    void microbatchesMayDiffer() {
        QCOMPARE(
            run(R"({"parallel":{"microbatches":3},"stages":{"forward":1,"microbatch_scale":[1,2]}})").analysis.stepTime,
            12.0);
    }

    void reductionsShowOnlyWhatTheBackwardCannotHide() {
        Evaluation result = run(R"({"parallel":{"microbatches":1},"stages":{"forward":2}})");
        result.costs.ranks[0] = {{}, {{0, 0.5, 1}, {0, 0.5, 3}}, 5};
        const Simulation step = simulate(*result.order, result.costs);
        QVERIFY((step.timeline.ranks[0].spansOf(LaneKind::ExposedReduction)[0] == Span{{6, 8}}));
        QCOMPARE(step.analysis.stepTime, 13.0);
        QCOMPARE(step.analysis.ranks[0].compute, 11.0);
        QCOMPARE(step.analysis.ranks[0].lost.communication, 2.0);
    }

    void aGapIsExplainedInWords() {
        const Evaluation result =
            run(R"({"parallel":{"pp":2,"microbatches":1},"stages":{"forward":1},"p2p":{"time":0.5}})");
        const Waits waits(result.timeline);
        const BlockRef backward = *waits.find(*parseAction("0B0"));
        QCOMPARE(blockName(result.timeline, *waits.bindingPredecessor(backward)), "1B0");
        QCOMPARE(waits.explainGapBefore(backward), "Rank 0 waited 4 before 0B0: it needs the result of 1B0 on rank 1, "
                                                   "which ended at 4.5. The hand-over then took 0.5.");
    }

    void aDeadlockKeepsWhatRanAndNamesItsCycle() {
        const Evaluation result = run(R"({"order":["0F0,0B0,0F1,0B1","1F0,1F1,1B1,1B0"],"stages":{"forward":1}})");
        QCOMPARE(result.timeline.ranks[1].blocks.size(), 1U);
        VERIFY_CONTAINS(result.deadlock->description(), "0B0 on rank 0 waits for 1B0 on rank 1, which stands behind "
                                                        "1F1, which waits for 0F1 on rank 0, which stands behind 0B0.");
        VERIFY_CONTAINS(run(R"({"order":["0B0,0F0"],"stages":{"forward":1}})").deadlock->description(),
                        "0B0 on rank 0 waits for 0F0");
    }

    void listedTransfersDeadlockOnlyWhenTheyBlock() {
        Scenario scenario = scenarioOf(
            R"({"stages":{"forward":1},"order":["0F0,0F1,0SEND_F1,0SEND_F0,0RECV_B0,0B0,0RECV_B1,0B1","1RECV_F0,1RECV_F1,1F0,1B0,1SEND_B0,1F1,1B1,1SEND_B1"]})");
        QVERIFY(!evaluate(scenario).deadlock);
        scenario.p2p.mode = TransferMode::Blocking;
        VERIFY_CONTAINS(evaluate(scenario).deadlock->description(), "0SEND_F1 on rank 0 waits for 1RECV_F1");
    }

    void contradictionsAreRefusedAndIdleSettingsWarned() {
        VERIFY_CONTAINS(
            refusalOf([] {
                run(R"({"parallel":{"microbatches":1},"stages":{"forward":1,"backward":3,"backward_input":1,"backward_weight":1}})");
            }),
            "add up to 2");
        VERIFY_CONTAINS(refusalOf([] { run(R"({"parallel":{"microbatches":1},"stages":{"forward":0}})"); }), "no work");
        const Diagnostics warnings =
            run(R"({"parallel":{"pp":4,"microbatches":2,"group_size":4},"stages":{"forward":1}})").diagnostics;
        QCOMPARE(warnings.size(), 2U);
        QCOMPARE(warnings[0].key, "parallel.group_size");
        VERIFY_CONTAINS(warnings[1].message, "PyTorch");
    }

    void inspectionDerivesWhatAnIncompleteScenarioAllows() {
        const Inspection inspection = inspect(scenarioOf(R"({"model":{"layers":30},"parallel":{"pp":4}})"));
        QVERIFY((inspection.derived.layersPerStage->rows == std::vector<std::vector<double>>{{7, 8, 8, 7}}));
        QVERIFY(std::ranges::find(inspection.diagnostics, "parallel.microbatches", &Diagnostic::key) !=
                inspection.diagnostics.end());
    }
};

BUBBLESCOPE_TEST(TypedStagesTest)
#include "typed_stages_test.moc"
