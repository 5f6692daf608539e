#include "evaluate/evaluation.h"
#include "project/loader.h"
#include "schedule/notation.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <zlib.h>

namespace bubblescope {
namespace {

constexpr int millionEvents = 1'000'000;

/// Writes a gzipped trace of 16 ranks. Of every `oneIn` events one is a pipeline block and the rest are kernels.
std::filesystem::path writeTrace(int oneIn) {
    Scenario scenario{.stages = StageTimes{.forward = Matrix::filled(20'000.125)}};
    scenario.parallel.pp = 16;
    scenario.parallel.microbatches = 125;
    const Timeline timeline = evaluate(scenario).timeline;
    auto path = std::filesystem::temp_directory_path() / "bubblescope_trace_bench.json.gz";
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.string().c_str(), "wb1"), gzclose);
    gzputs(file.get(), "[");
    for (int step = 0, events = 0; events < millionEvents; ++step) {
        for (int rank = 0; rank < *scenario.parallel.pp; ++rank) {
            for (const Block& block : timeline.ranks[rank].blocks) {
                for (int copy = 0; copy < oneIn; ++copy, ++events) {
                    const std::string name =
                        copy == 0 ? "PP:" + actionName(block.action) : fmt::format("gemm_kernel_{}", copy);
                    const std::string text = fmt::format(
                        R"({}{{"ph":"X","cat":"gpu_user_annotation","name":"{}","pid":{},"tid":7,"ts":{:.3f},"dur":{:.3f},"args":{{"External id":{}}}}})",
                        events == 0 ? "" : ",\n", name, rank, step * timeline.stepTime + block.start, block.length(),
                        events);
                    gzputs(file.get(), text.c_str());
                }
            }
        }
    }
    gzputs(file.get(), "]");
    return path;
}

void openMillionEvents(benchmark::State& state) {
    const std::filesystem::path path = writeTrace(static_cast<int>(state.range(0)));
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(evaluate(load({{path}}).scenarios[0]).measured->analysis.stepTime);
    }
    std::filesystem::remove(path);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) / 1024;
    state.SetItemsProcessed(state.iterations() * millionEvents);
}

// The peak is the process's, so the lighter case runs first.
BENCHMARK(openMillionEvents)->ArgName("events_a_block")->Arg(50)->Arg(1)->Unit(benchmark::kSecond)->Iterations(1);

} // namespace
} // namespace bubblescope

BENCHMARK_MAIN();
