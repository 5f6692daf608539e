#include "optimize/express/nearest_plan.h"

#include "base/parallel_for.h"
#include "base/text.h"
#include "evaluate/evaluation.h"
#include "frameworks/export_dialect.h"
#include "frameworks/launch_rules.h"
#include "frameworks/pipeline_patch.h"
#include "frameworks/registry.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

struct PlanOutcome {
    double stepTime = 0;
    double peakMemory = 0;
    bool fits = true;
    bool hasLimit = false;
};

/// Absent for a plan that cannot be simulated, as when no device is chosen.
std::optional<PlanOutcome> outcomeOf(const Scenario& scenario, const Progress& progress) {
    try {
        const Evaluation evaluation = evaluate(scenario, {.progress = progress});
        const Analysis& analysis = evaluation.analysis;
        return PlanOutcome{analysis.stepTime, analysis.peakMemory(), analysis.fits,
                           evaluation.costs.memoryLimit.has_value()};
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

bool givesStages(const ExportPlan& plan, const LayerPlan& stages) {
    try {
        return exportPlanOf(plan.scenario).stages == stages;
    } catch (const Refusal&) {
        return false;
    } // Its split is for another schedule.
}

ExportPlan withStages(const ExportPlan& plan, const LayerPlan& stages) {
    if (stages.empty() || givesStages(plan, stages)) {
        return {plan.scenario, plan.layout, stages};
    }
    return {withLayerPlan(plan.scenario, stages, plan.layout.placement(), Origin::optimizer("export")), plan.layout,
            stages};
}

void fillEmptyMiddleStages(ExportPlan& plan, const ExportDialect& dialect, Diagnostics& notes) {
    LayerPlan stages = plan.stages;
    for (std::size_t stage = 1; stage + 1 < stages.size() && !dialect.allowsEmptyMiddleStages; ++stage) {
        if (stages[stage].layers() > 0) {
            continue;
        }
        StagePlan& fullest = *std::ranges::max_element(stages, {}, &StagePlan::layers);
        if (fullest.layers() < 2) {
            refuse("parallel.pp", "{} needs a layer in every middle stage, and there are too few. Lower pp or vpp.",
                   dialect.name);
        }
        const RecomputeMode mode = fullest.modeOfLayer(0);
        --fullest[mode];
        ++stages[stage][mode];
    }
    if (stages != plan.stages) {
        notes.push_back(warning("parallel.layers_per_stage",
                                "{} cannot leave a middle stage empty, so each gets a layer from the fullest stage.",
                                dialect.name));
        plan = withStages(plan, stages);
    }
}

/// The plan under each of the framework's schedules that can run it, with the same stages.
std::vector<ExportPlan> underItsSchedules(const ExportPlan& plan, const ExportDialect& dialect) {
    const int chunks = plan.layout.placement().stages() / plan.layout.pp();
    std::vector<ExportPlan> plans;
    for (const std::string_view name : frameworkNamed(dialect.checkedAs).schedules) {
        const Schedule& schedule = scheduleNamed(name);
        const bool isSingleStage = name == "1f1b" || (name == "gpipe" && plan.layout.pp() > 1);
        if (isSingleStage != (chunks == 1) || (schedule.chunks != 0 && schedule.chunks != chunks)) {
            continue;
        }
        Scenario scenario = plan.scenario;
        scenario.order.clear();
        scenario.parallel.schedule = name;
        scenario.parallel.pp = plan.layout.pp();
        scenario.parallel.vpp = chunks;
        scenario.parallel.microbatches = plan.layout.shape.microbatches;
        scenario.parallel.groupSize.reset();
        if (const Layout layout = resolveLayout(scenario); canRun(schedule, layout.request())) {
            plans.push_back(withStages({scenario, layout}, plan.stages));
        }
    }
    return plans;
}

/// One plan if the framework has the order, under whatever name; else all that it could run instead.
std::vector<ExportPlan> scheduleChoices(const ExportPlan& plan, const ExportDialect& dialect, Diagnostics& notes) {
    const Layout& layout = plan.layout;
    const bool isGenerated = layout.schedule->source == OrderSource::Generated;
    if (isGenerated) {
        requireRunnable(*layout.schedule, layout.request());
    }
    if (layout.pp() == 1 && layout.vpp() > 1) {
        refuse("parallel.vpp", "{} takes several chunks only with a pipeline. Set vpp to 1, or pp to 2 or more.",
               dialect.name);
    }
    const std::vector<std::string_view>& itsOwn = frameworkNamed(dialect.checkedAs).schedules;
    if (layout.vpp() > 1 && std::ranges::find(itsOwn, layout.schedule->name) != itsOwn.end()) {
        return {plan};
    }
    std::vector<ExportPlan> plans = underItsSchedules(plan, dialect);
    if (plans.empty()) {
        refuse("parallel.schedule",
               "{} has no schedule that runs {} stages on {} ranks with {} micro-batches. Use a multiple of {} "
               "micro-batches.",
               dialect.name, layout.placement().stages(), layout.pp(), layout.shape.microbatches, layout.pp());
    }
    if (layout.schedule->source != OrderSource::Synthesised) {
        const Order order = isGenerated ? generateOrder(*layout.schedule, layout.request()) : *layout.customOrder;
        for (const ExportPlan& other : plans) {
            if (generateOrder(*other.layout.schedule, other.layout.request()) == order) {
                return {other};
            }
        }
    }
    const bool loadsIt = !isGenerated && frameworkNamed(dialect.checkedAs).loadsOrders;
    notes.push_back(warning("parallel.schedule", "{} does not have the schedule {}.{}", dialect.name,
                            layout.schedule->name,
                            loadsIt ? " It can load the CSV file that simulate --order writes." : ""));
    return plans;
}

std::vector<ExportPlan> withRecomputeChoices(const std::vector<ExportPlan>& plans, const ExportDialect& dialect,
                                             Diagnostics& notes) {
    const ExportPlan& first = plans[0];
    if (first.stages.empty()) {
        return plans;
    }
    const auto selectsPerOperator = [](RecomputePolicy policy) { return policy == RecomputePolicy::PerOperator; };
    const bool selectsOtherwise =
        first.uses(RecomputeMode::Select) && costSourceOf(first.scenario) == CostSource::Model &&
        selectsPerOperator(*first.scenario.training.recompute) != selectsPerOperator(dialect.selectPolicy);
    const std::vector<LayerPlan> itsOwn = dialect.recomputePlans(first);
    Scenario asWritten = first.scenario;
    if (first.uses(RecomputeMode::Select)) {
        asWritten.training.recompute = dialect.selectPolicy;
    }
    const bool isRefused = std::ranges::count(keysAgainstLaunch(asWritten), "training.recompute") > 0;
    const bool isExpressible =
        !selectsOtherwise && !isRefused && std::ranges::find(itsOwn, first.stages) != itsOwn.end();
    if (isExpressible && plans.size() == 1) {
        return plans;
    }
    if (isRefused && !selectsOtherwise) {
        notes.push_back(warning("training.recompute", "{} would not launch this recompute beside the other settings.",
                                dialect.name));
    } else if (!isExpressible) {
        notes.push_back(warning("training.recompute", "{} cannot express this recompute plan: it {}.", dialect.name,
                                dialect.recomputeRule));
    }
    std::vector<ExportPlan> choices;
    for (ExportPlan plan : plans) {
        plan.scenario.training.recompute = dialect.selectPolicy;
        const std::vector<LayerPlan> options = dialect.recomputePlans(plan);
        const bool keepsItsOwn = isExpressible && std::ranges::find(options, plan.stages) != options.end();
        for (const LayerPlan& stages : keepsItsOwn ? std::vector<LayerPlan>{plan.stages} : options) {
            choices.push_back(withStages(plan, stages));
            if (!choices.back().uses(RecomputeMode::Select)) {
                choices.back().scenario.training.recompute = RecomputePolicy::None;
            }
        }
    }
    return choices;
}

/// Without figures: the first plan that repeats at least as many layers on every stage.
std::size_t firstSafePlan(const std::vector<ExportPlan>& choices, const ExportPlan& original) {
    const auto found = std::ranges::find_if(choices, [&](const ExportPlan& choice) {
        return std::ranges::equal(choice.stages, original.stages, [](const StagePlan& stage, const StagePlan& wanted) {
            return stage[RecomputeMode::None] <= wanted[RecomputeMode::None] &&
                   stage[RecomputeMode::Full] >= wanted[RecomputeMode::Full];
        });
    });
    return found == choices.end() ? choices.size() - 1 : found - choices.begin();
}

/// The fastest that fits. Where there is no limit, the original's peak is the limit; where none fits, the leanest.
std::size_t bestChoice(const std::vector<ExportPlan>& choices, const ExportPlan& original, const Progress& progress) {
    const std::optional<PlanOutcome> before = outcomeOf(original.scenario, progress);
    std::vector<std::optional<PlanOutcome>> outcomes(choices.size());
    parallelFor(choices.size(),
                [&](std::size_t index) { outcomes[index] = outcomeOf(choices[index].scenario, progress); });
    const auto best = std::ranges::min_element(outcomes, {}, [&](const std::optional<PlanOutcome>& outcome) {
        if (!outcome) {
            return std::tuple(2, 0.0, 0.0);
        }
        const bool fits = outcome->hasLimit ? outcome->fits : !before || outcome->peakMemory <= before->peakMemory;
        return std::tuple(fits ? 0 : 1, fits ? 0 : outcome->peakMemory, outcome->stepTime);
    });
    return *best ? best - outcomes.begin() : firstSafePlan(choices, original);
}

} // namespace

ExportPlan exportPlanOf(const Scenario& scenario) {
    ExportPlan plan{scenario, resolveLayout(scenario)};
    if (const auto layers = layerCountIn(scenario); layers && costSourceOf(scenario) != CostSource::Stages) {
        plan.stages = layerPlanOf(scenario, plan.layout.placement(), *layers);
    }
    return plan;
}

ExportPlan nearestPlanIn(const ExportDialect& dialect, const Scenario& scenario, Diagnostics& notes,
                         const Progress& progress) {
    Scenario adapted = scenario;
    if (*adapted.parallel.seqSplits > 1 && !dialect.splitsSequences) {
        notes.push_back(
            warning("parallel.seq_splits", "{} does not split sequences within the pipeline.", dialect.name));
        adapted.parallel.seqSplits.reset();
    }
    dialect.adapt(adapted, notes);
    ExportPlan plan = exportPlanOf(adapted);
    fillEmptyMiddleStages(plan, dialect, notes);
    std::vector<ExportPlan> choices = withRecomputeChoices(scheduleChoices(plan, dialect, notes), dialect, notes);
    const auto errorsOf = [](const ExportPlan& choice) { return keysAgainstLaunch(choice.scenario).size(); };
    const std::size_t fewest = errorsOf(*std::ranges::min_element(choices, {}, errorsOf));
    std::erase_if(choices, [&](const ExportPlan& choice) { return errorsOf(choice) > fewest; });
    return choices[choices.size() == 1 ? 0 : bestChoice(choices, exportPlanOf(scenario), progress)];
}

} // namespace bubblescope
