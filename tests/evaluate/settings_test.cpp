#include "base/random.h"
#include "evaluate/explanation.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "scenario/layering.h"
#include "scenario/schema.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

#include <cmath>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

using KeyValues = std::vector<std::pair<std::string, Json>>;

Scenario smallModelWith(const KeyValues& settings) {
    Scenario scenario = scenarioOf(R"({"model": {"layers": 4, "hidden": 512, "heads": 8, "vocab": 1024},
        "parallel": {"pp": 2, "tp": 2, "dp": 2, "microbatches": 4}, "training": {"seq_len": 256},
        "cluster": {"device": "h100-80g"}})");
    for (const auto& [key, value] : settings) {
        scenario = withSetting(scenario, key, value);
    }
    return scenario;
}

std::string textOf(const Diagnostics& diagnostics) {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics) {
        text += diagnostic.text() + '\n';
    }
    return text;
}

std::string warningsWith(const KeyValues& settings) {
    return textOf(evaluate(smallModelWith(settings)).diagnostics);
}

/// Each key below `key` with a value at or past its bounds, or with each of its choices.
void addExtremes(const std::string& key, KeyValues& extremes) {
    const Json& schema = schemaOf(key);
    const Json below = schema.value("properties", Json::object());
    for (const auto& item : below.items()) {
        addExtremes(key + '.' + item.key(), extremes);
    }
    Json values = schema.value("enum", Json::array());
    if (schema.contains("maximum")) {
        values = {schema["minimum"], schema["maximum"], schema["maximum"], 0, -1, 0.5, 2, 1e-300, 0x1p53};
    }
    for (const Json& value : values) {
        extremes.emplace_back(key, value);
    }
}

bool isSound(const Evaluation& evaluation) {
    const auto positive = [](double value) { return std::isfinite(value) && value > 0; };
    const auto throughput = explain(evaluation)->throughput;
    return positive(evaluation.analysis.stepTime) && positive(evaluation.analysis.peakMemory()) &&
           std::isfinite(evaluation.analysis.bubble.total()) &&
           (!throughput || (positive(throughput->mfu) && throughput->mfu <= throughput->hfu * (1 + 1e-9)));
}

} // namespace

class SettingsTest : public QObject {
    Q_OBJECT

private slots:
    void extremeValuesAreRefusedByKeyOrGiveSoundFigures() {
        KeyValues extremes;
        for (const char* key :
             {"model", "training", "cluster", "estimator", "parallel.dp", "parallel.tp", "parallel.cp", "parallel.ep",
              "parallel.expert_tp", "parallel.zero_stage", "parallel.zero_group"}) {
            addExtremes(key, extremes);
        }
        // These two set the length of the run, not the size of its figures.
        std::erase_if(extremes, [](const auto& one) {
            return one.first == "training.global_batch" || one.first == "model.layers";
        });
        Random random(10);
        int accepted = 0;
        for (int trial = 0; trial < 1000; ++trial) {
            KeyValues settings{{"model.experts", random.chance(0.5) ? 4 : 0}};
            for (int count = random.between(1, 4); count > 0; --count) {
                settings.push_back(extremes[random.below(static_cast<int>(extremes.size()))]);
            }
            try {
                QVERIFY2(isSound(evaluate(smallModelWith(settings))), Json(settings).dump().c_str());
                ++accepted;
            } catch (const Refusal& refusal) {
                QVERIFY2(!refusal.diagnostic().key.empty(), refusal.what());
            }
        }
        QVERIFY(accepted > 150);
    }

    void aSettingWithoutEffectIsNamed() {
        QCOMPARE(warningsWith({}), "");
        const KeyValues idle{{"model.top_k", 4},
                             {"model.full_attention_every", 2},
                             {"model.shared_expert_gate", true},
                             {"parallel.zero_group", 2},
                             {"training.moe_dispatcher", "deepep"},
                             {"training.overlap.pp", false},
                             {"training.recompute_modules", Json::array({"mlp"})},
                             {"estimator.ratio", "static"},
                             {"estimator.p2p_share", 0.5},
                             {"cluster.groups", Json::array({{{"name", "ends"}, {"ranks", {0, 1}}}})}};
        const double usual = evaluate(smallModelWith({})).analysis.stepTime;
        for (const auto& setting : idle) {
            VERIFY_CONTAINS(warningsWith({setting}), setting.first + ": has no effect");
            QCOMPARE(evaluate(smallModelWith({setting})).analysis.stepTime, usual);
        }
        VERIFY_CONTAINS(warningsWith({{"training.mode", "inference"}, {"training.recompute", "full"}}),
                        "training.recompute: has no effect in inference");
        VERIFY_CONTAINS(warningsWith({{"training.recompute", "selective"},
                                      {"training.recompute_modules", Json::array({"moe_act"})}}),
                        "repeats nothing");
        VERIFY_CONTAINS(warningsWith({{"training.recompute_layers.comm", 1}}), "always gathers");
        VERIFY_CONTAINS(warningsWith({{"stages.forward", 1}, {"estimator.calibration.compute", 2}}),
                        "estimator.calibration: has no effect");
    }

    void theNetworkIsIdleOnlyBesideTypedCosts() {
        const std::pair<std::string, Json> network{"cluster.network", Json::parse(R"([{"oversubscription": 4}])")};
        QCOMPARE(warningsWith({network, {"cluster.domain", 8}}), "");
        VERIFY_CONTAINS(warningsWith({network, {"stages.forward", 1}}), "cluster.network: has no effect");
    }

    void aFrameworksUnusedOptionsPassInSilence() {
        const Scenario imported =
            withSetting(smallModelWith({}), "model.top_k", 4, Origin::read("run.sh: --moe-router-topk"));
        QCOMPARE(textOf(evaluate(imported).diagnostics), "");
    }

    void aLimitForAnotherDeviceIsNamed() {
        VERIFY_CONTAINS(warningsWith({{"memory_limit", 96}}), "more than the 80 GiB");
        QCOMPARE(warningsWith({{"memory_limit", 58}}), "");
        const Scenario capped =
            withSetting(smallModelWith({}), "memory_limit", 58, Origin::read("run.yaml: context.max_device_memory"));
        VERIFY_CONTAINS(textOf(evaluate(capped).diagnostics), "well below the 80 GiB");
    }

    void narrowOptimiserStateIsPricedAndSuggested() {
        const auto stateOf = [](const KeyValues& settings) {
            const RankCosts rank = evaluate(smallModelWith(settings)).costs.ranks[0];
            return rank.staticMemory.optimizer * bytesPerGiB / static_cast<double>(rank.parameters);
        };
        QCOMPARE(stateOf({}), 12.0);
        QCOMPARE(stateOf({{"training.moment_dtype", "bf16"}}), 8.0);
        QCOMPARE(stateOf({{"training.moment_dtype", "fp8"}, {"training.master_dtype", "fp16"}}), 4.0);
        QCOMPARE(stateOf({{"training.moment_dtype", "bf16"}, {"training.framework", "fsdp"}}), 4.0);
        VERIFY_CONTAINS(warningsWith({{"training.master_dtype", "bf16"}, {"training.precision", "fp32"}}),
                        "training.master_dtype: has no effect");

        const Evaluation usual = evaluate(smallModelWith({}));
        KeyValues tight{{"memory_limit", usual.costs.reserve.needed(usual.analysis.peakMemory()) - 0.005}};
        VERIFY_CONTAINS(warningsWith(tight), "in 16 bits, it fits");
        tight.insert(tight.end(), {{"training.moment_dtype", "bf16"}, {"training.master_dtype", "bf16"}});
        QCOMPARE(warningsWith(tight), "");
        QVERIFY(warningsWith({{"memory_limit", 1}}).find("16 bits") == std::string::npos);
    }

    void pureBf16UnderFsdpHalvesWhatIsSharded() {
        const auto bytesEach = [](int pp, const char* type) {
            const Evaluation evaluation = evaluate(smallModelWith({{"training.framework", "torchtitan"},
                                                                   {"parallel.pp", pp},
                                                                   {"parallel.zero_stage", 3},
                                                                   {"parallel.sequence_parallel", true},
                                                                   {"training.master_dtype", type},
                                                                   {"training.moment_dtype", type},
                                                                   {"training.grad_dtype", type}}));
            const RankCosts& rank = evaluation.costs.ranks[0];
            const double each = bytesPerGiB / static_cast<double>(rank.parameters);
            return fmt::format("{:.3g} {:.3g} {:.3g}{}", rank.staticMemory.weights * each,
                               rank.staticMemory.gradients * each, rank.staticMemory.optimizer * each,
                               textOf(evaluation.diagnostics));
        };
        // Weights, gradients and moments over two shards.
        QCOMPARE(bytesEach(1, "fp32"), "2 2 4");
        QCOMPARE(bytesEach(1, "bf16"), "1 1 2");
        // A pipeline adds whole 16-bit weights, and holds whole gradients in the 32 bits of their reduction.
        QCOMPARE(bytesEach(2, "fp32"), "4 4 4");
        QCOMPARE(bytesEach(2, "bf16"), "3 4 2");
    }

    void timesTooSmallToDivideByAreRefused() {
        VERIFY_CONTAINS(refusalOf([] {
                            evaluate(smallModelWith({{"stages.forward", 1e-320}, {"stages.recompute", 5}}));
                        }),
                        "stages.forward: every forward time is zero, or too small");
    }

    void launchRulesFollowTheModesInUse() {
        KeyValues settings{{"training.framework", "megatron-te"}, {"training.recompute", "per-operator"}};
        VERIFY_CONTAINS(textOf(launchProblems(smallModelWith(settings), &frameworkNamed("megatron-te"))),
                        "no per-operator");
        settings.emplace_back("training.recompute_layers.full", 1);
        QCOMPARE(textOf(launchProblems(smallModelWith(settings), &frameworkNamed("megatron-te"))), "");
    }

    void noErrorIsQuotedForUnmeasuredKindsOfRun() {
        QVERIFY(explain(evaluate(smallModelWith({})))->typicalError);
        QVERIFY(!explain(evaluate(smallModelWith({{"training.precision", "fp32"}})))->typicalError);
        QVERIFY(!explain(evaluate(smallModelWith({{"training.framework", "mindformers-pynative"}})))->typicalError);
    }
};

BUBBLESCOPE_TEST(SettingsTest)
#include "settings_test.moc"
