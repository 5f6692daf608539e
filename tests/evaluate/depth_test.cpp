#include "evaluate/block_contents.h"
#include "evaluate/memory_tree.h"
#include "scenario/layering.h"
#include "simulate/steady_state.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

class DepthTest : public QObject {
    Q_OBJECT

    static std::vector<Evaluation> variedJobs() {
        const Scenario dense = layered(
            {}, Json::parse(R"({"model": "llama3-8b", "cluster": {"device": "h100-80g"}, "training": {"seq_len": 4096},
 "parallel": {"pp": 4, "tp": 2, "dp": 2, "microbatches": 8}})"));
        std::vector<Evaluation> jobs;
        for (const char* patch : {"{}", R"({"training": {"recompute": "full"}, "parallel": {"vpp": 2}})",
                                  R"({"training": {"recompute": "selective"}, "parallel": {"schedule": "zb-h1"}})",
                                  R"({"parallel": {"schedule": "dualpipev", "vpp": 2, "cp": 2, "zero_stage": 3}})",
                                  R"({"model": "mixtral-8x7b", "parallel": {"ep": 2, "sequence_parallel": true}})",
                                  R"({"model": "deepseek-v3", "parallel": {"ep": 2, "seq_splits": 2}})"}) {
            jobs.push_back(evaluate(layered(dense, Json::parse(patch))));
        }
        return jobs;
    }

    /// How many levels the tree has, if all of them add up.
    static int soundDepth(const MemoryNode& node) {
        double sum = 0;
        int depth = 0;
        for (const MemoryNode& part : node.parts ? *node.parts : std::vector<MemoryNode>()) {
            const int below = soundDepth(part);
            if (below < 0 || part.size <= 0) {
                return -1;
            }
            sum += part.size;
            depth = std::max(depth, below);
        }
        return node.parts && std::abs(sum - node.size) > 1e-9 * node.size ? -1 : depth + 1;
    }

    static Timeline longStep() {
        return evaluate(testing::scenarioOf(R"({"parallel": {"pp": 4, "microbatches": 64}, "stages": {"forward": 1}})"))
            .timeline;
    }

private slots:
    void thePeakOpensDownToTensorsAndAddsUp() {
        for (const Evaluation& job : variedJobs()) {
            for (int rank = 0; rank < 4; ++rank) {
                const MemoryTree tree = memoryAtPeak(job, rank);
                VERIFY_NEAR(tree.root.size, job.analysis.ranks[rank].peak.total, 1e-9);
                QVERIFY2(soundDepth(tree.root) >= 5, qPrintable(QString::number(soundDepth(tree.root))));
            }
        }
    }

    void layersAndOperatorsFillTheirBlock() {
        for (const Evaluation& job : variedJobs()) {
            for (const int rank : {0, 3}) {
                for (int index = 0; index < std::ssize(job.timeline.ranks[rank].blocks); index += 3) {
                    const BlockContents contents = contentsOf(job, {rank, index});
                    const Block& block = job.timeline.at({rank, index});
                    double end = 0;
                    double traffic = 0;
                    for (const Slice& slice : contents.operators) {
                        VERIFY_NEAR(slice.start, end, 1e-12);
                        end = slice.end;
                        traffic += slice.kind == Slice::Kind::Traffic ? slice.length() : 0;
                    }
                    VERIFY_NEAR(end, block.length(), 1e-9);
                    VERIFY_NEAR(traffic, job.timeline.partsOf(block).communication, 1e-9);
                    QVERIFY(contents.layers.size() >= 4 && contents.operators.size() > contents.layers.size());
                }
            }
        }
    }

    void aSteadyStateHasTheSchedulesPeriod() {
        const std::vector<SteadyState> states = steadyStatesOf(longStep());
        QCOMPARE(states.size(), 1U);
        QCOMPARE(states[0].period, 3.0);
        QVERIFY(states[0].periods >= 58 && states[0].periods <= 61);
    }

    void oneOddGapIsNeverInsideASteadyState() {
        Timeline timeline = longStep();
        Block& late = timeline.ranks[2].blocks[60];
        late.start += 0.01;
        const std::vector<SteadyState> states = steadyStatesOf(timeline);
        QCOMPARE(states.size(), 2U);
        QVERIFY(states[0].repeats().end <= late.start && states[1].repeats().start >= late.start);
    }
};

BUBBLESCOPE_TEST(DepthTest)

} // namespace bubblescope

#include "depth_test.moc"
