#include "optimize/compare/best_split.h"

#include "evaluate/evaluation.h"
#include "optimize/balance/balance.h"
#include "optimize/balance/level_split.h"

namespace bubblescope {
namespace {

/// Synthesis takes seconds, so it gets the split that levels the stages, without a search.
std::optional<Scenario> levelled(const Prepared& prepared) {
    if (prepared.scenario.training.recomputeLayers) {
        return std::nullopt;
    }
    const Placement& placement = prepared.layout.placement();
    const LayerPlan plan = planInMode(levelSplit(*prepared.profile, placement.stages()),
                                      modeOfPolicy(*prepared.scenario.training.recompute));
    return plan == prepared.plan
               ? std::nullopt
               : std::optional(withLayerPlan(prepared.scenario, plan, placement, Origin::optimizer("comparison")));
}

std::optional<Scenario> balanced(const Scenario& scenario, const Progress& progress) {
    constexpr double effort = 0.05;
    constexpr double leastGain = 0.005;
    const Training& training = scenario.training;
    const auto mode = training.recomputeLayers ? std::nullopt : std::optional(modeOfPolicy(*training.recompute));
    const BalanceResult result =
        balance(scenario, {.fixedMode = mode, .effort = effort, .findsBound = false, .progress = {progress.stop}});
    const bool isFaster = result.stepTime < (1 - leastGain) * result.originalStepTime.value_or(0);
    return result.fits && (isFaster || !result.originalFits) ? std::optional(result.scenario) : std::nullopt;
}

} // namespace

std::pair<Scenario, std::string> withBestSplit(std::pair<Scenario, std::string> adapted, const Progress& progress) {
    auto& [scenario, note] = adapted;
    try {
        const Prepared prepared = prepare(resolve(scenario));
        if (!prepared.profile || prepared.layout.pp() == 1) {
            return adapted;
        }
        const bool isSynthesised = prepared.layout.schedule->source == OrderSource::Synthesised;
        if (auto better = isSynthesised ? levelled(prepared) : balanced(scenario, progress)) {
            scenario = std::move(*better);
            note += note.empty() ? "layers balanced" : "; layers balanced";
        }
    } catch (const Refusal&) {
        // The variant is refused in its own words when it is evaluated.
    }
    return adapted;
}

} // namespace bubblescope
