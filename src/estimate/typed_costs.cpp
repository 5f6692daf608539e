#include "estimate/typed_costs.h"

#include "estimate/uneven_ranks.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// One key of `stages`, by cell.
class TypedValues {
public:
    TypedValues(const std::optional<Matrix>& matrix, const char* name, const Placement& placement) {
        if (matrix) {
            m_values = matrix->cells(fmt::format("stages.{}", name), placement.chunks(), placement.ranks());
        }
    }

    std::optional<double> operator[](int cell) const {
        return m_values.empty() ? std::nullopt : std::optional(m_values[cell]);
    }

private:
    std::vector<double> m_values;
};

std::optional<Matrix> recomputeMatrix(const StageTimes& stages) {
    if (stages.recompute && std::holds_alternative<Matrix>(*stages.recompute)) {
        return std::get<Matrix>(*stages.recompute);
    }
    return stages.recompute && std::get<bool>(*stages.recompute) ? stages.forward : std::nullopt;
}

std::string placeOfCell(int cell, const Placement& placement) {
    return fmt::format("in chunk {} of rank {}", placement.chunkOfCell(cell), placement.rankOfCell(cell));
}

void splitBackward(const StageTimes& stages, const Placement& placement, std::vector<CellCosts>& cells) {
    if (stages.backward && stages.backwardRatio) {
        refuse("stages.backward_ratio", "says the same as stages.backward. Keep one of them.");
    }
    const TypedValues backward(stages.backward, "backward", placement);
    const TypedValues ratio(stages.backwardRatio, "backward_ratio", placement);
    const TypedValues input(stages.backwardInput, "backward_input", placement);
    const TypedValues weight(stages.backwardWeight, "backward_weight", placement);
    const bool wholeIsGiven = stages.backward || stages.backwardRatio;
    for (int index = 0; index < placement.cells(); ++index) {
        CellCosts& cell = cells[index];
        const double whole = backward[index].value_or(ratio[index].value_or(2) * cell.forward.compute);
        // A part that is left out is the rest of a whole that was given, else half of the default whole.
        const auto rest = [&](std::optional<double> other) {
            return wholeIsGiven && other ? std::max(0.0, whole - *other) : whole / 2;
        };
        cell.backwardInput.compute = input[index].value_or(rest(weight[index]));
        cell.backwardWeight.compute = weight[index].value_or(rest(input[index]));
        const double sum = cell.backwardInput.compute + cell.backwardWeight.compute;
        if (wholeIsGiven && std::abs(sum - whole) > 1e-9 * whole) {
            refuse(stages.backward ? "stages.backward" : "stages.backward_ratio",
                   "gives {} {}, but backward_input and backward_weight add up to {}. Give the whole or its parts.",
                   whole, placeOfCell(index, placement), sum);
        }
    }
}

std::vector<std::vector<double>> scaleByStage(const Matrix& scale, int stages) {
    if (scale.form != Matrix::Form::Rows) {
        return {static_cast<std::size_t>(stages), scale.rows.front()};
    }
    if (std::ssize(scale.rows) != stages ||
        std::ranges::any_of(scale.rows, [](const auto& row) { return row.empty(); })) {
        refuse("stages.microbatch_scale",
               "needs a list of factors for each of the {} stages, or one flat list for all.", stages);
    }
    return scale.rows;
}

} // namespace

StageCosts typedStageCosts(const Setup& setup) {
    const auto& stages = std::get<StageTimes>(setup.work);
    const Placement& placement = setup.layout.placement();
    if (!stages.forward) {
        refuse("stages.forward", "is missing. Give the forward time of each stage.");
    }
    const TypedValues forward(stages.forward, "forward", placement);
    const TypedValues recompute(recomputeMatrix(stages), "recompute", placement);
    const TypedValues fused(stages.fused, "fused", placement);
    const TypedValues activations(stages.activationMemory, "activation_memory", placement);
    const TypedValues untilWeight(stages.weightGradientMemory, "weight_gradient_memory", placement);
    StageCosts costs{.units = setup.givenUnits,
                     .transferMode = *setup.p2p.mode,
                     .transferTimes = std::vector<double>(placement.stages() - 1, setup.p2p.time.value_or(0)),
                     .memoryLimit = setup.memoryLimit};
    for (int index = 0; index < placement.cells(); ++index) {
        CellCosts& cell = costs.cells.emplace_back();
        cell.forward.compute = *forward[index];
        cell.backwardInput.recompute = recompute[index].value_or(0);
        cell.fusedCompute = fused[index];
        cell.activationMemory = activations[index].value_or(cell.forward.compute);
        cell.weightGradientMemory = untilWeight[index].value_or(cell.activationMemory);
        if (cell.weightGradientMemory > cell.activationMemory) {
            refuse("stages.weight_gradient_memory",
                   "is {} {}, but it is a part of activation_memory, which is {}. Lower it, or raise that.",
                   cell.weightGradientMemory, placeOfCell(index, placement), cell.activationMemory);
        }
    }
    splitBackward(stages, placement, costs.cells);
    slowCells(costs, setup);
    slowLinks(costs, setup);
    const Matrix staticMemory = stages.staticMemory.value_or(Matrix());
    if (staticMemory.rows.size() > 1) {
        refuse("stages.static_memory",
               "has a row for each chunk, but it is per rank. Give one list, with a value for each rank.");
    }
    for (const double memory : staticMemory.cells("stages.static_memory", 1, placement.ranks())) {
        costs.ranks.push_back({{.other = memory}});
    }
    if (stages.microbatchScale) {
        costs.microbatchScale = scaleByStage(*stages.microbatchScale, placement.stages());
    }
    return costs;
}

} // namespace bubblescope
