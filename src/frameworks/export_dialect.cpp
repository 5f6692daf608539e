#include "frameworks/export_dialect.h"

#include <algorithm>

namespace bubblescope {

std::vector<int> ExportPlan::layers() const {
    std::vector<int> counts(stages.size());
    std::ranges::transform(stages, counts.begin(), &StagePlan::layers);
    return counts;
}

std::vector<int> ExportPlan::layersIn(RecomputeMode mode) const {
    std::vector<int> counts(stages.size());
    std::ranges::transform(stages, counts.begin(), [&](const StagePlan& stage) { return stage[mode]; });
    return counts;
}

bool ExportPlan::uses(RecomputeMode mode) const {
    return std::ranges::any_of(stages, [&](const StagePlan& stage) { return stage[mode] > 0; });
}

bool ExportPlan::isSplitEvenly() const {
    return std::ranges::all_of(stages, [&](const StagePlan& stage) { return stage.layers() == stages[0].layers(); });
}

LayerPlan planWithMode(std::span<const int> layers, RecomputeMode mode, int most) {
    LayerPlan plan(layers.size());
    for (std::size_t stage = 0; stage < layers.size(); ++stage) {
        const int count = std::min(layers[stage], most);
        plan[stage][RecomputeMode::None] = layers[stage] - count;
        plan[stage][mode] += count;
    }
    return plan;
}

} // namespace bubblescope
