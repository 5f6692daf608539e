#include "estimate/costs.h"
#include "estimate/estimate.h"
#include "scenario/layering.h"
#include "simulate/memory.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

using Settings = std::vector<std::pair<std::string, Json>>;

// A GPT-style model: sequence s, micro-batch b, width h and a heads.
constexpr double s = 1024;
constexpr double b = 2;
constexpr double h = 2048;
constexpr double a = 16;
constexpr double layerWeights = 12 * h * h + 2 * h;

Scenario gptWith(const Settings& settings) {
    Scenario scenario = scenarioOf(R"({
        "model": {"layers": 8, "hidden": 2048, "heads": 16, "vocab": 32000},
        "parallel": {"microbatches": 8},
        "training": {"seq_len": 1024, "micro_batch": 2, "framework": "megatron"},
        "cluster": {"device": "a100-80g"}})");
    for (const auto& [key, value] : settings) {
        scenario = withSetting(scenario, key, value);
    }
    return scenario;
}

struct Estimated {
    explicit Estimated(const Settings& settings)
        : scenario(gptWith(settings)), setup(setupOf(scenario, diagnostics)),
          profile(layerProfileOf(setup, diagnostics)),
          costs(stageCostsOf(setup, profile,
                             layerPlanOf(scenario, setup.layout.placement(), static_cast<int>(profile.body.size())))) {}

    [[nodiscard]] const LayerKind& layer() const { return profile.kinds.back(); }
    [[nodiscard]] const PassCosts& pass(RecomputeMode mode = RecomputeMode::None) const { return *layer().modes[mode]; }
    [[nodiscard]] double keptBytes(RecomputeMode mode = RecomputeMode::None) const {
        return pass(mode).activationMemory * bytesPerGiB;
    }
    [[nodiscard]] double traffic(Traffic kind) const { return layer().detail.traffic[RecomputeMode::None][kind]; }
    [[nodiscard]] double reduction(int rank = 0) const {
        double time = 0;
        for (const GradientBucket& bucket : costs.ranks[rank].buckets) {
            time += bucket.time;
        }
        return time;
    }

    Scenario scenario;
    Diagnostics diagnostics;
    Setup setup;
    LayerProfile profile;
    StageCosts costs;
};

Settings joined(Settings first, const Settings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

std::string refusalWith(const Settings& settings) {
    return refusalOf([&] { const Estimated estimated(settings); });
}

} // namespace

class EstimatorTest : public QObject {
    Q_OBJECT

private slots:
    /// Table 2 of Korthikanti et al., arXiv 2205.05198.
    void activationsMatchThePublishedFormulas() {
        constexpr double t = 4;
        const Settings plain{{"training.flash_attention", false}, {"parallel.tp", 4}};
        const Estimated tensor(plain);
        QCOMPARE(tensor.keptBytes(), s * b * h * (10 + 24 / t + 5 * a * s / (h * t)));
        QCOMPARE(tensor.keptBytes(RecomputeMode::Select), s * b * h * (10 + 24 / t));
        QCOMPARE(tensor.keptBytes(RecomputeMode::Full), 2 * s * b * h);
        const Estimated sequence(joined(plain, {{"parallel.sequence_parallel", true}}));
        QCOMPARE(sequence.keptBytes(), s * b * h * (34 + 5 * a * s / h) / t);
        QCOMPARE(sequence.keptBytes(RecomputeMode::Select), s * b * h * 34 / t);
        // The Zero Bubble paper's M_W, arXiv 2401.10241.
        QCOMPARE(Estimated(Settings()).pass().weightGradientMemory * bytesPerGiB, 32 * s * b * h);
    }

    void mindFormersTradesGatheredInputsForTraffic() {
        const Estimated estimated(
            {{"training.framework", "mindformers"}, {"parallel.tp", 4}, {"parallel.sequence_parallel", true}});
        QCOMPARE(estimated.keptBytes() - estimated.keptBytes(RecomputeMode::Comm), 2 * (2 * s * b * h) * 3 / 4);
        QCOMPARE(estimated.keptBytes() - estimated.keptBytes(RecomputeMode::Select), 2 * s * b * 4 * h / 4);
        // Two more gathers beside the backward's two gathers and two scatters.
        QCOMPARE(estimated.pass(RecomputeMode::Comm).backwardInput.communication,
                 1.5 * estimated.pass().backwardInput.communication);
        QCOMPARE(estimated.pass(RecomputeMode::Comm).backwardInput.recompute, 0.0);
        QVERIFY(!Estimated(Settings()).layer().modes[RecomputeMode::Comm]);
    }

    void flopsMatchTheTextbook() {
        const double forward = 24 * b * s * h * h + 2 * b * s * s * h;
        QCOMPARE(Estimated(Settings()).layer().detail.modelFlops, 3 * forward);
        QCOMPARE(Estimated({{"parallel.tp", 4}, {"parallel.cp", 2}}).layer().detail.modelFlops, 3 * forward);
        const Estimated plain({{"training.flash_attention", false}});
        QCOMPARE(plain.layer().detail.modelFlops, 3 * forward);
        QCOMPARE(plain.layer().detail.executedFlops[RecomputeMode::Full], 4 * (24 * b * s * h * h + 4 * b * s * s * h));
        // A window of a quarter leaves 1/4 - 1/32 of the scores.
        QCOMPARE(Estimated({{"model.sliding_window", 256}}).layer().detail.modelFlops,
                 3 * (24 * b * s * h * h + 4 * b * s * s * h * 7 / 32));
    }

    void zeroStagesShardTheirOwnParts() {
        for (const auto& [stage, bytes] : {std::pair{0, 18.0}, {1, 6 + 12 / 8.0}, {2, 2 + 16 / 8.0}, {3, 18 / 8.0}}) {
            const Estimated estimated({{"parallel.dp", 8}, {"parallel.zero_stage", stage}});
            QCOMPARE(estimated.layer().staticMemory.total() * bytesPerGiB, layerWeights * bytes);
            QCOMPARE(estimated.traffic(Traffic::Data) > 0, stage >= 2);
        }
        const Settings fsdp{{"parallel.dp", 8}, {"parallel.zero_stage", 3}, {"training.framework", "fsdp"}};
        QCOMPARE(Estimated(fsdp).layer().staticMemory.total() * bytesPerGiB, layerWeights * 16 / 8);
        QCOMPARE(Estimated(joined(fsdp, {{"parallel.zero_group", 2}})).layer().staticMemory.total() * bytesPerGiB,
                 layerWeights * 16 / 2);
        QCOMPARE(Estimated(joined(fsdp, {{"parallel.pp", 2}})).traffic(Traffic::Data), 0.0);
    }

    void expertsAreSharedOut() {
        const Estimated estimated(
            {{"model.experts", 8}, {"parallel.dp", 8}, {"parallel.ep", 4}, {"parallel.zero_stage", 1}});
        const double dense = 4 * h * h + 2 * h + 8 * h;
        const double experts = 2 * 8 * h * h;
        QCOMPARE(estimated.layer().parameters, dense + experts);
        QCOMPARE(estimated.layer().staticMemory.optimizer * bytesPerGiB, 12 * (dense / 8 + experts / 2));
        QVERIFY(estimated.pass().forward.hideable > 0);
        const Settings wide{{"model.experts", 32}, {"model.top_k", 8}, {"parallel.dp", 32}, {"parallel.ep", 32}};
        const double acrossNodes = Estimated(wide).traffic(Traffic::Expert);
        QVERIFY(acrossNodes > 4 * Estimated(joined(wide, {{"cluster.devices_per_node", 32}})).traffic(Traffic::Expert));
        QVERIFY(acrossNodes >
                2 * Estimated(joined(wide, {{"training.moe_dispatcher", "deepep"}})).traffic(Traffic::Expert));
    }

    void theEndsHoldTheirOwnWeights() {
        const auto table = static_cast<std::int64_t>(32000 * h);
        const auto all = static_cast<std::int64_t>(8 * layerWeights + h) + table;
        const Settings tied{{"model.tied_embeddings", true}};
        QCOMPARE(Estimated(tied).costs.ranks[0].parameters, all);
        const Estimated apart(joined(tied, {{"parallel.pp", 4}}));
        QCOMPARE(apart.costs.ranks[3].parameters - apart.costs.ranks[1].parameters, table + 2048);
        QVERIFY(apart.reduction(0) > 0 && apart.reduction(1) == 0 && apart.reduction(3) > 0);
        const Estimated dual({{"parallel.pp", 4}, {"parallel.schedule", "dualpipe"}});
        QCOMPARE(dual.costs.ranks[1].parameters, 2 * apart.costs.ranks[1].parameters);
        // A decoder layer, a 2h x h join and three norms.
        QCOMPARE(Estimated(joined(tied, {{"model.mtp_layers", 1}})).costs.ranks[0].parameters - all,
                 layerWeights + 2 * h * h + 3 * h);
    }

    void neighboursOnOneNodeTalkFaster() {
        const Estimated estimated({{"parallel.pp", 4}, {"parallel.dp", 4}});
        const Constants& constants = shippedFit().constants;
        const double bytes = 2 * s * b * h;
        QCOMPARE(estimated.costs.transferTimes[0],
                 (constants.callLatencyUs + constants.intraNodeLatencyUs) * 1e-6 +
                     bytes / (300e9 * constants.intraNodeEfficiency * (1 - constants.pairLoss / 2)));
        QCOMPARE(estimated.costs.transferTimes[1], (constants.callLatencyUs + constants.interNodeLatencyUs) * 1e-6 +
                                                       bytes / (25e9 * constants.interNodeEfficiency));
        QCOMPARE(estimated.costs.transferTimes[2], estimated.costs.transferTimes[0]);
    }

    void parameterSyncChoosesTheTraffic() {
        const auto reductionBy = [](const char* sync) {
            return Estimated({{"parallel.dp", 8}, {"cluster.parameter_sync", sync}}).reduction();
        };
        QCOMPARE(reductionBy("none"), 0.0);
        VERIFY_NEAR(reductionBy("parameter-server") / reductionBy("all-reduce"),
                    8 * shippedFit().constants.allReduceGain, 0.05);
    }

    void givenBucketsBecomeReadyInOrder() {
        const Estimated estimated({{"parallel.dp", 8}, {"cluster.gradient_fusion.indices", {0, 20}}});
        const auto& buckets = estimated.costs.ranks[0].buckets;
        QCOMPARE(buckets[0].bytes, 32000 * h * 4);
        QCOMPARE(buckets[0].bytes + buckets[1].bytes + buckets[2].bytes, 4.0 * estimated.costs.ranks[0].parameters);
        QVERIFY(buckets[0].readyShare < buckets[1].readyShare && buckets[2].readyShare == 1);
    }

    void inferenceHoldsOnlyWeights() {
        const Estimated estimated({{"training.mode", "inference"}, {"parallel.dp", 2}});
        const RankCosts& rank = estimated.costs.ranks[0];
        QCOMPARE(rank.staticMemory.weights * bytesPerGiB, 2.0 * rank.parameters);
        QVERIFY(rank.staticMemory.gradients + rank.staticMemory.optimizer + rank.optimizerTime == 0 &&
                rank.buckets.empty());
        QCOMPARE(estimated.pass().backwardInput.total(), 0.0);
    }

    void sappOptionsWeighTheCosts() {
        const Settings score{
            {"estimator.metric", "flop"}, {"cluster.device", nullptr}, {"parallel.tp", 4}, {"parallel.pp", 2}};
        const double sent = 2 * (2 * 2 * s * b * h * 3 / 4);
        const auto forward = [&](const char* ratio) {
            return Estimated(joined(score, {{"estimator.ratio", ratio}})).pass().forward;
        };
        QCOMPARE(forward("static").communication, sent * 10'000 / 1e12);
        QCOMPARE(forward("dynamic").communication, sent * 1.5 * (4 * h + s) * 8192 / (h + s) / 1e12);
        QCOMPARE(forward("compute-only").communication, 0.0);
        VERIFY_NEAR(forward("static").compute, (24 * b * s * h * h + 2 * b * s * s * h) / 4 / 1e12, 1e-4);
        QVERIFY(forward("communication-only").compute < 1e-6);

        for (const auto& [cost, compute, traffic] : {std::tuple{"none", false, false},
                                                     {"compute-only", true, false},
                                                     {"communication-only", false, true},
                                                     {"both", true, true}}) {
            const Estimated estimated(joined(score, {{"estimator.recompute_cost", cost}}));
            const BlockCost& full = estimated.pass(RecomputeMode::Full).backwardInput;
            QCOMPARE(full.recompute > 0, compute);
            QCOMPARE(full.communication > estimated.pass().backwardInput.communication, traffic);
        }
        QCOMPARE(Estimated(joined(score, {{"estimator.p2p", "none"}})).costs.transferTimes[0], 0.0);
        const StageCosts manual = Estimated(joined(score, {{"estimator.p2p", "manual"}})).costs;
        const CellCosts& last = manual.cells[1];
        QCOMPARE(manual.transferTimes[0], 0.002 * (last.forward + last.backwardInput + last.backwardWeight).total());
    }

    void everyCalibrationFactorApplies() {
        const Settings wide{{"model.experts", 8},
                            {"parallel.tp", 2},
                            {"parallel.cp", 2},
                            {"parallel.ep", 2},
                            {"parallel.pp", 2},
                            {"training.cp_mode", "all-to-all"},
                            {"estimator.metric", "flop"},
                            {"training.framework", "megatron-deepspeed"},
                            {"parallel.dp", 2}};
        const std::vector<std::pair<std::string, std::function<double(const Estimated&)>>> figures{
            {"compute", [](const Estimated& of) { return of.pass().forward.compute; }},
            {"backward", [](const Estimated& of) { return of.pass().backwardWeight.compute; }},
            {"tp_traffic", [](const Estimated& of) { return of.traffic(Traffic::Tensor); }},
            {"ep_traffic", [](const Estimated& of) { return of.traffic(Traffic::Expert); }},
            {"cp_traffic", [](const Estimated& of) { return of.traffic(Traffic::Context); }},
            {"pp_traffic", [](const Estimated& of) { return of.costs.transferTimes[0]; }},
            {"dp_traffic", [](const Estimated& of) { return of.reduction(); }},
            {"activation_memory", [](const Estimated& of) { return of.keptBytes(); }}};
        for (const auto& [factor, figure] : figures) {
            VERIFY_NEAR(figure(Estimated(joined(wide, {{"estimator.calibration." + factor, 2}}))) /
                            figure(Estimated(wide)),
                        2, 1e-3);
        }
    }

    void layoutsThatTheModelCannotTakeAreRefusedByKey() {
        VERIFY_CONTAINS(refusalWith({{"parallel.tp", 3}}),
                        "parallel.tp: 3 does not divide the model's head count of 16");
        VERIFY_CONTAINS(refusalWith({{"parallel.ep", 2}, {"parallel.dp", 2}}), "no experts");
        VERIFY_CONTAINS(refusalWith({{"model.experts", 6}, {"parallel.ep", 4}, {"parallel.dp", 4}}),
                        "expert count of 6");
        VERIFY_CONTAINS(refusalWith({{"parallel.cp", 3}}), "training.seq_len: 1024 does not divide into the 6 pieces");
        VERIFY_CONTAINS(refusalWith({{"parallel.cp", 32}, {"training.cp_mode", "all-to-all"}}), "parallel.cp");
        VERIFY_CONTAINS(refusalWith({{"training.precision", "fp8"}}), "training.precision");
        VERIFY_CONTAINS(refusalWith({{"cluster.device", nullptr}}), "cluster.device: is missing");
        VERIFY_CONTAINS(refusalWith({{"parallel.dp", 8}, {"parallel.zero_stage", 1}, {"parallel.zero_group", 3}}),
                        "parallel.zero_group");
        VERIFY_CONTAINS(refusalWith({{"training.recompute_modules", {"core_atn"}}}), "core_attn");
        VERIFY_CONTAINS(refusalWith({{"estimator.placements.mlp_upp", "replicate"}}), "'mlp_up'");
    }

    void copiedHeadsAndPaddingAreNoModelFlops() {
        const Settings grouped{{"model.kv_heads", 2}, {"model.vocab_multiple", 1024}};
        for (const char* framework : {"megatron", "torchtitan"}) {
            const Estimated whole(joined(grouped, {{"training.framework", framework}}));
            const Estimated cut(joined(grouped, {{"training.framework", framework}, {"parallel.tp", 8}}));
            QCOMPARE(cut.layer().detail.modelFlops, whole.layer().detail.modelFlops);
            QCOMPARE(cut.profile.tail->detail.modelFlops, 6 * b * s * h * 32000);
            QVERIFY(cut.layer().detail.executedFlops[RecomputeMode::None] >
                    whole.layer().detail.executedFlops[RecomputeMode::None]);
        }
    }

    void fp8ProductsGatherHalfTheBytes() {
        const Estimated estimated({{"cluster.device", "h100-80g"},
                                   {"training.precision", "fp8"},
                                   {"parallel.tp", 4},
                                   {"parallel.sequence_parallel", true}});
        const auto& collectives = estimated.profile.estimate->graphs[1].collectives;
        QCOMPARE(collectives.size(), 10U);
        for (const PricedCollective& one : collectives) {
            QCOMPARE(one.bytes, (one.collective == Collective::AllGather ? 1 : 2) * s * b * h);
        }
    }

    void trafficThatOutlastsItsCoverSetsTheTime() {
        const Estimated slow({{"parallel.dp", 64}, {"parallel.zero_stage", 3}, {"cluster.inter_node_gb_s", 0.1}});
        const Job& job = slow.profile.estimate->job;
        // Of the eight layers, only the last runs after the traffic has ended.
        QCOMPARE(8 * slow.pass().forward.total(),
                 slow.pass().forward.compute + 8 * job.collectiveCost(Traffic::Data, Collective::AllGather,
                                                                      2 * layerWeights, job.denseReplicas.all));
        QCOMPARE(job.exposedBeside(1, 10), job.constants.interference);
    }

    void deepEpsPortsCarryTheirNodesLoad() {
        const auto dispatchTime = [](const char* routing) {
            return Estimated({{"model.experts", 32},
                              {"parallel.dp", 32},
                              {"parallel.ep", 32},
                              {"training.moe_dispatcher", "deepep"},
                              {"training.moe_routing", routing},
                              {"cluster.inter_node_gb_s", 0.01}})
                .traffic(Traffic::Expert);
        };
        // Four nodes of eight experts each.
        VERIFY_NEAR(dispatchTime("dropless") / dispatchTime("balanced"),
                    1 + shippedFit().constants.expertImbalance * std::sqrt(2 * std::log(4) / 8), 1e-4);
    }

    void theOptimisersCopyAndTheActivationsNeverAddUp() {
        const Settings narrow{
            {"training.grad_dtype", "bf16"}, {"parallel.pp", 2}, {"model.vocab", 128}, {"training.micro_batch", 1}};
        for (const auto& [schedule, chunks] :
             {std::pair{"1f1b", 1}, {"gpipe", 1}, {"interleaved", 4}, {"zbv", 2}, {"zb-h2", 1}}) {
            for (const int length : {64, 1024}) {
                const Settings settings = joined(
                    narrow, {{"parallel.schedule", schedule}, {"parallel.vpp", chunks}, {"training.seq_len", length}});
                const auto aboveStatic = [](const Estimated& of) {
                    const Order order = generateOrder(*of.setup.layout.schedule, of.setup.layout.request());
                    return memoryPeak(order, of.costs, 1).total - of.costs.ranks[1].staticMemory.total();
                };
                const Estimated copying(settings);
                const double copy = 4.0 * static_cast<double>(copying.costs.ranks[1].parameters) / bytesPerGiB;
                VERIFY_NEAR(aboveStatic(copying),
                            std::max(copy, aboveStatic(Estimated(joined(settings, {{"training.grad_dtype", "fp32"}})))),
                            1e-9);
            }
        }
    }

    void fullPrecisionNeedsNoWorkingCopy() {
        const Estimated estimated({{"training.framework", "fsdp"}, {"training.precision", "fp32"}});
        QCOMPARE(estimated.layer().staticMemory.total() * bytesPerGiB, 16 * layerWeights);
    }

    void inferenceSaysWhatTheCacheWouldTake() {
        // 8 layers x 1024 tokens x (key + value) x 2048 x 2 bytes.
        VERIFY_CONTAINS(Estimated(Settings{{"training.mode", "inference"}}).diagnostics.at(0).message,
                        "KV cache, which takes 64 MiB");
    }

    void anUnmeasuredDeviceIsSaidToBe() {
        QVERIFY(Estimated(Settings()).diagnostics.empty());
        VERIFY_CONTAINS(Estimated(Settings{{"cluster.device", "mi355x"}}).diagnostics.at(0).message, "no measured run");
        VERIFY_CONTAINS(Estimated(Settings{{"cluster.figures.bf16_tflops", 400}}).diagnostics.at(0).message, "edited");
        QVERIFY(constantTable().size() <= 70);
        QCOMPARE(constantTable().size() * sizeof(double), sizeof(Constants));
    }
};

BUBBLESCOPE_TEST(EstimatorTest)
#include "estimator_test.moc"
