#include "replay/trace_samples.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Five stages of 3, 4, 5, 4 and 4 layers. A layer holds 100, and 20 a micro-batch or 8 with selective recompute;
/// each rank holds 500 more, the head 3000 and the tail 2000.
constexpr std::string_view twoRuns = R"(
pipeline_config: {pipeline_num: 5, num_layer: 20, constant_memory: 490, offset: [[-1, 0, 1, 0, 0], [0, 0, 0, 0, 0]]}
time_config: {head: 1, body: 10, tail: 5}
recompute_config: {recompute: [false, false], select_recompute: [[1, 0, 2, 4, 0], [0, 1, 0, 0, 0]]}
memory_usage:
  head_memory: 4040
  tail_memory: 2980
  body_memories:
)";

Scenario withMemories(const std::string& lines) {
    const TraceFolder folder;
    return load({{folder.write("runs.yaml", std::string(twoRuns) + lines)}}).scenarios[0];
}

} // namespace

class DryRunTest : public QObject {
    Q_OBJECT
private slots:
    void aQuotedZeroMakesNoTransfersBlock() {
        std::string text =
            std::string(twoRuns) + "    stage_id: [[1, 2, 3], [1]]\n    memories: [[1220, 1228, 964], [1172]]";
        text.insert(text.find("num_layer"), "sim_comm_time: '0.0', ");
        const TraceFolder folder;
        QVERIFY(*load({{folder.write("runs.yaml", text)}}).scenarios[0].p2p.mode == TransferMode::Async);
    }

    void theProfileReproducesTheRuns() {
        const Scenario scenario =
            withMemories("    stage_id: [[1, 2, 3], [1]]\n    memories: [[1220, 1228, 964], [1172]]");
        const MeasuredLayers& profile = *scenario.layerProfile;
        VERIFY_NEAR(profile.body[0].parameterMemory, 100, 1e-6);
        VERIFY_NEAR(profile.body[0].modes[RecomputeMode::None]->activationMemory, 20, 1e-6);
        VERIFY_NEAR(profile.body[0].modes[RecomputeMode::Select]->activationMemory, 8, 1e-6);
        QVERIFY(!profile.body[0].modes[RecomputeMode::Full]);
        VERIFY_NEAR(*profile.constantMemory, 500, 1e-6);
        VERIFY_NEAR(profile.head->parameterMemory, 3000, 1e-6);
        VERIFY_NEAR(profile.tail->parameterMemory, 2000, 1e-6);
        const Analysis analysis = evaluate(scenario).analysis;
        for (int rank = 0; const double memory : {4040, 1220, 1228, 964, 2980}) {
            VERIFY_NEAR(analysis.ranks[rank++].peak.total, memory, 1e-6);
        }
    }

    void saysWhatTheRunsLeaveOpen() {
        const Scenario noConstant =
            withMemories("    stage_id: [[1, 2, 3], []]\n    memories: [[1220, 1228, 964], []]");
        VERIFY_CONTAINS(noConstant.provenance.notes.at(0).message,
                        "constant memory from the layers', so it is taken as 490");
        const auto oneStage = [] { withMemories("    stage_id: [[1], []]\n    memories: [[1220], []]"); };
        VERIFY_CONTAINS(refusalOf(oneStage), "1 independent equation for 4 unknowns");
        VERIFY_CONTAINS(refusalOf(oneStage), "pipeline_num: 5, offset: [");
    }

    void namesTheKeyOfABadList() {
        VERIFY_CONTAINS(refusalOf([] { withMemories("    stage_id: [[1, 2], [1]]\n    memories: [[1220], [1172]]"); }),
                        "one for each stage_id");
        VERIFY_CONTAINS(
            refusalOf([] { withMemories("    stage_id: [[1, 9], [1]]\n    memories: [[1220, 5], [1172]]"); }),
            "between the first and the last");
    }
};

BUBBLESCOPE_TEST(DryRunTest)
#include "dry_run_test.moc"
