#pragma once

#include "base/progress.h"
#include "evaluate/preparation.h"
#include "simulate/simulation.h"

namespace bubblescope {

/// A scenario's whole way to its figures. Share it as a pointer to const.
struct Evaluation : Prepared, Simulation {
    std::shared_ptr<const Order> order;
    std::optional<Simulation> measured; ///< The step of a trace; the rest is then its replay.
    std::shared_ptr<const Evaluation>
        prediction;        ///< What the estimator expects of that step, if the scenario has a model.
    double hostMemory = 0; ///< What the fullest node holds of offloaded state and activations, in GiB.
};

struct EvaluationOptions {
    TimelineDetail detail = TimelineDetail::Whole;
    /// An earlier evaluation, whose synthesised order is kept if the costs are the same.
    const Evaluation* previous = nullptr;
    Progress progress;
};

/// Refuses a scenario that cannot be simulated. A deadlock is no refusal: it is reported in the result.
Evaluation evaluate(const Scenario& scenario, const EvaluationOptions& options = {});
/// The last of its steps.
Evaluation evaluate(Prepared prepared, const EvaluationOptions& options = {});

/// The scenario's name, else its model's, else a description of its pipeline.
std::string titleOf(const Evaluation& evaluation);

/// The title that the user gave the timeline, else titleOf().
std::string figureTitleOf(const Evaluation& evaluation);

/// Whether `after` names that scenario as the one to draw above it.
bool isDrawnBefore(const Scenario& before, const Scenario& after);

/// For each stage, how much shorter the step would be if that stage were 10% faster. One simulation a stage.
std::vector<double> stageSensitivity(const Evaluation& evaluation, const Progress& progress = {});

} // namespace bubblescope
