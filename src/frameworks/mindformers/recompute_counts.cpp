#include "frameworks/mindformers/recompute_counts.h"

#include "frameworks/pipeline_patch.h"

#include <algorithm>
#include <numeric>

// The rules are those of LayerSetting in MindFormers r1.5.0 and master.
namespace bubblescope {
namespace {

bool isPatternList(const ConfigValue& value) {
    const Json& list = value.json();
    return list.is_array() && !list.empty() && std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string));
}

int recomputeCount(const ConfigValue& value) {
    if (value.json().is_number()) {
        return std::min(value.integer(), limits::layers);
    }
    return value.flag() ? limits::layers : 0;
}

/// A flat list counts for a whole rank, and is dealt out a layer at a time over its chunks.
CellCounts dealtOverChunks(const ConfigValue& list, const CellCounts& sizes, const Placement& placement) {
    CellCounts counts(sizes.size());
    const std::vector<ConfigValue> byRank = list.items();
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        int left = recomputeCount(byRank[rank]);
        for (int before = -1; left != before && left > 0;) {
            before = left;
            // Whole rounds at once, so that the work does not grow with the count.
            const int share = std::max(left / placement.chunks(), 1);
            for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
                const int stage = placement.stageOfCell(placement.cellAt(chunk, rank));
                const int dealt = std::min({share, left, sizes[stage] - counts[stage]});
                counts[stage] += dealt;
                left -= dealt;
            }
        }
    }
    return counts;
}

CellCounts countsOfIndices(const ConfigValue& list, const CellCounts& sizes) {
    CellCounts ends(sizes.size());
    std::partial_sum(sizes.begin(), sizes.end(), ends.begin(),
                     [](int sum, int size) { return std::min(sum + size, limits::layers); });
    CellCounts counts(sizes.size());
    for (const ConfigValue& index : list.items()) {
        if (const auto stage = std::ranges::upper_bound(ends, index.integer()) - ends.begin();
            stage < std::ssize(sizes)) {
            counts[stage] = std::min(counts[stage] + 1, sizes[stage]);
        }
    }
    return counts;
}

/// Layers of each stage that one recompute setting covers, counted from the stage's first layer.
CellCounts coveredLayers(const ConfigValue& value, const OffsetPlan& plan, const CellCounts& sizes, Patch& patch) {
    const Placement& placement = plan.placement;
    const bool isList = value.json().is_array();
    if (!value.isOn() || isPatternList(value) || !isList) {
        return value.isOn() && (isList || value.flag()) ? sizes : CellCounts(sizes.size());
    }
    if (plan.listsLayerIndices) {
        return countsOfIndices(value, sizes);
    }
    if (!fitsPlacement(value, placement, "training.recompute", patch)) {
        return CellCounts(sizes.size());
    }
    if (!hasRowLists(value)) {
        if (placement.kind() == PlacementKind::V) {
            patch.error("training.recompute",
                        "{} is a flat list, but zero_bubble_v needs one row for each of its chunks.", value.name());
        }
        return dealtOverChunks(value, sizes, placement);
    }
    CellCounts counts;
    std::ranges::transform(valuesByCell(value, placement), std::back_inserter(counts), recomputeCount);
    counts = inStageOrder(counts, placement);
    std::ranges::transform(counts, sizes, counts.begin(), [](int count, int size) { return std::min(count, size); });
    return counts;
}

/// The select keys may also map each operator to counts of its own.
CellCounts coveredByAnyOperator(const ConfigValue& value, const OffsetPlan& plan, const CellCounts& sizes,
                                Patch& patch) {
    constexpr std::size_t mostOperators = 256;
    if (!value.json().is_object()) {
        return coveredLayers(value, plan, sizes, patch);
    }
    if (value.json().size() > mostOperators) {
        value.refuseAsNot(fmt::format("a map of at most {} operators", mostOperators));
    }
    CellCounts most(sizes.size());
    std::optional<CellCounts> first;
    bool differ = false;
    for (const ConfigValue& each : value.items()) {
        const CellCounts counts = coveredLayers(each, plan, sizes, patch);
        differ = differ || counts != first.value_or(counts);
        first = counts;
        std::ranges::transform(most, counts, most.begin(), [](int left, int right) { return std::max(left, right); });
    }
    if (differ) {
        patch.unpriced(value, "It recomputes different operators in different numbers of layers.",
                       "training.recompute_layers");
    }
    return most;
}

/// The estimator's name for what an operator pattern repeats; empty for one that costs nothing, such as a reshape.
std::string_view moduleOfPattern(std::string_view pattern) {
    constexpr auto modules = std::to_array<std::pair<std::string_view, std::string_view>>({{"norm", "layernorm"},
                                                                                           {"attention", "core_attn"},
                                                                                           {"matmul", "mlp"},
                                                                                           {"mul", "mlp_act"},
                                                                                           {"activation", "mlp_act"},
                                                                                           {"swiglu", "mlp_act"}});
    const auto* found = std::ranges::find_if(
        modules, [&](const auto& entry) { return pattern.find(entry.first) != std::string_view::npos; });
    return found == modules.end() ? "" : found->second;
}

/// Without patterns MindFormers repeats the MLP's activation and its product with the gate.
void readSelectedModules(const ConfigValue& select, Patch& patch) {
    std::vector<std::string_view> modules;
    if (select.json().is_object() || isPatternList(select)) {
        for (const auto& item : select.json().items()) {
            const std::string_view module =
                moduleOfPattern(select.json().is_object() ? item.key() : item.value().get<std::string>());
            if (!module.empty() && std::ranges::find(modules, module) == modules.end()) {
                modules.push_back(module);
            }
        }
    }
    patch.set("training.recompute_modules", modules.empty() ? Json::array({"mlp_act"}) : Json(modules), select);
}

} // namespace

void readOverlappingCounts(const OffsetPlan& plan, const CellCounts& sizes, const CellCounts& decoders, Patch& patch) {
    const CellCounts full = coveredLayers(plan.full, plan, sizes, patch);
    const CellCounts select = coveredByAnyOperator(plan.select, plan, sizes, patch);
    const CellCounts comm = coveredByAnyOperator(plan.comm, plan, sizes, patch);
    LayerPlan stages(sizes.size());
    for (std::size_t stage = 0; stage < sizes.size(); ++stage) {
        // Every count starts at the stage's first layer, and full recompute wins.
        int taken = 0;
        const auto take = [&](RecomputeMode mode, int upTo) {
            stages[stage][mode] = std::max(std::min(upTo, decoders[stage]) - taken, 0);
            taken += stages[stage][mode];
        };
        take(RecomputeMode::Full, full[stage]);
        take(RecomputeMode::Both, std::min(select[stage], comm[stage]));
        take(RecomputeMode::Select, select[stage]);
        take(RecomputeMode::Comm, comm[stage]);
        take(RecomputeMode::None, decoders[stage]);
    }
    const ConfigValue& partial = plan.select.isOn() ? plan.select : plan.comm;
    setRecomputePlan(stages, plan.placement, plan.full.isOn() || !partial.isOn() ? plan.full : partial, patch);
    if (plan.select.isOn()) {
        readSelectedModules(plan.select, patch);
    }
}

} // namespace bubblescope
