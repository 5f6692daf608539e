#include "graph/sharding/propagation.h"
#include "model/transformer.h"
#include "support/testing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Graph smallDecoder(bool sequenceParallel, bool flash = true, bool fused = true) {
    const Model model{.layers = 1, .hidden = 64, .heads = 8, .kvHeads = 4, .vocab = 100};
    // The sequence is the longest dim, so a merge by size alone would gather the weights.
    const Architecture architecture(model);
    return decoderGraph(architecture.shape,
                        {.batch = 2,
                         .sequence = 4096,
                         .sizes = {.tp = 4},
                         .sequenceParallel = sequenceParallel,
                         .flashAttention = flash,
                         .fusedProjections = fused},
                        architecture.kinds[0]);
}

std::string reshardsOf(const Graph& graph, bool backward, const Mesh& mesh = {4}) {
    std::vector<std::string> steps;
    for (const Reshard& reshard : propagate(graph, mesh).reshards) {
        if (reshard.backward == backward) {
            steps.push_back(fmt::format("{} {}", nameOf(reshard.collective), graph.tensorName(reshard.tensor)));
        }
    }
    return fmt::to_string(fmt::join(steps, ", "));
}

std::int64_t parametersOfModel(std::string_view keys) {
    const Scenario scenario = scenarioOf(
        fmt::format(R"({{"model": {{"layers": 2, "hidden": 8, "heads": 2, "vocab": 10, "ffn_hidden": 16{}}}}})", keys));
    return parametersOf(Architecture(*scenario.model));
}

} // namespace

class PropagationTest : public QObject {
    Q_OBJECT

private slots:
    void megatronsWeightsYieldTwoAllReducesInEachPass() {
        for (const bool flash : {true, false}) {
            for (const bool fused : {true, false}) {
                const Graph graph = smallDecoder(false, flash, fused);
                QCOMPARE(reshardsOf(graph, false), "all-reduce attention_out, all-reduce mlp_down");
                QCOMPARE(reshardsOf(graph, true), "all-reduce attention_norm, all-reduce mlp_norm");
            }
        }
    }

    void sequenceParallelismYieldsGatherAndScatterPairs() {
        const Graph graph = smallDecoder(true);
        QCOMPARE(
            reshardsOf(graph, false),
            "all-gather attention_norm, reduce-scatter attention_out, all-gather mlp_norm, reduce-scatter mlp_down");
        QCOMPARE(
            reshardsOf(graph, true),
            "reduce-scatter attention_norm, all-gather attention_out, reduce-scatter mlp_norm, all-gather mlp_down");
        const Propagation placed = propagate(graph, {4});
        for (const Reshard& reshard : placed.reshards) {
            QCOMPARE(reshard.bytes, 2.0 * 4096 * 64 * 2);
        }
        // Each rank sees other tokens, so the two norms' weight gradients are partial.
        QCOMPARE(placed.summedWeights.size(), 2);
    }

    void aPinMovesTheCollectives() {
        Graph graph = smallDecoder(false);
        QCOMPARE(applyPins(graph,
                           {{"mlp_up/weight", "replicate"}, {"mlp_down/weight", "Replicate"}, {"absent", "replicate"}},
                           4)
                     .size(),
                 2);
        QCOMPARE(reshardsOf(graph, false), "all-reduce attention_out");
        applyPins(graph, {{"mlp_up/weight", "shard(1)"}, {"mlp_act", "shard(1)"}}, 4);
        QCOMPARE(reshardsOf(graph, false), "all-reduce attention_out, all-to-all mlp_act, all-gather mlp_add");
    }

    void badPinsAreRefusedByTensor() {
        const auto refusal = [](const std::string& tensor, const std::string& placement) {
            return refusalOf([&] {
                Graph graph = smallDecoder(false);
                applyPins(graph, {{tensor, placement}}, 4);
                propagate(graph, {4});
            });
        };
        VERIFY_CONTAINS(refusal("qkv", "sliced"), "'qkv': 'sliced' is no placement");
        VERIFY_CONTAINS(refusal("qkv", "shard(3)"), "no axis 3");
        VERIFY_CONTAINS(refusal("qkv", "shard(0)"), "too short");
        VERIFY_CONTAINS(refusal("layer_input", "shard(1)"), "layout decides");
        VERIFY_CONTAINS(refusal("mlp_norm/weight", "shard(0)"), "needs its weight as replicate");
    }

    void eachMeshDimHasItsOwnCollective() {
        Graph graph;
        const int input = graph.addInput("x", {8, 16}, DataType::Float, TensorRole::Activation);
        graph.tensor(input).pinned = Sharding{{{0}, {1}}};
        graph.add(OpKind::Softmax, "softmax", {input}, {8, 16});
        const Propagation placed = propagate(graph, {2, 4});
        QCOMPARE(placed.reshards.size(), 1);
        QCOMPARE(placed.reshards[0].meshDim, 1);
        QCOMPARE(placed.reshards[0].bytes, 4.0 * 16 * 4);
    }

    void everyModelKeyCountsItsWeights() {
        // Two tables of 80, a final norm of 8, and two layers of 4 x 64 + 2 x 128 + 16.
        constexpr std::int64_t plain = 160 + 8 + 2 * 528;
        const std::vector<std::pair<const char*, int>> changes{
            {"", 0},
            {R"(, "tied_embeddings": true)", -80},
            {R"(, "gated_mlp": true)", 2 * 128},
            {R"(, "kv_heads": 1)", -2 * 64},
            {R"(, "head_dim": 8)", 2 * 256},
            {R"(, "vocab_multiple": 128, "mtp_layers": 2)", 0},
            {R"(, "learned_positions": 5)", 40},
            {R"(, "norm": "layer")", 5 * 8},
            {R"(, "norm": "unweighted")", -5 * 8},
            {R"(, "norms_per_layer": 4)", 2 * 16},
            {R"(, "norms_per_layer": 1)", -2 * 8},
            {R"(, "qk_norm": "per-head")", 2 * 8},
            {R"(, "qk_norm": "whole")", 2 * 16},
            {R"(, "embedding_norm": true)", 8},
            {R"(, "qkv_bias": true)", 2 * 24},
            {R"(, "attention_output_bias": true)", 2 * 8},
            {R"(, "mlp_bias": true)", 2 * 24},
            {R"(, "output_bias": true)", 10},
            {R"(, "attention_sinks": true)", 2 * 2},
            {R"(, "experts": 4)", 2 * (3 * 256 + 32)},
            {R"(, "experts": 4, "dense_layers": 1, "router_bias": true)", 3 * 256 + 36},
            {R"(, "experts": 4, "dense_layer_indices": [0, 1])", 0},
            {R"(, "experts": 4, "expert_ffn_hidden": 4, "shared_expert_ffn_hidden": 2, "shared_expert_gate": true)",
             2 * (32 + 32 + 8)},
            // Queries 8 x 6 + 6 + 6 x 2 x 5, keys and values 8 x 6 + 4 + 4 x 2 x 10, output 14 x 8.
            {R"(, "mla": {"q_lora_rank": 6, "kv_lora_rank": 4, "qk_nope_head_dim": 3, "qk_rope_head_dim": 2, "v_head_dim": 7})",
             2 * (114 + 132 + 112 - 256)},
        };
        for (const auto& [keys, change] : changes) {
            QVERIFY2(parametersOfModel(keys) == plain + change, keys);
        }
    }
};

BUBBLESCOPE_TEST(PropagationTest)
#include "propagation_test.moc"
