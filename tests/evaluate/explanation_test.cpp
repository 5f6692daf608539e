#include "estimate/operator_rows.h"
#include "evaluate/explanation.h"
#include "scenario/layering.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Scenario smallMoe() {
    return scenarioOf(R"({
        "model": {"layers": 8, "hidden": 1024, "heads": 16, "kv_heads": 4, "vocab": 32000, "gated_mlp": true,
                  "experts": 8, "dense_layers": 1, "shared_expert_ffn_hidden": 512},
        "parallel": {"pp": 2, "dp": 8, "microbatches": 8},
        "training": {"seq_len": 2048, "token_budget": 1e12},
        "cluster": {"device": "h100-80g"}})");
}

} // namespace

class ExplanationTest : public QObject {
    Q_OBJECT

private slots:
    void thePartsAddUpUnderAnySettings() {
        const Json choices = Json::parse(R"({
            "parallel.tp": [1, 2, 8], "parallel.cp": [1, 2], "parallel.ep": [1, 4], "parallel.expert_tp": [1, 2],
            "parallel.sequence_parallel": [true, false], "parallel.zero_stage": [0, 1, 2, 3],
            "parallel.schedule": ["1f1b", "zb-h1", "zbv", "dualpipe", "dualpipev"], "p2p.mode": [null, "blocking"],
            "training.framework": [null, "megatron", "megatron-te", "megatron-deepspeed", "torchtitan", "fsdp", "mindformers"],
            "training.recompute": ["none", "selective", "per-operator", "full"], "training.precision": ["bf16", "fp8", "fp32"],
            "training.flash_attention": [true, false], "training.cp_mode": ["ring", "all-to-all"],
            "training.moe_dispatcher": ["all-to-all", "deepep"], "training.overlap.tp": [true, false],
            "training.overlap.ep": [null, true], "model.mla": [null, {"q_lora_rank": 256}], "model.mtp_layers": [0, 1],
            "model.norms_per_layer": [1, 2, 4], "model.qk_norm": ["none", "per-head", "whole"],
            "model.attention_sinks": [true, false], "model.tied_embeddings": [true, false],
            "estimator.metric": ["time", "time", "flop"]})");
        std::mt19937 random(5);
        for (int trial = 0; trial < 150; ++trial) {
            Json patch;
            for (const auto& choice : choices.items()) {
                const std::size_t dot = choice.key().find('.');
                std::string path = '/' + choice.key().substr(0, dot) + '/' + choice.key().substr(dot + 1);
                std::ranges::replace(path, '.', '/');
                patch[Json::json_pointer(path)] = choice.value()[random() % choice.value().size()];
            }
            const Evaluation evaluation = evaluate(layered(smallMoe(), patch));
            const Explanation explanation = explain(evaluation).value();
            const double step = evaluation.analysis.stepTime;
            for (const RankSplit& rank : explanation.ranks) {
                VERIFY_NEAR(rank.forward + rank.backward + rank.recompute + rank.traffic.total() + rank.optimizer +
                                rank.bubble,
                            step, 1e-6 * step);
                QVERIFY2(std::ranges::min(rank.traffic.values) >= -1e-9 * step && rank.backward > 0,
                         patch.dump().c_str());
            }
            if (const auto& throughput = explanation.throughput) {
                QVERIFY2(throughput->mfu > 0 && throughput->mfu <= throughput->hfu && throughput->hfu < 1,
                         patch.dump().c_str());
            }
        }
    }

    void theHeadlineFollowsItsDefinitions() {
        const Evaluation evaluation = evaluate(withSetting(smallMoe(), "model.experts", 0));
        const Throughput throughput = explain(evaluation)->throughput.value();
        const double tokensPerSecond = 8.0 * 8 * 2048 / evaluation.analysis.stepTime;
        const double matrixWeights = 8 * 1024.0 * (2 * 1024 + 2 * 256 + 3 * 4096) + 1024.0 * 32000;
        QCOMPARE(throughput.itemsPerSecondPerDevice, tokensPerSecond / 16);
        QCOMPARE(throughput.mfu, tokensPerSecond / 16 * (6 * matrixWeights + 6.0 * 8 * 2048 * 1024) / 989e12);
        QCOMPARE(throughput.days.value(), 1e12 / tokensPerSecond / 86400);
        QVERIFY(explain(evaluation)->typicalError > 0.0);
        QVERIFY(!explain(evaluate(withSetting(smallMoe(), "estimator.ratio", "communication-only")))->throughput);
        QVERIFY(!explain(evaluate(withSetting(smallMoe(), "cluster.device", "h20")))->typicalError);
        QVERIFY(!explain(evaluate(scenarioOf(R"({"stages": {"forward": 1}, "parallel": {"microbatches": 1}})"))));
    }

    void suggestedBucketsShortenTheStep() {
        const Scenario single =
            withSetting(withSetting(smallMoe(), "cluster.gradient_fusion.sizes", {100}), "parallel.dp", 32);
        const Evaluation evaluation = evaluate(single);
        const FusionAdvice advice = suggestFusion(evaluation).value();
        QVERIFY(advice.indices.size() > 1 && advice.indices.size() <= 8);
        QVERIFY(advice.stepTime < evaluation.analysis.stepTime);
        QCOMPARE(evaluate(withFusion(single, advice)).analysis.stepTime, advice.stepTime);
        QVERIFY(!suggestFusion(evaluate(withSetting(smallMoe(), "parallel.dp", 1))));
    }

    void everyOfferedPinCanBeSimulated() {
        const Scenario scenario =
            withSetting(withSetting(smallMoe(), "parallel.tp", 2), "parallel.sequence_parallel", true);
        int offered = 0;
        for (const LayerRows& layer : operatorRowsOf(*evaluate(scenario).profile)) {
            for (OperatorRow op : layer.operators) {
                op.weights.push_back(op.result);
                for (const TensorRow& tensor : op.weights) {
                    Scenario pinned = scenario;
                    for (const std::string& choice : tensor.choices) {
                        pinned.estimator.placements[tensor.name] = choice;
                        QCOMPARE(refusalOf([&] { evaluate(pinned); }), "");
                        ++offered;
                    }
                }
            }
        }
        QVERIFY(offered > 50);
    }

    void collectivesSayWhyTheyRun() {
        const auto layers = operatorRowsOf(*evaluate(withSetting(smallMoe(), "parallel.tp", 2)).profile);
        const OperatorRow& sum = *std::ranges::find(layers[1].operators, "attention_add", &OperatorRow::name);
        QCOMPARE(sum.collectives.at(0).reason, "attention_out is a partial sum, and attention_add needs it whole");
        QCOMPARE(sum.collectives.at(0).group, "tp, 2 ranks on 1 node");
        QCOMPARE(sum.collectives.at(0).bytes, 2048.0 * 1024 * 2);
    }
};

BUBBLESCOPE_TEST(ExplanationTest)
#include "explanation_test.moc"
