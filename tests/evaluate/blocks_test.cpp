#include "evaluate/evaluation.h"
#include "support/loading.h"

#include <fmt/format.h>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr double blockTokens = 4096;

/// The costs of a layer that is this one block, in a model 1,024 wide.
LayerKind layerOfBlock(std::string_view block, std::vector<std::string> settings = {}) {
    const Scenario scenario = loadText(fmt::format(R"({{
        "model": {{"layers": 2, "hidden": 1024, "heads": 8, "vocab": 1024, "gated_mlp": true, "norm": "unweighted",
                  "layer_blocks": ["tested"], "blocks": {{"tested": {}}}}},
        "training": {{"seq_len": 4096}}, "parallel": {{"microbatches": 2}}, "cluster": {{"device": "h100-80g"}}}})",
                                                   block),
                                       std::move(settings));
    return evaluate(scenario).profile->kinds.at(0);
}

/// In the forward, which is a third of a step's.
double flopsForEachToken(std::string_view block, std::vector<std::string> settings = {}) {
    return layerOfBlock(block, std::move(settings)).detail.modelFlops / 3 / blockTokens;
}

} // namespace

class BlocksTest : public QObject {
    Q_OBJECT

private slots:
    // As transformers 5.17 builds the mixers of Nemotron-H 56B, Qwen3-Next and Kimi Linear.
    void mixersHaveTheirParameters() {
        QCOMPARE(
            layerOfBlock(R"({"kind": "mamba2", "heads": 256, "head_dim": 64, "state": 256})", {"model.hidden=8192"})
                .parameters,
            438'424'320);
        QCOMPARE(layerOfBlock(R"({"kind": "deltanet", "heads": 32, "kv_heads": 16})", {"model.hidden=2048"}).parameters,
                 33'718'464);
        QCOMPARE(layerOfBlock(R"({"kind": "kda", "heads": 32})", {"model.hidden=2304"}).parameters, 39'514'272);
    }

    // Its queries, its one key with a layer norm, and a weight for each of its heads.
    void sparseAttentionHasAnIndexerWithoutLatentAttention() {
        const auto sparse =
            layerOfBlock(R"({"kind": "attention", "top_k": 64, "index_heads": 4, "index_head_dim": 32})");
        QCOMPARE(sparse.parameters - layerOfBlock(R"({"kind": "attention"})").parameters,
                 (1024 * 4 * 32) + (1024 * 32) + (2 * 32) + (1024 * 4));
    }

    // Twice each matrix, and the products of the mixer itself.
    void blocksHaveTheirFlops() {
        constexpr double h = 1024;
        constexpr double attention = 8 * h * h;
        const std::vector<std::pair<const char*, double>> cases{
            {R"({"kind": "mlp", "width": 3000})", 6 * h * 3000},
            {R"({"kind": "attention"})", attention + 4 * h * blockTokens / 2},
            {R"({"kind": "attention", "window": 512})", attention + 4 * h * (512 - 512.0 * 512 / (2 * blockTokens))},
            {R"({"kind": "attention", "output_gate": "whole"})", attention + 2 * h * h + 4 * h * blockTokens / 2},
            {R"({"kind": "mamba2", "heads": 32, "groups": 2})",
             2 * h * (3 * 2048 + 2 * 256 + 32) + 2 * 128 * (256 + 2048) + 4 * 2048 * 128},
            {R"({"kind": "mamba1"})", 2 * h * 3 * 2048 + 2 * 2048 * (64 + 32) + 2 * 64 * 2048 + 9 * 2048 * 16},
            {R"({"kind": "deltanet", "heads": 8, "kv_heads": 4})",
             2 * h * (2 * 512 + 3 * 1024 + 16) + 8 * 8 * 128 * 128},
            {R"({"kind": "kda", "heads": 8})", 2 * (4 * h * 1024 + 2 * 128 * (h + 1024) + h * 8) + 8 * 8 * 128 * 128},
            {R"({"kind": "lightning"})", 10 * h * h + 4 * h * (256 + 128)},
            {R"({"kind": "convolution"})", 8 * h * h},
            {R"({"kind": "bottleneck", "rank": 64})", 4 * h * 64}};
        for (const auto& [block, flops] : cases) {
            QVERIFY2(std::abs(flopsForEachToken(block) / flops - 1) < 1e-3,
                     fmt::format("{} for {}", flopsForEachToken(block), block).c_str());
        }
        VERIFY_NEAR(flopsForEachToken(R"({"kind": "attention", "window": 512})", {"model.chunked_attention=true"}),
                    attention + 4 * h * 256, 1);
    }

    void latentAndEmptyExpertsDoLessWork() {
        const std::vector<std::string> experts{"model.experts=8", "model.top_k=2", "model.expert_ffn_hidden=512"};
        constexpr double h = 1024;
        VERIFY_NEAR(flopsForEachToken(R"({"kind": "experts"})", experts), 2 * h * 8 + 2 * 6 * h * 512, 1);
        VERIFY_NEAR(flopsForEachToken(R"({"kind": "experts", "width": 256})", experts),
                    2 * h * 8 + 4 * h * 256 + 2 * 6 * 256 * 512, 1);
        VERIFY_NEAR(flopsForEachToken(R"({"kind": "experts", "empty_experts": 8})", experts), 2 * h * 16 + 6 * h * 512,
                    1);
    }

    void everyMixerIsShardedAndRecomputed() {
        for (const char* block :
             {R"({"kind": "mamba1"})", R"({"kind": "mamba2"})", R"({"kind": "deltanet", "heads": 8})",
              R"({"kind": "kda", "heads": 8})", R"({"kind": "lightning"})", R"({"kind": "convolution"})"}) {
            const LayerKind whole = layerOfBlock(block);
            const LayerKind cut = layerOfBlock(block, {"parallel.tp=2", "parallel.sequence_parallel=true"});
            const auto kept = [](const LayerKind& layer, RecomputeMode mode) {
                return layer.modes[mode].value_or(PassCosts()).activationMemory;
            };
            VERIFY_NEAR(cut.staticMemory.weights / whole.staticMemory.weights, 0.5, 0.04);
            VERIFY_NEAR(kept(cut, RecomputeMode::None) / kept(whole, RecomputeMode::None), 0.5, 0.04);
            VERIFY_NEAR(kept(whole, RecomputeMode::Full) * bytesPerGiB, 2 * 1024 * blockTokens, 1);
            QVERIFY2(cut.detail.traffic[RecomputeMode::None][Traffic::Tensor] > 0, block);
        }
    }

    void aBlockThatCannotBeCutIsRefused() {
        VERIFY_CONTAINS(refusalOf([] { layerOfBlock(R"({"kind": "mamba2", "groups": 2})", {"parallel.tp=4"}); }),
                        "count of Mamba-2 groups");
        VERIFY_CONTAINS(refusalOf([] { layerOfBlock(R"({"kind": "mamba"})"); }), "mamba1");
        VERIFY_CONTAINS(refusalOf([] { layerOfBlock(R"({"kind": "kda"})"); }), "needs 'heads'");
    }
};

BUBBLESCOPE_TEST(BlocksTest)
#include "blocks_test.moc"
