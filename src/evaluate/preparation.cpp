#include "evaluate/preparation.h"

#include "estimate/typed_costs.h"
#include "evaluate/profile_warnings.h"
#include "frameworks/launch_rules.h"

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

} // namespace

Prepared prepare(Resolution resolution, const Pricing& pricing) {
    Prepared prepared{std::move(resolution)};
    if (std::holds_alternative<StageTimes>(prepared.work)) {
        prepared.costs = typedStageCosts(prepared);
    } else {
        Diagnostics warnings;
        const LayerProfile& profile = prepared.profile.emplace(layerProfileOf(prepared, warnings, pricing));
        const Placement& placement = prepared.layout.placement();
        prepared.derived.layers = static_cast<int>(profile.body.size());
        prepared.plan =
            layerPlanOf(withOwnSplit(prepared.scenario, prepared.framework), placement, *prepared.derived.layers);
        prepared.derived.layersPerStage = layerMatrixOf(prepared.plan, placement);
        prepared.costs = stageCostsOf(prepared, profile, prepared.plan);
        addOnce(prepared.diagnostics, warnings);
        addOnce(prepared.diagnostics, profileWarnings(prepared.scenario, profile));
    }
    requireWork(prepared.costs, costSourceOf(prepared.scenario));
    return prepared;
}

Inspection inspect(const Scenario& scenario) {
    try {
        Prepared prepared = prepare(resolve(scenario));
        return {std::move(prepared.derived), std::move(prepared.diagnostics)};
    } catch (const Refusal& refusal) {
        return partialInspection(scenario, refusal.diagnostic());
    }
}

} // namespace bubblescope
