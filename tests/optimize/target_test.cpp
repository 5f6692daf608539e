#include "evaluate/evaluation.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "optimize/balance/balance.h"
#include "optimize/search/search.h"
#include "project/exporting.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Scenario smallMixture(std::vector<std::string> settings) {
    return loadText(
        "model: {layers: 8, hidden: 2048, heads: 16, vocab: 32000, experts: 16, top_k: 4, expert_ffn_hidden: 1024, "
        "gated_mlp: true}\ncluster: {device: h100-80g, devices: 16}\ntraining: {seq_len: 2048, global_batch: "
        "32}\nsearch: {results: 4, cp: [1], tp: [1, 2], pp: [1, 2], micro_batch: [1]}",
        std::move(settings));
}

SearchResult quickSearch(const Scenario& scenario) {
    return search(scenario, {.balancesBest = false});
}

} // namespace

/// What the optimisers keep to by default.
class TargetTest : public QObject {
    Q_OBJECT

private slots:
    void aSearchOffersOnlyWhatLaunchesAndExports() {
        for (const std::string device : {"h100-80g", "ascend-a2"}) {
            const SearchResult result = quickSearch(smallMixture({"cluster.device=" + device}));
            VERIFY_CONTAINS(result.summary(),
                            device == "h100-80g" ? "megatron-te launches, as no" : "mindformers launches, as no");
            for (const FoundLayout& found : result.layouts) {
                const FrameworkSettings settings =
                    exportSettings(found.scenario, *frameworkOf(found.scenario)->dialect);
                QVERIFY2(settings.isExact, settings.text.c_str());
            }
        }
        VERIFY_CONTAINS(quickSearch(smallMixture({"search.launchable_only=false"})).summary(), "held to no framework");
    }

    void aSearchTriesOverlapsAndDeepEpUnlessTheyAreGiven() {
        const FoundLayout open = quickSearch(smallMixture({"parallel.ep=16"})).layouts.at(0);
        COMPARE_KEY(quickSearch(smallMixture({"parallel.ep=16", "training.overlap.ep=false"})).layouts.at(0).scenario,
                    "training.moe_dispatcher", R"("deepep")");
        COMPARE_KEY(open.scenario, "training.overlap.ep", "true");
        COMPARE_KEY(open.scenario, "training.precision", "null");
        const FoundLayout pinned = quickSearch(smallMixture({"parallel.ep=16", "training.moe_dispatcher=all-to-all",
                                                             "training.overlap.ep=false"}))
                                       .layouts.at(0);
        COMPARE_KEY(pinned.scenario, "training.moe_dispatcher", R"("all-to-all")");
        QVERIFY(pinned.stepTime > open.stepTime);
    }

    void aSearchSaysWhyNothingLaunches() {
        const SearchResult result = quickSearch(smallMixture({"search.pp=[2]", "parallel.zero_stage=3"}));
        QVERIFY(result.layouts.empty());
        VERIFY_CONTAINS(result.diagnostics.at(0).message, "takes Megatron-FSDP");
    }

    void theMarginIsKeptUnlessALimitIsGiven() {
        const auto shareUsed = [](const Scenario& scenario) {
            const Evaluation result = evaluate(scenario);
            return result.costs.reserve.needed(result.analysis.peakMemory()) / result.costs.memoryLimit.value_or(1);
        };
        const Scenario job = loadText("model: llama3-8b\ncluster: {device: a100-80g}\nparallel: {pp: 4, microbatches: "
                                      "8}\ntraining: {seq_len: 8192, framework: mindformers}\nmemory_margin: 0.3");
        const BalanceOptions options{.target = frameworkOf(job), .effort = 0.02, .findsBound = false};
        QVERIFY(shareUsed(balance(job, options).scenario) <= 0.7);
        Scenario limited = job;
        limited.memoryLimit = 80;
        QVERIFY(shareUsed(balance(limited, options).scenario) > 0.7);
        Scenario synthesised = job;
        synthesised.parallel.schedule = "auto";
        synthesised.training.seqLen = 4096;
        QVERIFY(shareUsed(synthesised) <= 0.7);
    }

    void balanceLeavesOutWhatWouldNotLaunch() {
        const Scenario job =
            smallMixture({"training.framework=megatron-te", "parallel={\"pp\": 2, \"vpp\": 2, \"ep\": 8}",
                          "training.overlap.ep=true", "memory_limit=4"});
        const BalanceOptions options{.target = frameworkOf(job), .effort = 0.02, .findsBound = false};
        QVERIFY(launchErrors(balance(job, options).scenario).empty());
        Scenario foreign = job;
        foreign.parallel.schedule = "zbv";
        VERIFY_CONTAINS(refusalOf([&] { balance(foreign, options); }), "--framework any");
    }
};

BUBBLESCOPE_TEST(TargetTest)
#include "target_test.moc"
