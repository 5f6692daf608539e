#pragma once

#include "simulate/program.h"
#include "simulate/timeline.h"

#include <algorithm>

namespace bubblescope {

/// A sequence part's share of a stage's time. Causal attention in part k of n takes (2k + 1) / n^2 of the whole.
double shareOfPart(const CellCosts& cell, int part, int parts);

/// The parts of the block that a slot runs; zero for a slot that is no block.
BlockCost blockCostOf(const Slot& slot, const PipelineShape& shape, const StageCosts& costs);

/// The transfer time that a slot's input takes in async mode, or that the slot itself takes when it leads a transfer.
double transferTimeOf(const Slot& slot, const PipelineShape& shape, const std::vector<double>& transferTimes);

/// The one simulator. It times a program under any costs, and keeps its buffers between runs. One for each thread.
class Engine {
public:
    struct Timing {
        double latency = 0;
        double duration = 0;
        int rank = 0;
    };

    /// The program must outlive the engine.
    explicit Engine(const Program& program);

    double stepTime(const StageCosts& costs);

    /// Calls visit(step, rank, interval) for every step in program order.
    void run(const StageCosts& costs, auto&& visit) {
        price(costs);
        if (costs.microbatchScale.empty()) {
            sweep([](Program::Step /*step*/) { return 1.0; }, visit);
        } else {
            sweep([&](Program::Step step) { return scaleOf(step, costs); }, visit);
        }
    }

    /// The factor that a step's micro-batch puts on its slot's time.
    [[nodiscard]] double scaleOf(Program::Step step, const StageCosts& costs) const;

    /// After run(): reduces the gradients, steps the optimiser and returns the step time. Fills the lanes if given.
    double finish(const StageCosts& costs, std::vector<RankLanes>* lanes = nullptr) const;

    /// Of the last run.
    [[nodiscard]] const std::vector<Timing>& timings() const { return m_timings; }
    [[nodiscard]] const std::vector<double>& stepEnds() const { return m_ends; }

private:
    void price(const StageCosts& costs);
    /// When a rank's last gradient was reduced in the last run, or else when it ran out of work.
    double reducedAt(const StageCosts& costs, int rank, RankLanes* lanes) const;

    void sweep(auto&& scale, auto&& visit) {
        const Program::Step* steps = m_program.steps.data();
        const Timing* timings = m_timings.data();
        double* ends = m_ends.data();
        double* clocks = m_clocks.data();
        for (std::size_t index = 1, count = m_program.steps.size(); index < count; ++index) {
            const Program::Step step = steps[index];
            const Timing timing = timings[step.slot];
            const double start = std::max(clocks[timing.rank], ends[step.input] + timing.latency);
            const double end = start + timing.duration * scale(step);
            clocks[timing.rank] = ends[index] = end;
            visit(step, timing.rank, Interval{start, end});
        }
    }

    const Program& m_program;
    std::vector<Timing> m_timings;
    std::vector<double> m_ends;
    std::vector<double> m_clocks;
};

} // namespace bubblescope
