#include "optimize/balance/level_split.h"

#include <algorithm>

namespace bubblescope {
namespace {

double timeOfKind(const LayerKind& kind) {
    const auto* const pass = std::ranges::find_if(kind.modes.values, [](const auto& mode) { return mode.has_value(); });
    return pass == kind.modes.values.end() ? 0 : (*pass)->totalTime();
}

} // namespace

std::vector<int> levelSplit(const LayerProfile& profile, int stages) {
    std::vector<double> kindTimes(profile.kinds.size());
    std::ranges::transform(profile.kinds, kindTimes.begin(), timeOfKind);
    const int layers = static_cast<int>(profile.body.size());
    const double head = profile.head ? timeOfKind(*profile.head) : 0;
    const double tail = profile.tail ? timeOfKind(*profile.tail) : 0;
    double left = head;
    for (const int kind : profile.body) {
        left += kindTimes[kind];
    }
    // From the last stage back, each takes the layers that bring it nearest to an equal share of what is left.
    std::vector<int> counts(stages);
    int unplaced = layers;
    for (int stage = stages - 1; stage > 0; --stage) {
        const bool isLast = stage == stages - 1;
        double load = isLast ? tail : 0;
        const double share = (left + load) / (stage + 1);
        const int reserved = stage - (profile.head ? 1 : 0);
        const int fewest = isLast && profile.tail ? 0 : 1;
        for (; unplaced > reserved; --unplaced, ++counts[stage]) {
            const double next = kindTimes[profile.body[unplaced - 1]];
            // The last stage sets the pace of 1F1B's steady phase, so it rounds down.
            if (counts[stage] >= fewest && load + (isLast ? 0.9 : 0.5) * next > share) {
                break;
            }
            load += next;
            left -= next;
        }
    }
    counts[0] = unplaced;
    return counts;
}

LayerPlan planInMode(const std::vector<int>& layersByStage, RecomputeMode mode) {
    LayerPlan plan(layersByStage.size());
    for (std::size_t stage = 0; stage < plan.size(); ++stage) {
        plan[stage][mode] = layersByStage[stage];
    }
    return plan;
}

} // namespace bubblescope
