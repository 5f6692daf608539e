#include "optimize/express/framework_export.h"

#include "base/parallel_for.h"
#include "base/text.h"
#include "base/units.h"
#include "evaluate/evaluation.h"
#include "frameworks/export_dialect.h"
#include "frameworks/launch_rules.h"
#include "frameworks/pipeline_patch.h"
#include "frameworks/registry.h"
#include "setup/pricing_gaps.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

struct PlanOutcome {
    double stepTime = 0;
    double peakMemory = 0;
    bool fits = true;
    bool hasLimit = false;
    Units units = Units::UsersOwn;
};

/// Absent for a plan that cannot be simulated, as when no device is chosen.
std::optional<PlanOutcome> outcomeOf(const Scenario& scenario, const Progress& progress) {
    try {
        const Evaluation evaluation = evaluate(scenario, {.progress = progress});
        const Analysis& analysis = evaluation.analysis;
        return PlanOutcome{analysis.stepTime, analysis.peakMemory(), analysis.fits,
                           evaluation.costs.memoryLimit.has_value(), evaluation.costs.units};
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

ExportPlan exportPlanOf(const Scenario& scenario) {
    ExportPlan plan{scenario, resolveLayout(scenario)};
    if (const auto layers = layerCountIn(scenario); layers && costSourceOf(scenario) != CostSource::Stages) {
        plan.stages = layerPlanOf(scenario, plan.layout.placement(), *layers);
    }
    return plan;
}

ExportPlan withStages(const ExportPlan& plan, const LayerPlan& stages) {
    if (stages.empty()) {
        return plan;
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
    notes.push_back(
        warning("parallel.schedule", "{} does not have the schedule {}.", dialect.name, layout.schedule->name));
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
    const bool isExpressible = !selectsOtherwise && std::ranges::find(itsOwn, first.stages) != itsOwn.end();
    if (isExpressible && plans.size() == 1) {
        return plans;
    }
    if (!isExpressible) {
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
            if (stages == planWithMode(plan.layers(), RecomputeMode::None)) {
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
std::size_t nearestPlan(const std::vector<ExportPlan>& choices, const ExportPlan& original, FrameworkSettings& settings,
                        const Progress& progress) {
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
    const std::optional<PlanOutcome>& after = *best;
    if (!after) {
        settings.notes.push_back(warning("", "The nearest plan follows. It cannot be simulated, so it has no step "
                                             "time; inspect shows what is missing."));
        return firstSafePlan(choices, original);
    }
    settings.stepTime = after->stepTime;
    const std::string change =
        before ? fmt::format(" ({:+.1f}% on the original's {})", 100 * (after->stepTime / before->stepTime - 1),
                             formatTime(before->stepTime, before->units))
               : "";
    settings.notes.push_back(warning("", "The nearest plan follows. Its step time is {}{} and its peak memory {}{}.",
                                     formatTime(after->stepTime, after->units), change,
                                     formatMemory(after->peakMemory, after->units),
                                     after->fits ? "" : ", which does not fit"));
    return best - outcomes.begin();
}

/// They are found without the origins, so that no text of the user's can reach the comments.
void addLaunchProblems(Scenario scenario, const ExportDialect& dialect, Diagnostics& notes) {
    scenario.provenance = {};
    scenario.parallel.zeroEngine.reset();
    if (*scenario.training.recompute == RecomputePolicy::PerOperator) { // The text has the framework's own kind.
        scenario.training.recompute = dialect.selectPolicy;
    }

    for (const Diagnostic& problem : launchProblems(scenario, &frameworkNamed(dialect.checkedAs))) {
        notes.push_back({problem.severity, problem.key,
                         (problem.severity == Severity::Error ? "It will not launch: " : "") + problem.message});
    }
}

} // namespace

FrameworkSettings exportSettings(const Scenario& scenario, const ExportDialect& dialect, const Progress& progress) {
    requirePriced(scenario);
    FrameworkSettings settings{.version = dialect.version};
    const ExportPlan original = exportPlanOf(scenario);
    Scenario adapted = scenario;
    if (*adapted.parallel.seqSplits > 1 && !dialect.splitsSequences) {
        settings.notes.push_back(
            warning("parallel.seq_splits", "{} does not split sequences within the pipeline.", dialect.name));
        adapted.parallel.seqSplits.reset();
    }
    dialect.adapt(adapted, settings.notes);
    ExportPlan plan = exportPlanOf(adapted);
    fillEmptyMiddleStages(plan, dialect, settings.notes);
    const std::vector<ExportPlan> choices =
        withRecomputeChoices(scheduleChoices(plan, dialect, settings.notes), dialect, settings.notes);
    settings.isExact = settings.notes.empty();
    plan = choices[settings.isExact ? 0 : nearestPlan(choices, original, settings, progress)];
    addLaunchProblems(plan.scenario, dialect, settings.notes);

    if (const std::string leftOut = namesLeftOut(scenario); !leftOut.empty()) {
        settings.notes.push_back(warning("unpriced", "The plan was priced without {}.", leftOut));
    }
    settings.text =
        fmt::format("# For {} {}, on {}.\n", dialect.name, dialect.version, counted(plan.layout.devices(), "device"));
    for (const Diagnostic& note : settings.notes) {
        settings.text += fmt::format("# {}\n", fmt::join(splitAt(note.message, "\r\n"), " "));
    }
    if (plan.stages.empty()) {
        settings.text += "# The costs know no layers, so there is no layer split or recompute here.\n";
    }
    if (const Training& training = scenario.training;
        *training.momentDtype != Precision::Fp32 || *training.masterDtype != Precision::Fp32) {
        settings.text += fmt::format("# The plan counts on {} moments and {} master weights, which are not set here.\n",
                                     nameOf(*training.momentDtype), nameOf(*training.masterDtype));
    }
    settings.text += dialect.text(plan);
    settings.scenario = std::move(plan.scenario);
    return settings;
}

} // namespace bubblescope
