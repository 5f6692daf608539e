#include "optimize/advise/advice.h"
#include "optimize/scale/scaling.h"
#include "optimize/search/search.h"
#include "scenario/layering.h"

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <mutex>

namespace {

using namespace bubblescope;

/// The rates are per CPU second of all threads together.
void searchLayouts(benchmark::State& state, const char* model, int devices, int globalBatch, int sequence) {
    const Scenario scenario = layered({}, {{"model", model},
                                           {"training", {{"seq_len", sequence}, {"global_batch", globalBatch}}},
                                           {"cluster", {{"device", "h100-80g"}, {"devices", devices}}}});
    SearchResult result;
    for ([[maybe_unused]] const auto iteration : state) {
        const auto began = std::chrono::steady_clock::now();
        std::once_flag first;
        const auto watch = [&](double /*share*/, const std::string& line) {
            if (line.starts_with("Best so far")) {
                std::call_once(first, [&] {
                    state.counters["first_best_s"] =
                        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
                });
            }
        };
        result = search(scenario, {.progress = {{}, watch}});
    }
    const auto rate = [](std::int64_t layouts) {
        return benchmark::Counter(static_cast<double>(layouts), benchmark::Counter::kIsIterationInvariantRate);
    };
    state.counters["layouts"] = static_cast<double>(result.evaluated);
    state.counters["simulated"] = rate(result.simulated);
    state.counters["bounded_singly"] = rate(result.boundedSingly);
    state.counters["bounded_in_groups"] = rate(result.evaluated - result.simulated - result.boundedSingly);
}

Scenario dense70b() {
    return layered({}, {{"model", "llama3-70b"},
                        {"training", {{"seq_len", 8192}, {"global_batch", 1024}, {"token_budget", 1e12}}},
                        {"cluster", {{"device", "h100-80g"}, {"devices", 256}}}});
}

void scaleOverFiveCounts(benchmark::State& state) {
    const Scenario scenario = dense70b();
    ScalingRequest request;
    request.counts = {64, 128, 256, 512, 1024};
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(scale(scenario, request));
    }
}

void adviseOnAPlan(benchmark::State& state, AdviceDepth depth) {
    const Scenario scenario = layered({}, {{"model", "llama3-70b"},
                                           {"parallel", {{"tp", 8}, {"pp", 8}, {"dp", 4}}},
                                           {"training", {{"seq_len", 8192}, {"global_batch", 256}}},
                                           {"cluster", {{"device", "h100-80g"}}}});
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(advise(scenario, depth));
    }
}

BENCHMARK(scaleOverFiveCounts)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(adviseOnAPlan, quick, AdviceDepth::Quick)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(adviseOnAPlan, thorough, AdviceDepth::Thorough)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(searchLayouts, dense_405b, "llama3-405b", 16384, 2048, 8192)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(searchLayouts, experts_671b, "deepseek-v3", 2048, 15360, 4096)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

} // namespace

BENCHMARK_MAIN();
