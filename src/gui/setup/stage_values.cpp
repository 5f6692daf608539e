#include "gui/setup/stage_values.h"

#include "gui/document/job_runner.h"
#include "gui/setup/setting_text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

const std::string recomputeKey = "training.recompute_layers.";

/// Lays what the scenario gives for the key over the defaults.
StageQuantity quantityOf(const Json& settings, const std::string& key, const QString& label, int ranks,
                         std::vector<double> cells) {
    const Json given = valueAt(settings, key);
    if (given.is_number()) {
        std::ranges::fill(cells, given.get<double>());
    } else if (given.is_array() && !given.empty()) {
        const Json rows = given[0].is_array() ? given : Json::array({given});
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            if (cell / ranks < rows.size() && cell % ranks < rows[cell / ranks].size()) {
                cells[cell] = rows[cell / ranks][cell % ranks].get<double>();
            }
        }
    }
    return {key, label, std::move(cells), !given.is_null(), !key.starts_with("stages.")};
}

void addTypedTimes(StageValues& values, const Json& settings, const Evaluation* evaluation) {
    const int ranks = values.placement.ranks();
    const auto add = [&](const char* name, const QString& label, double (*defaultOf)(const CellCosts&)) {
        std::vector<double> cells(values.placement.cells());
        if (evaluation != nullptr) {
            std::ranges::transform(evaluation->costs.cells, cells.begin(), defaultOf);
        }
        values.quantities.push_back(quantityOf(settings, std::string("stages.") + name, label, ranks, cells));
    };
    add("forward", QObject::tr("Forward"), [](const CellCosts& cell) { return cell.forward.compute; });
    add("backward", QObject::tr("Backward"),
        [](const CellCosts& cell) { return cell.backwardInput.compute + cell.backwardWeight.compute; });
    add("backward_input", QObject::tr("Input gradient"),
        [](const CellCosts& cell) { return cell.backwardInput.compute; });
    add("backward_weight", QObject::tr("Weight gradient"),
        [](const CellCosts& cell) { return cell.backwardWeight.compute; });
    add("recompute", QObject::tr("Recompute"),
        [](const CellCosts& cell) { return cell.backwardInput.recompute + cell.backwardWeight.recompute; });
    if (!valueAt(settings, "stages.fused").is_null()) {
        add("fused", QObject::tr("Fused block"), [](const CellCosts& cell) { return cell.fusedCompute.value_or(0); });
    }
    add("activation_memory", QObject::tr("Activation memory"),
        [](const CellCosts& cell) { return cell.activationMemory; });
    add("weight_gradient_memory", QObject::tr("Held until W"),
        [](const CellCosts& cell) { return cell.weightGradientMemory; });
    values.quantities.push_back(
        quantityOf(settings, "stages.static_memory", QObject::tr("Static memory"), ranks, std::vector<double>(ranks)));
}

void addLayers(StageValues& values, const Scenario& scenario, const Json& settings, int layers) {
    const Placement& placement = values.placement;
    LayerPlan plan(placement.stages());
    const bool planned = !failureOf([&] { plan = layerPlanOf(scenario, placement, layers); });
    // While the split does not add up, the recompute that the scenario asks for still shows.
    const auto add = [&](const std::string& key, const QString& label, const auto& countOf) {
        std::vector<double> cells;
        cells.reserve(placement.cells());
        for (int cell = 0; cell < placement.cells(); ++cell) {
            cells.push_back(countOf(plan[placement.stageOfCell(cell)]));
        }
        StageQuantity quantity = quantityOf(settings, key, label, placement.ranks(), cells);
        if (planned) {
            quantity.cells = cells;
        }
        values.quantities.push_back(std::move(quantity));
    };
    add(std::string(layersKey), QObject::tr("Layers"), [](const StagePlan& stage) { return stage.layers(); });
    values.quantities.back().given |= scenario.parallel.layerOffsets.has_value();
    const std::initializer_list<std::pair<RecomputeMode, QString>> modes{
        {RecomputeMode::Full, QObject::tr("Full recompute")},
        {RecomputeMode::Select, QObject::tr("Selective recompute")},
        {RecomputeMode::Comm, QObject::tr("Comm. recompute")},
        {RecomputeMode::Both, QObject::tr("Selective and comm.")}};
    for (const auto& named : modes) {
        add(recomputeKey + std::string(nameOf(named.first)), named.second,
            [&](const StagePlan& stage) { return stage[named.first]; });
    }
}

/// The keys that say one thing together, so that writing one alone would change what the others mean.
bool goesWith(const std::string& key, const std::string& edited) {
    const auto isHalf = [](const std::string& name) { return name.starts_with("stages.backward_"); };
    return key == edited || (key.starts_with(recomputeKey) && edited.starts_with(recomputeKey)) ||
           (isHalf(key) && isHalf(edited));
}

Json matrixJson(const std::vector<double>& cells, int ranks) {
    Json rows = Json::array();
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        rows[cell / ranks].push_back(cells[cell]);
    }
    return rows.size() == 1 ? rows[0] : rows;
}

} // namespace

StageValues stageValuesOf(const Scenario& scenario, const Outcome& outcome) {
    StageValues values;
    if (failureOf([&] { values.placement = placementOf(scenario); })) {
        return values;
    }
    const Json settings = writeSettings(scenario);
    if (costSourceOf(scenario) == CostSource::Stages) {
        const bool sameStages = outcome.evaluation && outcome.evaluation->layout.placement() == values.placement;
        addTypedTimes(values, settings, sameStages ? outcome.evaluation.get() : nullptr);
    } else if (const auto layers = outcome.inspection.derived.layers) {
        addLayers(values, scenario, settings, *layers);
    }
    return values;
}

Scenario withStageValues(const Scenario& scenario, const StageValues& before, const StageValues& after) {
    std::vector<std::string> edited;
    for (std::size_t index = 0; index < after.quantities.size(); ++index) {
        if (after.quantities[index].cells != before.quantities[index].cells) {
            edited.push_back(after.quantities[index].key);
        }
    }
    Json patch = Json::object();
    for (const StageQuantity& quantity : after.quantities) {
        if (std::ranges::any_of(edited, [&](const std::string& key) { return goesWith(quantity.key, key); })) {
            const bool unused = quantity.key.starts_with(recomputeKey) && std::ranges::max(quantity.cells) == 0 &&
                                std::ranges::count(edited, quantity.key) == 0;
            patch[pointerTo(quantity.key)] = unused ? Json() : matrixJson(quantity.cells, after.placement.ranks());
        }
    }
    if (!valueAt(patch, "stages.backward_input").is_null()) {
        patch["stages"]["backward"] = nullptr;
        patch["stages"]["backward_ratio"] = nullptr;
    }
    return layered(scenario, patch);
}

} // namespace bubblescope
