#include "optimize/balance/target_plan.h"

#include "frameworks/launch_rules.h"
#include "scenario/layering.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

bool isHeldToTarget(const Scenario& scenario, const BalanceOptions& options) {
    return options.target != nullptr && costSourceOf(scenario) == CostSource::Model;
}

std::optional<Diagnostic> firstErrorInMode(Scenario scenario, const Framework& target, RecomputeMode mode) {
    if (costSourceOf(scenario) != CostSource::Model) {
        return std::nullopt;
    }
    scenario.training.recomputeLayers.emplace();
    if (mode != RecomputeMode::None) {
        scenario.training.recomputeLayers->counts[mode] = Matrix::filled(1);
    }
    mendLaunch(scenario, &target);
    const Diagnostics problems = launchProblems(scenario, &target);
    const auto error = std::ranges::find(problems, Severity::Error, &Diagnostic::severity);
    return error == problems.end() ? std::nullopt : std::optional(*error);
}

/// A target that takes one setting for all layers has only its own kind of selective recompute.
RecomputePolicy selectPolicyFor(const Scenario& scenario, const Framework& target) {
    const bool isPerOperator =
        !target.limits.recomputeByStage || *scenario.training.recompute == RecomputePolicy::PerOperator;
    return target.hasPerOperatorRecompute && isPerOperator ? RecomputePolicy::PerOperator : RecomputePolicy::Selective;
}

} // namespace

void requireLaunchableLayout(const Scenario& scenario, const Framework& target) {
    if (!ownSplitOf(scenario, &target).empty()) {
        refuse("training.framework",
               "{} splits the layers by itself, and cannot be told a plan. Use search, or explore plans with "
               "--framework any.",
               target.title);
    }
    if (const auto error = firstErrorInMode(scenario, target, RecomputeMode::None)) {
        refuse(error->key,
               "{} would not launch any plan for this layout: {} To explore it anyway, balance with --framework any.",
               target.name, error->message);
    }
}

Scenario pricedForTarget(const Evaluation& start, const BalanceOptions& options) {
    if (!isHeldToTarget(start.scenario, options) || options.fixedMode) {
        return start.scenario;
    }
    Scenario scenario =
        withLayerPlan(start.scenario, start.plan, start.layout.placement(), Origin::optimizer("balance"));
    // The prediction layers follow the policy. Without recompute they need most, so the plan fits however they run.
    const RecomputePolicy selects = selectPolicyFor(start.scenario, *options.target);
    scenario.training.recompute = selects == RecomputePolicy::PerOperator ? selects : RecomputePolicy::None;
    return scenario;
}

bool launchesInMode(const Scenario& scenario, const Framework& target, RecomputeMode mode) {
    return !firstErrorInMode(scenario, target, mode);
}

Scenario withOneRecomputeSetting(const Scenario& balanced, const LayerPlan& plan, const BalanceOptions& options) {
    if (!isHeldToTarget(balanced, options)) {
        return balanced;
    }
    const RecomputePolicy selects = selectPolicyFor(balanced, *options.target);
    for (const RecomputePolicy policy : {RecomputePolicy::None, selects, RecomputePolicy::Full}) {
        if (std::ranges::all_of(
                plan, [&](const StagePlan& stage) { return stage[modeOfPolicy(policy)] == stage.layers(); })) {
            return withSetting(balanced, "training.recompute", nameOf(policy), Origin::optimizer("balance"));
        }
    }
    return balanced;
}

} // namespace bubblescope
