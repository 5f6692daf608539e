#include "base/resources.h"
#include "evaluate/evaluation.h"
#include "scenario/layering.h"
#include "support/loading.h"
#include "syntax/json/json_text.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

double parametersOf(const Scenario& scenario) {
    return static_cast<double>(inspect(scenario).derived.parameters.value_or(0));
}

} // namespace

class HuggingFaceTest : public QObject {
    Q_OBJECT

private slots:
    // The counts are those of each family's default model as transformers 5.17 builds it, less routers' balancing
    // biases.
    void parametersAreExactInEveryFamily() {
        for (const Json& family : parseJson(configFixture("hugging_face_counts.json"))) {
            const Scenario scenario = loadText(family.at("config").dump());
            QVERIFY2(parametersOf(scenario) == family.at("parameters").get<double>(), family.dump().c_str());
            QCOMPARE(problemsOf(scenario).c_str(), "");
        }
    }

    // The counts are those of the models that transformers 5.17 builds from these configs.
    void aConfigWithoutSizesIsItsClasssDefaultModel() {
        for (const Json& family : parseJson(configFixture("hugging_face_class_counts.json"))) {
            const double ratio =
                parametersOf(loadText(family.at("config").dump())) / family.at("parameters").get<double>();
            QVERIFY2(std::abs(ratio - 1) < 1e-3, family.dump().c_str());
        }
    }

    void presetsHaveTheirPublishedCounts() {
        const std::map<std::string, double> published{{"llama2-7b", 6738415616},
                                                      {"llama3-8b", 8030261248},
                                                      {"llama3-70b", 70553706496},
                                                      {"llama3-405b", 405853388800},
                                                      {"mixtral-8x7b", 46702792704},
                                                      {"qwen2.5-7b", 7615616512},
                                                      {"qwen3-0.6b", 596049920},
                                                      {"qwen3-32b", 32762123264},
                                                      {"qwen3-235b-a22b", 235093634560},
                                                      {"deepseek-v2-lite", 15706484224},
                                                      {"deepseek-v3", 671026404352},
                                                      {"gpt2", 124439808},
                                                      {"llama2-13b", 13015864320},
                                                      {"llama2-70b", 68976648192},
                                                      {"mistral-7b", 7241732096},
                                                      {"mixtral-8x22b", 140620634112},
                                                      {"qwen2.5-72b", 72706203648},
                                                      {"qwen3-1.7b", 1720574976},
                                                      {"qwen3-4b", 4022468096},
                                                      {"qwen3-8b", 8190735360},
                                                      {"qwen3-14b", 14768307200},
                                                      {"qwen3-30b-a3b", 30532122624},
                                                      {"deepseek-v2", 235741434880},
                                                      {"gpt-oss-20b", 20914757184},
                                                      {"gpt-oss-120b", 116829156672},
                                                      {"deepseek-v3.2", 671877929216},
                                                      {"glm-4.5", 352797814784},
                                                      {"qwen3-next-80b-a3b", 79674391296},
                                                      {"kimi-linear-48b-a3b", 49122675072},
                                                      {"nemotron-h-56b", 56324350464},
                                                      {"nemotron-3-nano-30b-a3b", 31577937344},
                                                      {"nemotron-3-ultra-550b-a55b", 549308968960},
                                                      {"falcon-h1-34b", 33642516224},
                                                      {"qwen2.5-vl-7b", 8292166656},
                                                      {"qwen3-vl-8b", 8767123696},
                                                      {"qwen3.5-27b", 27356728560},
                                                      {"gemma-3-27b", 27432406640}};
        // Of these, only a rounded count of the language model is published.
        const std::map<std::string, double> rounded{
            {"gpt3-175b", 175e9}, {"kimi-k2", 1.03e12}, {"llama4-scout", 108e9}, {"llama4-maverick", 400e9}};
        for (const std::string& name : resourceNames("models")) {
            const double count = parametersOf(withSetting({}, "model", name));
            QVERIFY2(published.contains(name) ? count == published.at(name)
                                              : std::abs(count / rounded.at(name) - 1) < 0.005,
                     name.c_str());
        }
    }

    void nestedTextConfigTakesItsClassDefaults() {
        const Scenario scenario = loadText(R"({"model_type": "gemma3", "vision_config": {"num_attention_heads": 16},
            "text_config": {"model_type": "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240,
                            "num_hidden_layers": 34, "sliding_window": 1024}})");
        COMPARE_KEY(scenario, "model.heads", "8");
        COMPARE_KEY(scenario, "model.kv_heads", "4");
        COMPARE_KEY(scenario, "model.full_attention_every", "6");
        QCOMPARE(originOf(scenario, "model.hidden").text(), "layer1: text_config.hidden_size");
        QCOMPARE(originOf(scenario, "model.vocab").text(), "layer1: vocab_size (default of gemma3_text)");
        COMPARE_KEY(scenario, "model.vision.layers", "12");
    }

    void olderSpellingsAreRead() {
        const Scenario glm =
            loadText(R"({"model_type": "chatglm", "num_layers": 28, "hidden_size": 4096, "ffn_hidden_size": 13696,
            "num_attention_heads": 32, "kv_channels": 128, "multi_query_attention": true, "multi_query_group_num": 2,
            "padded_vocab_size": 65024, "add_qkv_bias": true, "add_bias_linear": false})");
        QCOMPARE(parametersOf(glm), 6243584000.0);
        const Scenario qwen = loadText(R"({"model_type": "qwen", "num_hidden_layers": 32, "hidden_size": 4096,
            "intermediate_size": 22016, "num_attention_heads": 32, "vocab_size": 151936})");
        QCOMPARE(parametersOf(qwen), 7721324544.0);
    }

    void denseLayersFollowEachFamilysRule() {
        const auto modelWith = [](std::string_view keys) {
            return loadText(fmt::format(
                R"({{"model_type": "qwen3_moe", "num_hidden_layers": 6, "hidden_size": 64, "num_experts": 4, {}}})",
                keys));
        };
        COMPARE_KEY(modelWith(R"("decoder_sparse_step": 2)"), "model.dense_layer_indices", "[2,4]");
        COMPARE_KEY(modelWith(R"("first_k_dense_replace": 2, "mlp_only_layers": [2, 5])"), "model.dense_layers", "3");
        COMPARE_KEY(modelWith(R"("moe_layer_freq": 3)"), "model.dense_layer_indices", "[1,2,4,5]");
    }

    void aHybridHasExpertsOnlyIfALayerHas() {
        const auto hybridOf = [](std::string_view pattern) {
            return loadText(fmt::format(R"({{"model_type": "nemotron_h", "hybrid_override_pattern": "{}"}})", pattern));
        };
        COMPARE_KEY(hybridOf("M-*-"), "model.experts", "0");
        COMPARE_KEY(hybridOf("M-*E"), "model.experts", "8");
    }

    void whatIsNotModelledIsSaid() {
        const Scenario scenario = loadText(R"({"model_type": "brand_new", "num_hidden_layers": 4, "hidden_size": 64,
            "hybrid_override_pattern": "M-M*", "time_step_limit": [0.0, Infinity]})");
        VERIFY_CONTAINS(problemsOf(scenario), "state-space layers");
        VERIFY_CONTAINS(problemsOf(scenario), "'brand_new' is not in the table");
        VERIFY_CONTAINS(problemsOf(loadText(R"({"model_type": "llama", "index_topk": 64})")),
                        "index_topk is not priced");
        VERIFY_CONTAINS(problemsOf(loadText(R"({"model_type": "speaking", "text_config": {"model_type": "llama"}})")),
                        "what it adds to its language model");
    }

    void aConfigReplacesTheEarlierModelAndNamesTheScenario() {
        const Scenario scenario =
            loadTexts({R"({"model": "deepseek-v3"})", R"({"model_type": "gpt2", "_name_or_path": "org/tiny"})"})
                .scenarios[0];
        QCOMPARE(parametersOf(scenario), 124439808.0);
        QCOMPARE(scenario.name, "tiny");
    }

    void badNumbersAreRefusedByTheirOwnKey() {
        VERIFY_CONTAINS(refusalOfText(R"({"model_type": "gpt2", "n_layer": 1.5})"),
                        "layer1: n_layer must be a whole number");
        VERIFY_CONTAINS(refusalOfText(R"({"model_type": "gpt2", "n_embd": 1e30})"), "n_embd must be");
        VERIFY_CONTAINS(refusalOfText(R"({"model_type": "gpt2", "n_head": 0})"), "n_head must be");
    }
};

BUBBLESCOPE_TEST(HuggingFaceTest)
#include "hugging_face_test.moc"
