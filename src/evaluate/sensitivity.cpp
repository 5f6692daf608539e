#include "base/parallel_for.h"
#include "evaluate/evaluation.h"
#include "simulate/engine.h"
#include "simulate/transfers.h"

#include <algorithm>
#include <atomic>

namespace bubblescope {

std::vector<double> stageSensitivity(const Evaluation& evaluation, const Progress& progress) {
    constexpr double faster = 0.9;
    constexpr std::size_t stagesOfAnEngine = 32;
    const Placement& placement = evaluation.layout.placement();
    const Program program = compileWithTransfers(*evaluation.order, evaluation.costs.transferMode);
    std::vector<double> gains(program.deadlocks ? 0 : placement.stages());
    std::atomic<int> done = 0;
    parallelFor((gains.size() + stagesOfAnEngine - 1) / stagesOfAnEngine, [&](std::size_t batch) {
        Engine engine(program);
        StageCosts costs = evaluation.costs;
        const std::size_t end = std::min(gains.size(), (batch + 1) * stagesOfAnEngine);
        for (std::size_t stage = batch * stagesOfAnEngine; stage < end; ++stage) {
            progress.throwIfCancelled();
            costs.cells = evaluation.costs.cells;
            for (int cell = 0; cell < placement.cells(); ++cell) {
                if (placement.stageOfCell(cell) == static_cast<int>(stage)) {
                    costs.cells[cell].scaleTimes(faster);
                }
            }
            gains[stage] = evaluation.timeline.stepTime - engine.stepTime(costs);
            progress.report(++done / static_cast<double>(gains.size()), "Timing each stage");
        }
    });
    return gains;
}

} // namespace bubblescope
