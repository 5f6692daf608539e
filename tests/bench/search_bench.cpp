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

BENCHMARK_CAPTURE(searchLayouts, dense_405b, "llama3-405b", 16384, 2048, 8192)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(searchLayouts, experts_671b, "deepseek-v3", 2048, 15360, 4096)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

} // namespace

BENCHMARK_MAIN();
