#include "evaluate/evaluation.h"

#include "base/text.h"
#include "estimate/estimate.h"
#include "evaluate/measured_step.h"
#include "setup/pricing_gaps.h"
#include "synthesize/synthesis.h"

#include <algorithm>

namespace bubblescope {
namespace {

std::shared_ptr<const Order> orderFor(const Prepared& prepared, const EvaluationOptions& options) {
    const Layout& layout = prepared.layout;
    const auto ofStep = [&](Order run) { return std::make_shared<const Order>(repeated(std::move(run), layout.runs)); };
    if (layout.schedule->source == OrderSource::Custom) {
        return layout.runs == 1 ? layout.customOrder : ofStep(*layout.customOrder);
    }
    if (layout.schedule->source == OrderSource::Generated) {
        return ofStep(generateOrder(*layout.schedule, layout.request()));
    }
    const Evaluation* previous = options.previous;
    if (previous != nullptr && previous->layout.schedule == layout.schedule && previous->layout.shape == layout.shape &&
        previous->layout.runs == layout.runs && previous->costs == prepared.costs &&
        previous->memoryMargin == prepared.memoryMargin) {
        return previous->order;
    }
    if (prepared.memoryMargin > 0) {
        StageCosts tighter = prepared.costs;
        tighter.memoryLimit = prepared.memoryToFill();
        return ofStep(synthesise(layout.request().shape, tighter, options.progress));
    }
    return ofStep(synthesise(layout.request().shape, prepared.costs, options.progress));
}

/// The state's type is an assumption until the user gives it, so they are told where it decides the verdict.
std::string narrowStateHint(const Evaluation& evaluation) {
    const Training& training = evaluation.scenario.training;
    if (!evaluation.profile || !evaluation.profile->estimate || training.momentDtype.isGiven() ||
        training.masterDtype.isGiven()) {
        return {};
    }
    const StageCosts& costs = evaluation.costs;
    for (std::size_t rank = 0; rank < costs.ranks.size(); ++rank) {
        if (costs.excess(evaluation.analysis.ranks[rank].peak.total - costs.ranks[rank].staticMemory.optimizer / 2) >
            0) {
            return {};
        }
    }
    return fmt::format(" This takes Adam's state as 32-bit. If the run keeps it in 16 bits, it fits: set "
                       "training.moment_dtype{} to bf16.",
                       evaluation.profile->estimate->job.habits.masterBytes > 0 ? " and training.master_dtype" : "");
}

void warnOfMemory(Evaluation& evaluation) {
    const auto& ranks = evaluation.analysis.ranks;
    const auto over = std::ranges::count(ranks, false, &RankAnalysis::fits);
    if (over == 0) {
        return;
    }
    const StageCosts& costs = evaluation.costs;
    const auto memory = [&](double value) { return formatMemory(value, costs.units); };
    const int fullest = evaluation.analysis.fullestRank();
    const double peak = evaluation.analysis.peakMemory();
    const double reserve = costs.reserve.needed(peak) - peak;
    evaluation.diagnostics.push_back(
        warning("memory_limit", "{} out of memory. Rank {} needs {}{}, which is {} over the limit of {}.{}",
                counted(over, "rank runs", "ranks run"), fullest, memory(peak),
                reserve > 0 ? fmt::format(" plus {} for the runtime", memory(reserve)) : "", memory(costs.excess(peak)),
                memory(*costs.memoryLimit), narrowStateHint(evaluation)));
}

/// The fullest node holds the devices of as many of the fullest ranks as fit into it.
void checkHostMemory(Evaluation& evaluation) {
    const Placement& placement = evaluation.layout.placement();
    std::vector<double> needs;
    for (int rank = 0; rank < std::ssize(evaluation.analysis.ranks); ++rank) {
        double each = 0;
        for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
            each = std::max(each, evaluation.costs.cells[placement.cellAt(chunk, rank)].hostMemory);
        }
        needs.push_back(evaluation.costs.ranks[rank].staticMemory.host +
                        each * evaluation.analysis.ranks[rank].peak.inflight / evaluation.layout.shape.seqSplits);
    }
    std::ranges::sort(needs, std::greater());
    const int devicesOfRank = evaluation.layout.devices() / placement.ranks();
    int room = evaluation.device.devicesPerNode;
    for (const double need : needs) {
        evaluation.hostMemory += need * std::min(room, devicesOfRank);
        room -= std::min(room, devicesOfRank);
    }
    if (evaluation.hostMemory > evaluation.device.hostMemoryGib) {
        evaluation.analysis.fits = false;
        evaluation.diagnostics.push_back(
            {Severity::Error, "cluster.figures.host_memory_gib",
             fmt::format("a node needs {} of host memory for what is offloaded, but has {}. Offload less, use more "
                         "devices, or give the node's real size.",
                         formatMemory(evaluation.hostMemory, Units::Physical),
                         formatMemory(evaluation.device.hostMemoryGib, Units::Physical))});
    }
}

} // namespace

Evaluation evaluate(const Scenario& scenario, const EvaluationOptions& options) {
    return evaluate(prepare(resolve(scenario)), options);
}

Evaluation evaluate(Prepared prepared, const EvaluationOptions& options) {
    requirePriced(prepared.scenario);
    std::shared_ptr<const Order> order = orderFor(prepared, options);
    options.progress.throwIfCancelled();
    // Latency, and the comparison with a measured step, are figures that are read off the blocks.
    const bool needsBlocks = prepared.layout.shape.forwardOnly || prepared.scenario.measured;
    Simulation simulation = simulate(*order, prepared.costs,
                                     needsBlocks ? std::min(options.detail, TimelineDetail::Blocks) : options.detail);
    Evaluation evaluation{std::move(prepared), std::move(simulation), std::move(order)};
    if (evaluation.deadlock) {
        evaluation.diagnostics.push_back({Severity::Error, "order", evaluation.deadlock->description()});
    }
    warnOfMemory(evaluation);
    checkHostMemory(evaluation);
    evaluation.measured = measuredStepOf(evaluation);
    addPrediction(evaluation, options);
    return evaluation;
}

std::string titleOf(const Evaluation& evaluation) {
    const Scenario& scenario = evaluation.scenario;
    if (!scenario.name.empty()) {
        return scenario.name;
    }
    if (scenario.model && !scenario.model->name.empty()) {
        return scenario.model->name;
    }
    return fmt::format("{} on {}", evaluation.layout.schedule->name, counted(evaluation.layout.pp(), "rank"));
}

std::string figureTitleOf(const Evaluation& evaluation) {
    const std::string& title = evaluation.scenario.annotations.title;
    return title.empty() ? titleOf(evaluation) : title;
}

bool isDrawnBefore(const Scenario& before, const Scenario& after) {
    return !before.name.empty() && before.name == after.annotations.before && before.name != after.name;
}

} // namespace bubblescope
