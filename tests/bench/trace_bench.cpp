#include "evaluate/evaluation.h"
#include "project/loader.h"
#include "schedule/notation.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <zlib.h>

#include <fstream>

namespace bubblescope {
namespace {

constexpr int millionEvents = 1'000'000;

void countPeakMemory(benchmark::State& state) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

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

/// Writes one rank of an 8-rank pipeline as Kineto does: an operator, a launch and a kernel for each piece of work.
void writeGpuRank(const std::filesystem::path& path, const Timeline& timeline, int rank) {
    constexpr std::int64_t size = 300'000'000;
    constexpr int kernelsInBlock = 400;
    const std::string kernelName =
        "void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm_bf16_256x128_64x3_nt_align8>(Params)";
    std::ofstream file(path);
    file << fmt::format(R"({{"distributedInfo": {{"rank": {}, "world_size": 8}}, "traceEvents": [{{}})", rank);
    const auto write = [&](std::string_view category, std::string_view name, double start, double length,
                           std::string_view arguments) {
        file << fmt::format(R"(,
  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": 4100, "tid": 4100,
    "ts": {:.3f}, "dur": {:.3f},
    "args": {{ {} }}
  }})",
                            category, name, 7e12 + start, length, arguments);
    };
    for (int step = 0, id = 0; file.tellp() < size; ++step) {
        for (const Block& block : timeline.ranks[rank].blocks) {
            const double start = step * timeline.stepTime + block.start;
            const double each = block.length() / kernelsInBlock;
            write("user_annotation", "PP:" + actionName(block.action), start, block.length() - 1, "");
            for (int kernel = 0; kernel < kernelsInBlock; ++kernel, ++id) {
                const double at = start + kernel * each;
                write(
                    "cpu_op", "aten::mm", at, 8,
                    fmt::format(
                        R"("External id": {0}, "Record function id": 0, "Sequence number": {0}, "Fwd thread id": 0, "Ev Idx": {0})",
                        id));
                write("cuda_runtime", "cudaLaunchKernel", at + 1, 4,
                      fmt::format(R"("External id": {0}, "cbid": 211, "correlation": {0})", id));
                write(
                    "kernel", kernelName, at + 9, each - 1,
                    fmt::format(
                        R"("External id": {0}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {0}, "registers per thread": 168, "shared memory": 147456, "blocks per SM": 7.757, "grid": [128, 8, 1], "block": [256, 1, 1])",
                        id));
            }
        }
    }
    file << "]}";
}

void openEightGpuRanks(benchmark::State& state) {
    Scenario scenario{.stages = StageTimes{.forward = Matrix::filled(20'000)}};
    scenario.parallel.pp = 8;
    scenario.parallel.microbatches = 16;
    const Timeline timeline = evaluate(scenario).timeline;
    const auto folder = std::filesystem::temp_directory_path() / "bubblescope_trace_bench";
    std::filesystem::create_directory(folder);
    for (int rank = 0; rank < *scenario.parallel.pp; ++rank) {
        writeGpuRank(folder / fmt::format("rank{}.json", rank), timeline, rank);
    }
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(evaluate(load({{folder}}).scenarios[0]).measured->analysis.stepTime);
    }
    std::filesystem::remove_all(folder);
    countPeakMemory(state);
}

void openMillionEvents(benchmark::State& state) {
    const std::filesystem::path path = writeTrace(static_cast<int>(state.range(0)));
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(evaluate(load({{path}}).scenarios[0]).measured->analysis.stepTime);
    }
    std::filesystem::remove(path);
    countPeakMemory(state);
    state.SetItemsProcessed(state.iterations() * millionEvents);
}

// The peak is the process's, so the lighter case runs first.
BENCHMARK(openMillionEvents)->ArgName("events_a_block")->Arg(50)->Arg(1)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK(openEightGpuRanks)->Unit(benchmark::kSecond)->Iterations(1);

} // namespace
} // namespace bubblescope

BENCHMARK_MAIN();
