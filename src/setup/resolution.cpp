#include "setup/resolution.h"

#include "schedule/layer_plan.h"
#include "setup/pricing_gaps.h"
#include "setup/setting_warnings.h"

#include <algorithm>

namespace bubblescope {
namespace {

void deriveSizes(Derived& derived, const Layout& layout) {
    derived.microbatches = layout.shape.microbatches;
    derived.devices = layout.devices();
}

void deriveSplit(Derived& derived, const Scenario& scenario, const Placement& placement) {
    if (derived.layers && costSourceOf(scenario) != CostSource::Stages) {
        derived.layersPerStage = matrixByRank(layersByStage(scenario, placement, *derived.layers), placement);
    }
}

Inspection factsOf(const Scenario& scenario, const Framework* framework) {
    Inspection inspection{{}, importNotes(scenario, framework)};
    static_cast<ModelFacts&>(inspection.derived) = modelFactsOf(scenario, inspection.diagnostics);
    if (std::ranges::count(unpricedObstacles(scenario), "model", &Unpriced::key) > 0) {
        inspection.derived.parameters.reset();
    }
    return inspection;
}

} // namespace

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

Resolution resolve(const Scenario& scenario, FrameworkList known) {
    Diagnostics warnings;
    Setup setup = setupOf(scenario, warnings, known);
    Resolution resolution{factsOf(scenario, setup.framework), std::move(setup), scenario};
    addOnce(resolution.diagnostics, settingWarnings(scenario, resolution.layout));
    addOnce(resolution.diagnostics, warnings);
    deriveSizes(resolution.derived, resolution.layout);
    return resolution;
}

Inspection partialInspection(const Scenario& scenario, const Diagnostic& cause) {
    Inspection inspection;
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (const Refusal& refusal) {
            addOnce(inspection.diagnostics, {refusal.diagnostic()});
        }
    };
    attempt([&] { inspection = factsOf(scenario, frameworkOf(scenario)); });
    addOnce(inspection.diagnostics, {cause});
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
