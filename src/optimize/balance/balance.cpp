#include "optimize/balance/balance.h"

#include "base/text.h"
#include "frameworks/launch_rules.h"
#include "optimize/balance/level_split.h"
#include "optimize/balance/lower_bound.h"
#include "optimize/balance/population.h"
#include "optimize/balance/target_plan.h"
#include "optimize/target.h"
#include "replay/measured_profile.h"
#include "scenario/layering.h"
#include "setup/pricing_gaps.h"

#include <algorithm>

namespace bubblescope {
namespace {

Scenario withBalancedPlan(const Scenario& scenario, const LayerPlan& plan, const Placement& placement) {
    return withLayerPlan(scenario, plan, placement, Origin::optimizer("balance"));
}

Evaluation evaluateQuietly(const Scenario& scenario, const Progress& progress, const Evaluation* previous = nullptr) {
    Evaluation evaluation = evaluate(scenario, {TimelineDetail::FiguresOnly, previous, {progress.stop}});
    if (evaluation.deadlock) {
        refuse("order", "{}", evaluation.deadlock->description());
    }
    return evaluation;
}

/// A plan that can be simulated, for a scenario whose own split or recompute cannot.
Scenario withAnyValidPlan(const Scenario& scenario) {
    Diagnostics ignored;
    const Setup setup = setupOf(scenario, ignored);
    const Layout& layout = setup.layout;
    const LayerProfile profile = layerProfileOf(setup, ignored);
    const auto* const mode = std::ranges::find_if(recomputeModes, [&](RecomputeMode each) {
        return std::ranges::all_of(profile.body, [&](int kind) { return profile.kinds[kind].modes[each].has_value(); });
    });
    const LayerPlan plan = planInMode(levelSplit(profile, layout.placement().stages()),
                                      mode == recomputeModes.end() ? RecomputeMode::None : *mode);
    return withBalancedPlan(scenario, plan, layout.placement());
}

void requireEnoughLayers(const BalanceProblem& problem) {
    int needed = 0;
    for (int stage = 0; stage < problem.placement().stages(); ++stage) {
        needed += problem.fewestLayers(stage);
    }
    if (problem.layers() < needed) {
        refuse("parallel.pp", "{} cannot fill {}: only the first and the last may go without. Lower pp or vpp.",
               counted(problem.layers(), "layer"), counted(problem.placement().stages(), "stage"));
    }
}

Diagnostic nothingFits(const Evaluation& nearest) {
    const int fullest = nearest.analysis.fullestRank();
    const double peak = nearest.analysis.peakMemory();
    const StageCosts& costs = nearest.costs;
    const double held = costs.ranks[fullest].staticMemory.total();
    const bool estimated = costSourceOf(nearest.scenario) != CostSource::LayerProfile;
    const char* forWeights =
        estimated ? "more pipeline ranks, a larger tp or a higher ZeRO stage" : "more pipeline ranks";
    const char* forActivations =
        estimated ? "a smaller micro-batch, a larger tp or cp, or a schedule that holds less (1f1b, auto-v)"
                  : "more pipeline ranks, or a schedule that holds less (1f1b, auto-v)";
    return warning("memory_limit",
                   "no plan was found that fits. The nearest is {} over the limit of {} on rank {}, where {} is static "
                   "and {} is activations. It would take a limit of {}, or else {}.",
                   formatMemory(costs.excess(peak), costs.units), formatMemory(*costs.memoryLimit, costs.units),
                   fullest, formatMemory(held, costs.units), formatMemory(peak - held, costs.units),
                   formatMemory(costs.reserve.needed(peak), costs.units),
                   held > peak / 2 ? forWeights : forActivations);
}

Scenario withLayersToPlace(const Scenario& scenario) {
    if (costSourceOf(scenario) != CostSource::Stages) {
        return scenario;
    }
    if (!scenario.measured || !scenario.measured->trace) {
        refuse("stages", "typed stage times have no layers to move. Give a model, a graph or a layer profile instead.");
    }
    return withMeasuredLayerProfile(scenario);
}

} // namespace

std::string BalanceResult::summary() const {
    if (!fits) {
        return "No plan was found that fits; this is the nearest.";
    }
    std::string text = fmt::format("The balanced step takes {}", formatTime(stepTime, units));
    text += originalStepTime
                ? comparedWith(stepTime, *originalStepTime, units) + (originalFits ? "." : ", which does not fit.")
                : ".";
    if (lowerBound) {
        text += fmt::format(" No plan can beat {}, so this one is within {} of the best.",
                            formatTime(*lowerBound, units), formatPercent(std::max(0.0, stepTime / *lowerBound - 1)));
    }
    return text + terms + leftOutRemark(scenario);
}

BalanceResult balance(const Scenario& scenario, const BalanceOptions& options) {
    requirePriced(scenario);
    const Scenario given = withLayersToPlace(scenario);
    // The prediction layers move as part of the output layer.
    Scenario original = withSetting(given, "parallel.mtp_stage", nullptr);
    if (options.target != nullptr) {
        requireLaunchableLayout(original, *options.target);
    }
    BalanceResult result;
    Evaluation start;
    try {
        start = evaluateQuietly(given, options.progress);
        result.originalStepTime = start.analysis.stepTime;
        result.originalFits = start.analysis.fits;
        if (given.parallel.mtpStage) {
            start = evaluateQuietly(original, options.progress);
        }
    } catch (const Refusal&) {
        // A split or recompute plan that is wrong is about to be replaced. Any other fault is refused again here.
        start = evaluateQuietly(withAnyValidPlan(original), options.progress);
    }
    if (Scenario priced = pricedForTarget(start, options); priced != start.scenario) {
        original = std::move(priced);
        start = evaluateQuietly(original, options.progress, &start);
    }
    mendLaunch(original, options.target);
    Evaluation withinMargin = start;
    withinMargin.memoryLimit = withinMargin.costs.memoryLimit =
        start.memoryMargin > 0 ? start.memoryToFill() : start.costs.memoryLimit;
    const BalanceProblem problem(withinMargin);
    requireEnoughLayers(problem);
    const PlanOutcome best = annealedPlan(problem, options);
    result.scenario =
        withOneRecomputeSetting(withBalancedPlan(original, best.plan, problem.placement()), best.plan, options);
    Evaluation balanced = evaluateQuietly(result.scenario, options.progress, &start);
    // A synthesised order is built anew for the new plan, so it has no bound, and may even come out slower.
    const bool orderIsFixed = start.layout.schedule->source != OrderSource::Synthesised;
    if (!orderIsFixed && (options.target == nullptr || options.target->limits == PlanLimits()) && start.analysis.fits &&
        start.analysis.stepTime < balanced.analysis.stepTime) {
        result.scenario = withBalancedPlan(original, start.plan, problem.placement());
        balanced = start;
    }
    result.units = balanced.costs.units;
    result.stepTime = balanced.analysis.stepTime;
    result.fits = balanced.analysis.fits;
    result.keepsMargin = withinMargin.costs.excess(balanced.analysis.peakMemory()) <= 0;
    result.terms = termsOfPlan(result.scenario, options.target, balanced);
    if (!result.fits) {
        result.diagnostics.push_back(nothingFits(balanced));
    } else if (!result.keepsMargin) {
        result.diagnostics.push_back(warning(
            "memory_margin", "no plan was found that keeps this margin. This is the leanest, and it has {} to spare.",
            formatMemory(-balanced.costs.excess(balanced.analysis.peakMemory()), result.units)));
    } else if (orderIsFixed && options.findsBound) {
        result.lowerBound = planLowerBound(problem, result.stepTime, options.progress);
    }
    return result;
}

} // namespace bubblescope
