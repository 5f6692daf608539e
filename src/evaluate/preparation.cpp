#include "evaluate/preparation.h"

#include "evaluate/setting_warnings.h"
#include "evaluate/typed_costs.h"

#include <algorithm>

namespace bubblescope {
namespace {

void requireWork(const StageCosts& costs, CostSource source) {
    // Bubbles are shares of the work, and below this they can overflow.
    constexpr double leastTime = 1e-100;
    if (std::ranges::none_of(costs.cells, [](const CellCosts& cell) { return cell.forward.compute > leastTime; })) {
        refuse(source == CostSource::Stages ? "stages.forward" : "",
               "every forward time is zero, or too small to compute with, so there is no work to simulate. Give at "
               "least one stage a time.");
    }
}

/// One error for a key is enough, and the earliest is in the user's own keys.
void addOnce(Diagnostics& diagnostics, const Diagnostics& more) {
    for (const Diagnostic& diagnostic : more) {
        const auto repeats = [&](const Diagnostic& known) {
            return known == diagnostic ||
                   (known.severity == Severity::Error && !known.key.empty() && known.key == diagnostic.key);
        };
        if (std::ranges::none_of(diagnostics, repeats)) {
            diagnostics.push_back(diagnostic);
        }
    }
}

void deriveSizes(Derived& derived, const Layout& layout) {
    derived.microbatches = layout.shape.microbatches;
    derived.devices = layout.devices();
}

void deriveSplit(Derived& derived, const Scenario& scenario, const Placement& placement) {
    if (derived.layers && costSourceOf(scenario) != CostSource::Stages) {
        derived.layersPerStage = matrixByRank(layersByStage(scenario, placement, *derived.layers), placement);
    }
}

Inspection factsOf(const Scenario& scenario) {
    Inspection inspection{{}, importNotes(scenario)};
    static_cast<ModelFacts&>(inspection.derived) = modelFactsOf(scenario, inspection.diagnostics);
    return inspection;
}

} // namespace

Evaluation prepare(const Scenario& scenario) {
    const CostSource source = costSourceOf(scenario);
    if (source == CostSource::None) {
        refuse("model", "is missing, so there are no costs. Add a model config or a layer profile, choose a preset "
                        "with model=NAME, or type stages.forward.");
    }
    Evaluation evaluation;
    static_cast<Inspection&>(evaluation) = factsOf(scenario);
    evaluation.scenario = scenario;
    const Layout& layout = evaluation.layout = resolveLayout(scenario);
    requireRunnable(*layout.schedule, layout.request());
    Diagnostics warnings = settingWarnings(scenario, layout);
    if (source == CostSource::Stages) {
        evaluation.costs = typedStageCosts(scenario, layout.placement());
    } else {
        const LayerProfile& profile = evaluation.profile.emplace(layerProfileOf(scenario, layout, warnings));
        evaluation.derived.layers = static_cast<int>(profile.body.size());
        evaluation.plan = layerPlanOf(scenario, layout.placement(), *evaluation.derived.layers);
        evaluation.derived.layersPerStage = layerMatrixOf(evaluation.plan, layout.placement());
        evaluation.costs = stageCostsOf(scenario, layout, profile, evaluation.plan);
        addOnce(warnings, profileWarnings(scenario, profile));
    }
    requireWork(evaluation.costs, source);
    addOnce(evaluation.diagnostics, warnings);
    deriveSizes(evaluation.derived, layout);
    return evaluation;
}

Inspection inspect(const Scenario& scenario) {
    Inspection inspection;
    const auto attempt = [&](const auto& step) {
        try {
            step();
            return true;
        } catch (const Refusal& refusal) {
            addOnce(inspection.diagnostics, {refusal.diagnostic()});
            return false;
        }
    };
    if (attempt([&] { inspection = prepare(scenario); })) {
        return inspection;
    }
    // The scenario is incomplete or wrong, so find out what each part of it still determines.
    const Diagnostics firstRefusal = inspection.diagnostics;
    attempt([&] { inspection = factsOf(scenario); });
    addOnce(inspection.diagnostics, firstRefusal);
    inspection.derived.microbatches = scenario.parallel.microbatches;
    attempt([&] { deriveSplit(inspection.derived, scenario, placementOf(scenario)); });
    attempt([&] {
        const Layout layout = resolveLayout(scenario);
        deriveSizes(inspection.derived, layout);
        addOnce(inspection.diagnostics, settingWarnings(scenario, layout));
        requireRunnable(*layout.schedule, layout.request());
    });
    return inspection;
}

} // namespace bubblescope
