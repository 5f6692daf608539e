#include "frameworks/mindformers/offset_plan.h"

#include "base/text.h"
#include "frameworks/mindformers/recompute_counts.h"
#include "frameworks/pipeline_patch.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

// The rules are those of LayerSetting in MindFormers r1.5.0 and master.
namespace bubblescope {
namespace {

/// What is wrong with the offsets; empty when they launch.
std::string offsetProblem(const OffsetPlan& plan, const CellCounts& offsets, int layers) {
    const int cells = plan.placement.cells();
    const auto sum = std::accumulate(offsets.begin(), offsets.end(), std::int64_t{0});
    const int copies = plan.offset.json().is_array() ? plan.placement.chunks() : cells;
    const auto written = hasRowLists(plan.offset) ? sum : sum / copies;
    const int remainder = layers % cells;
    if (written != remainder) {
        return fmt::format("sums to {}, but must sum to {}, the remainder of {} over {}. It would place {}", written,
                           remainder, counted(layers, "layer"), counted(cells, "stage"), layers - remainder + sum);
    }
    if (sum != remainder) {
        return fmt::format(
            "is copied to every chunk after its sum is checked, and so places {} of the model's {} layers",
            layers - remainder + sum, layers);
    }
    if (std::ranges::min(offsets) < -(layers / cells)) {
        return fmt::format("leaves a stage with a negative number of layers; no offset may be below {}",
                           -(layers / cells));
    }
    return {};
}

/// The layers of each stage that the offsets give, multi-token-prediction layers included, if they launch.
std::optional<CellCounts> layersByOffsets(const OffsetPlan& plan, const CellCounts& even, Patch& patch) {
    const Placement& placement = plan.placement;
    if (placement.cells() == 1 || (!plan.offset && !plan.needsOffset) ||
        !fitsPlacement(plan.offset, placement, splitKey, patch)) {
        return std::nullopt;
    }
    CellCounts offsets;
    for (const ConfigValue& value : valuesByCell(plan.offset, placement)) {
        offsets.push_back(value.integerOr(0, -limits::layers, limits::layers));
    }
    offsets = inStageOrder(offsets, placement);
    if (!plan.layers) {
        if (std::ranges::count(offsets, 0) != placement.cells()) {
            patch.set("parallel.layer_offsets", matrixByRank(offsets, placement).rows, plan.offset);
        }
        return std::nullopt;
    }
    const int layers = *plan.layers + plan.mtpLayers;
    if (const std::string problem = offsetProblem(plan, offsets, layers); !problem.empty()) {
        patch.error(splitKey, "{} {}. Write offset: {}. The figures are for that split.", plan.offset.name(), problem,
                    offsetText(even, placement));
        return std::nullopt;
    }
    for (int& count : offsets) {
        count += layers / placement.cells();
    }
    if (std::find(offsets.begin() + 1, offsets.end() - 1, 0) != offsets.end() - 1) {
        patch.error(splitKey, "{} leaves a middle stage empty. Only the first and the last may be: give it a layer.",
                    plan.offset.name());
    }
    return offsets;
}

} // namespace

std::string countsText(std::span<const int> byStage, const Placement& placement) {
    const Matrix matrix = matrixByRank(byStage, placement);
    return placement.chunks() == 1 ? fmt::format("{}", matrix.rows[0]) : fmt::format("{}", matrix.rows);
}

std::string offsetText(std::span<const int> byStage, const Placement& placement) {
    const int base = std::accumulate(byStage.begin(), byStage.end(), 0) / placement.stages();
    std::vector<int> offsets;
    for (const int layers : byStage) {
        offsets.push_back(layers - base);
    }
    return countsText(offsets, placement);
}

void readOffsetPlan(const OffsetPlan& plan, Patch& patch) {
    const int stages = plan.placement.stages();
    // While the layer count is unknown, no count is cut.
    const CellCounts even =
        plan.layers ? defaultSplit(*plan.layers + plan.mtpLayers, plan.placement) : CellCounts(stages, limits::layers);
    const CellCounts sizes = layersByOffsets(plan, even, patch).value_or(even);
    CellCounts decoders = sizes;
    if (plan.layers) {
        for (int stage = stages - 1, left = plan.mtpLayers; left > 0; --stage) {
            const int taken = std::min(left, decoders[stage]);
            decoders[stage] -= taken;
            left -= taken;
        }
        setSplit(decoders, plan.placement, plan.offset, patch);
    }
    readOverlappingCounts(plan, sizes, decoders, patch);
}

} // namespace bubblescope
