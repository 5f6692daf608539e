#include "evaluate/explanation.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

using namespace bubblescope;

namespace {

/// Llama 3.1 405B on 16,384 devices.
Scenario denseJob() {
    return readScenario(Json::parse(R"({
        "model": {"layers": 126, "hidden": 16384, "ffn_hidden": 53248, "heads": 128, "kv_heads": 8, "vocab": 128256,
                  "gated_mlp": true},
        "parallel": {"tp": 8, "pp": 16, "vpp": 8, "sequence_parallel": true, "zero_stage": 1},
        "training": {"seq_len": 8192, "global_batch": 2048, "framework": "megatron-te"},
        "cluster": {"device": "h100-80g", "devices": 16384}})"));
}

/// DeepSeek-V3 on 2,048 devices.
Scenario expertJob() {
    return readScenario(Json::parse(R"({
        "model": {"layers": 61, "hidden": 7168, "ffn_hidden": 18432, "heads": 128, "vocab": 129280, "gated_mlp": true,
                  "experts": 256, "top_k": 8, "expert_ffn_hidden": 2048, "shared_expert_ffn_hidden": 2048,
                  "dense_layers": 3, "mla": {"q_lora_rank": 1536}, "mtp_layers": 1},
        "parallel": {"pp": 16, "ep": 64, "zero_stage": 1, "schedule": "dualpipe"},
        "training": {"seq_len": 4096, "global_batch": 15360, "precision": "fp8", "moe_dispatcher": "deepep"},
        "cluster": {"device": "h800", "devices": 2048}})"));
}

/// Nemotron 3 Ultra on 512 devices, with packed documents.
Scenario hybridJob() {
    return layered({}, Json::parse(R"({
        "model": "nemotron-3-ultra-550b-a55b",
        "parallel": {"tp": 2, "pp": 4, "ep": 64, "expert_tp": 1, "sequence_parallel": true, "zero_stage": 1},
        "training": {"seq_len": 8192, "global_batch": 3072, "document_lengths": [300, 5000, 1200, 16000, 700]},
        "cluster": {"device": "b200", "devices": 512}})"),
                   Origin::file("the benchmark"));
}

void wholeEstimate(benchmark::State& state, Scenario (*job)()) {
    const Scenario scenario = job();
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(explain(evaluate(scenario)));
    }
}

void layerProfile(benchmark::State& state, Scenario (*job)()) {
    const Evaluation given = evaluate(job());
    for ([[maybe_unused]] const auto iteration : state) {
        Diagnostics diagnostics;
        benchmark::DoNotOptimize(layerProfileOf(given, diagnostics));
    }
}

void stageCosts(benchmark::State& state, Scenario (*job)()) {
    const Evaluation given = evaluate(job());
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(stageCostsOf(given, *given.profile, given.plan));
    }
}

void groupsOfOneRank(benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
        const ClusterMap map({}, {.dp = 1024, .tp = 8, .pp = 16, .ep = 64}, "tp-cp-dp-pp");
        benchmark::DoNotOptimize(map.groupsOf(100'000));
    }
}

} // namespace

BENCHMARK_CAPTURE(wholeEstimate, dense405B, denseJob)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(wholeEstimate, experts671B, expertJob)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(wholeEstimate, hybrid550B, hybridJob)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(layerProfile, dense405B, denseJob)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(layerProfile, experts671B, expertJob)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(stageCosts, dense405B, denseJob)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(stageCosts, experts671B, expertJob)->Unit(benchmark::kMicrosecond);
BENCHMARK(groupsOfOneRank)->Unit(benchmark::kMicrosecond);

BENCHMARK_MAIN();
