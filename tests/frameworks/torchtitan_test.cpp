#include "base/resources.h"
#include "support/loading.h"
#include "syntax/json/json_text.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Scenario titanWith(std::string_view from, std::string_view to) {
    return loadText(replaced(configFixture("torchtitan.toml"), from, to));
}

Scenario titanWithKeys(std::string_view keys) {
    return titanWith("[parallelism]", fmt::format("[parallelism]\n{}", keys));
}

} // namespace

class TorchtitanTest : public QObject {
    Q_OBJECT

private slots:
    void readsTheCurrentGeneration() {
        const Scenario scenario = loadText(configFixture("torchtitan.toml"));
        COMPARE_KEY(scenario, "model.ffn_hidden", "14336");
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[8,9],[8,7]]");
        COMPARE_KEY(scenario, "parallel.schedule", R"("interleaved-pytorch")");
        COMPARE_KEY(scenario, "parallel.dp", "8");
        COMPARE_KEY(scenario, "parallel.zero_group", "4");
        COMPARE_KEY(scenario, "parallel.microbatches", "8");
        COMPARE_KEY(scenario, "training.recompute_layers.full", "[[4,4],[4,4]]");
        QCOMPARE(problemsOf(scenario).c_str(), "");
    }

    void everyWayToSplit() {
        const std::string key = "parallel.layers_per_stage";
        COMPARE_KEY(titanWith("Interleaved1F1B", "ZBVZeroBubble"), key, "[[8,9],[7,8]]");
        COMPARE_KEY(
            titanWithKeys("pipeline_parallel_layers_per_stage = 6\npipeline_parallel_last_stage_less_layers = 3"), key,
            "[[5,6],[6,6],[6,3]]");
        COMPARE_KEY(titanWithKeys("pipeline_parallel_split_points = 'layers.2,layers.20,output'"), key,
                    "[[2,18],[12,0]]");
        VERIFY_CONTAINS(problemsOf(titanWithKeys("pipeline_parallel_layers_per_stage = 7")), "gives 5 stages");
        VERIFY_CONTAINS(problemsOf(titanWithKeys("module_fqns_per_model_part = [['layers.0'], ['layers.2'], [], []]")),
                        "layers.0 to layers.31 once");
        VERIFY_CONTAINS(problemsOf(titanWith("= 16", "= 15")), "training.local_batch_size 15 does not divide");
    }

    void withoutAPipelineItsKeysAreIgnored() {
        const Scenario scenario = titanWith("pipeline_parallel_degree = 2", "");
        COMPARE_KEY(scenario, "parallel.vpp", "1");
        COMPARE_KEY(scenario, "training.micro_batch", "16");
        COMPARE_KEY(scenario, "parallel.microbatches", "1");
    }

    void readsTheFirstGeneration() {
        const Scenario scenario =
            loadText("[model]\nname = 'llama2'\nflavor = '7B'\n[training]\nbatch_size = 8\ntensor_parallel_degree = 2\n"
                     "[experimental]\npipeline_parallel_degree = 2\npipeline_parallel_split_points = ['layers.15']\n"
                     "[float8]\nenable_float8_linear = true\n");
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[15,17]]");
        COMPARE_KEY(scenario, "parallel.microbatches", "2");
        COMPARE_KEY(scenario, "training.micro_batch", "4");
        COMPARE_KEY(scenario, "training.precision", R"("fp8")");
        COMPARE_KEY(scenario, "parallel.dp", "null");
    }

    void everyFlavourHasItsModel() {
        const Json families = parseJson(resource("formats", "torchtitan_flavors").value_or(""));
        for (const auto& family : families.items()) {
            for (const auto& flavor : family.value().items()) {
                const std::string text =
                    fmt::format("[model]\nname = '{}'\nflavor = '{}_flex_attn'\n", family.key(), flavor.key());
                QVERIFY2(valueOf(loadText(text), "model.vocab") != "null", text.c_str());
            }
        }
    }

    void anUnknownFlavourTakesTheModelFromAnotherFile() {
        const std::string text = replaced(configFixture("torchtitan.toml"), "8B", "9B");
        VERIFY_CONTAINS(problemsOf(loadText(text)), "not in the table of flavours");
        const Scenario scenario = loadText(text, {"model=llama2-13b"});
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[10,11],[10,9]]");
        QCOMPARE(problemsOf(scenario).c_str(), "");
    }
};

BUBBLESCOPE_TEST(TorchtitanTest)
#include "torchtitan_test.moc"
