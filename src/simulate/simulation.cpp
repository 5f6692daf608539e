#include "simulate/simulation.h"

#include "schedule/dependency.h"
#include "simulate/engine.h"
#include "simulate/memory.h"
#include "simulate/rank_clock.h"
#include "simulate/transfers.h"

namespace bubblescope {
namespace {

void listAsyncTransfers(Timeline& timeline) {
    for (RankLanes& lanes : timeline.ranks) {
        const auto list = [&](Action action, double end) {
            const auto send = sendAfter(action, timeline.shape);
            const double time =
                send ? timeline.transferTimes[std::min<int>(action.stage, counterpartOf(*send).stage)] : 0;
            if (time > 0) {
                lanes.transfers.push_back({{end, end + time}, *send});
                timeline.ranks[peerOf(*send, timeline.shape)].transfers.push_back(
                    {{end, end + time}, counterpartOf(*send)});
            }
        };
        for (const Block& block : lanes.blocks) {
            forEachAction(lanes, block, [&](Action action) { list(action, block.end); });
        }
    }
    for (RankLanes& lanes : timeline.ranks) {
        std::ranges::stable_sort(lanes.transfers, {}, &Transfer::start);
    }
}

/// Takes the engine's steps. It keeps each rank's clock, and fills its lanes if those are wanted.
class Recorder {
public:
    Recorder(const Order& order, const Program& program, const StageCosts& costs, bool fillsLanes)
        : timeline{order.shape, costs.units,        costs.transferMode, 0, std::vector<RankLanes>(order.rows.size()),
                   {},          costs.transferTimes},
          clocks(order.rows.size()), m_program(program), m_cursors(order, program), m_fillsLanes(fillsLanes) {
        timeline.parts.reserve(program.slotTable.size());
        for (const Slot& slot : program.slotTable) {
            timeline.parts.push_back(blockCostOf(slot, order.shape, costs));
        }
        for (std::size_t rank = 0; fillsLanes && rank < order.rows.size(); ++rank) {
            const Row& row = order.rows[rank];
            const auto transfers =
                order.listsTransfers ? std::ranges::count_if(row, [](Action action) { return isTransfer(action.kind); })
                                     : 0;
            timeline.ranks[rank].blocks.reserve(row.size() - transfers);
            timeline.ranks[rank].transfers.reserve(transfers);
        }
    }

    void record(Program::Step step, int rank, Interval interval, double scale) {
        const Slot::Role role = m_program.slotTable[step.slot].role;
        if (role == Slot::Role::Block || role == Slot::Role::FusedBlock) {
            clocks[rank].addBlock(interval, timeline.parts[step.slot] * scale);
        } else if (role != Slot::Role::FusedWait) {
            m_ledTransfer = role == Slot::Role::TransferLead ? interval : m_ledTransfer;
            clocks[rank].addHold(m_ledTransfer);
        }
        if (m_fillsLanes) {
            fillLane(step, rank, interval, scale);
        }
    }

    Timeline timeline;
    std::vector<RankClock> clocks;

private:
    void fillLane(Program::Step step, int rank, Interval interval, double scale) {
        const Action* action = m_cursors.next(rank);
        RankLanes& lanes = timeline.ranks[rank];
        auto parts = static_cast<std::int32_t>(step.slot);
        if (scale != 1) {
            parts = static_cast<std::int32_t>(timeline.parts.size());
            timeline.parts.push_back(timeline.parts[step.slot] * scale);
        }
        const Slot::Role role = m_program.slotTable[step.slot].role;
        if (role == Slot::Role::Block) {
            lanes.blocks.push_back({interval, *action, parts});
        } else if (role == Slot::Role::FusedBlock) {
            lanes.blocks.push_back(
                {interval, action[-1], parts, static_cast<std::int32_t>(lanes.fusedBackwards.size())});
            lanes.fusedBackwards.push_back(*action);
        } else if (role != Slot::Role::FusedWait) {
            lanes.transfers.push_back({m_ledTransfer, *action});
        }
    }

    const Program& m_program;
    ActionCursors m_cursors;
    bool m_fillsLanes;
    Interval m_ledTransfer;
};

StageCosts withoutCommunication(StageCosts costs) {
    std::ranges::fill(costs.transferTimes, 0);
    for (CellCosts& cell : costs.cells) {
        for (BlockCost* block : {&cell.forward, &cell.backwardInput, &cell.backwardWeight}) {
            block->communication = block->hideable = 0;
        }
    }
    for (RankCosts& rank : costs.ranks) {
        rank.buckets.clear();
    }
    return costs;
}

/// The mean as an offset from the first value, so that equal values give exactly that value.
double meanOf(const auto& items, const auto& valueOf) {
    const double first = valueOf(items.front());
    double offsets = 0;
    for (const auto& item : items) {
        offsets += valueOf(item) - first;
    }
    return first + offsets / static_cast<double>(items.size());
}

/// Each cell's times at their mean over the micro-batches.
void foldMicrobatchScale(StageCosts& costs, const PipelineShape& shape) {
    for (int cell = 0; cell < std::ssize(costs.cells) && !costs.microbatchScale.empty(); ++cell) {
        const auto& factors = costs.microbatchScale[shape.placement.stageOfCell(cell)];
        double sum = 0;
        for (int microbatch = 0; microbatch < shape.microbatches; ++microbatch) {
            sum += factors[microbatch % factors.size()];
        }
        costs.cells[cell].scaleTimes(sum / shape.microbatches);
    }
    costs.microbatchScale.clear();
}

StageCosts evenedOut(StageCosts costs, const PipelineShape& shape) {
    foldMicrobatchScale(costs, shape);
    CellCosts mean;
    for (const auto block : {&PassCosts::forward, &PassCosts::backwardInput, &PassCosts::backwardWeight}) {
        (mean.*block).compute = meanOf(costs.cells, [&](const CellCosts& cell) { return (cell.*block).compute; });
    }
    mean.attentionShare = meanOf(costs.cells, [](const CellCosts& cell) { return cell.attentionShare; });
    if (costs.cells.front().fusedCompute) {
        mean.fusedCompute = meanOf(costs.cells, [](const CellCosts& cell) { return cell.fusedCompute.value_or(0); });
    }
    std::ranges::fill(costs.cells, mean);
    const double optimizerTime = meanOf(costs.ranks, [](const RankCosts& rank) { return rank.optimizerTime; });
    for (RankCosts& rank : costs.ranks) {
        rank.optimizerTime = optimizerTime;
    }
    return costs;
}

Baselines baselinesOf(Engine& asyncEngine, const StageCosts& costs, const PipelineShape& shape) {
    const StageCosts silent = withoutCommunication(costs);
    return {asyncEngine.stepTime(silent), asyncEngine.stepTime(evenedOut(silent, shape))};
}

Simulation simulateAsListed(const Order& order, const StageCosts& costs, TimelineDetail detail) {
    const Program program = compile(order, costs.transferMode);
    Engine engine(program);
    Recorder recorder(order, program, costs, detail != TimelineDetail::FiguresOnly);
    engine.run(costs, [&](Program::Step step, int rank, Interval interval) {
        recorder.record(step, rank, interval, costs.microbatchScale.empty() ? 1 : engine.scaleOf(step, costs));
    });
    Simulation simulation{std::move(recorder.timeline)};
    Timeline& timeline = simulation.timeline;
    if (program.deadlocks) {
        timeline.stepTime = std::ranges::max(engine.stepEnds());
        simulation.deadlock = findDeadlock(order, program);
        return simulation;
    }
    timeline.stepTime = engine.finish(costs, &timeline.ranks);
    if (program.blocking) {
        const Program asyncProgram = compile(order, TransferMode::Async);
        Engine asyncEngine(asyncProgram);
        simulation.analysis = analyse(timeline, recorder.clocks, baselinesOf(asyncEngine, costs, order.shape));
    } else {
        simulation.analysis = analyse(timeline, recorder.clocks, baselinesOf(engine, costs, order.shape));
    }
    return simulation;
}

} // namespace

Simulation simulate(const Order& order, const StageCosts& costs, TimelineDetail detail) {
    const bool blocking = costs.transferMode == TransferMode::Blocking;
    Simulation simulation =
        blocking ? simulateAsListed(withTransfers(order), costs, detail) : simulateAsListed(order, costs, detail);
    if (!blocking && detail == TimelineDetail::Whole) {
        listAsyncTransfers(simulation.timeline);
    }
    for (int rank = 0; rank < std::ssize(simulation.analysis.ranks); ++rank) {
        RankAnalysis& figures = simulation.analysis.ranks[rank];
        figures.peak = memoryPeak(order, costs, rank);
        figures.fits = costs.excess(figures.peak.total, rank) <= 0;
        simulation.analysis.fits &= figures.fits;
    }
    return simulation;
}

} // namespace bubblescope
