#include "evaluate/preparation.h"
#include "scenario/scenario_json.h"
#include "simulate/engine.h"
#include "simulate/simulation.h"

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

namespace {

using namespace bubblescope;

/// 64 ranks of 4 uneven chunks, with the micro-batches of the benchmark's argument.
class Pipeline : public benchmark::Fixture {
public:
    void SetUp(benchmark::State& state) override {
        std::vector<std::vector<int>> forward(4, std::vector<int>(64));
        for (int cell = 0; cell < 256; ++cell) {
            forward[cell / 64][cell % 64] = 90 + cell * 7 % 20;
        }
        prepared =
            prepare(resolve(readScenario({{"parallel", {{"pp", 64}, {"vpp", 4}, {"microbatches", state.range(0)}}},
                                          {"stages", {{"forward", forward}}},
                                          {"p2p", {{"time", 3}}}})));
        order = generateOrder(*prepared.layout.schedule, prepared.layout.request());
    }

    void TearDown(benchmark::State& state) override {
        state.SetItemsProcessed(state.iterations() * 512 * state.range(0));
    }

    static void repeat(benchmark::State& state, const auto& work) {
        for ([[maybe_unused]] const auto iteration : state) {
            benchmark::DoNotOptimize(work());
        }
    }

    Prepared prepared;
    Order order;
};

BENCHMARK_DEFINE_F(Pipeline, Generate)(benchmark::State& state) {
    repeat(state, [&] { return generateOrder(*prepared.layout.schedule, prepared.layout.request()); });
}

/// One simulation from an order to its step time.
BENCHMARK_DEFINE_F(Pipeline, Simulate)(benchmark::State& state) {
    repeat(state, [&] {
        const Program program = compile(order, TransferMode::Async);
        return Engine(program).stepTime(prepared.costs);
    });
}

/// Each further simulation of the same order, as the optimisers run them.
BENCHMARK_DEFINE_F(Pipeline, SimulateAgain)(benchmark::State& state) {
    const Program program = compile(order, TransferMode::Async);
    Engine engine(program);
    repeat(state, [&] { return engine.stepTime(prepared.costs); });
}

/// The step, the two baseline simulations, both breakdowns and memory.
BENCHMARK_DEFINE_F(Pipeline, SimulateAndAnalyse)(benchmark::State& state) {
    repeat(state, [&] { return simulate(order, prepared.costs, TimelineDetail::FiguresOnly); });
}

void atThreeSizes(benchmark::internal::Benchmark* benchmark) {
    benchmark->Arg(192)->Arg(2048)->Arg(20480)->Unit(benchmark::kMillisecond);
}

BENCHMARK_REGISTER_F(Pipeline, Generate)->Apply(atThreeSizes);
BENCHMARK_REGISTER_F(Pipeline, Simulate)->Apply(atThreeSizes);
BENCHMARK_REGISTER_F(Pipeline, SimulateAgain)->Apply(atThreeSizes);
BENCHMARK_REGISTER_F(Pipeline, SimulateAndAnalyse)->Apply(atThreeSizes);

} // namespace

BENCHMARK_MAIN();
