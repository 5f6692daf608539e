#include "gui/document/live_evaluation.h"

#include "gui/document/job_runner.h"
#include "setup/pricing_gaps.h"

#include <algorithm>

namespace bubblescope {
namespace {

Outcome refusedOutcome(const Scenario& scenario, Diagnostic refusal) {
    Outcome outcome{.inspection = inspect(scenario), .refusal = refusal};
    Diagnostics& diagnostics = outcome.inspection.diagnostics;
    if (std::ranges::find(diagnostics, refusal) == diagnostics.end()) {
        diagnostics.insert(diagnostics.begin(), std::move(refusal));
    }
    return outcome;
}

Outcome outcomeOf(const Scenario& scenario, const Evaluation* previous, const Progress& progress) {
    Outcome outcome;
    std::optional<Diagnostic> refusal;
    try {
        refusal = failureOf([&] {
            outcome.evaluation =
                std::make_shared<const Evaluation>(evaluate(scenario, {.previous = previous, .progress = progress}));
            outcome.inspection = static_cast<const Inspection&>(*outcome.evaluation);
        });
    } catch (const Cancelled&) {
        outcome.refusal = {Severity::Error, "", "The simulation was cancelled. Change a setting to run it again."};
        outcome.inspection.diagnostics = {*outcome.refusal};
    }
    return refusal ? refusedOutcome(scenario, *refusal) : outcome;
}

} // namespace

LiveEvaluation::~LiveEvaluation() {
    m_jobs.cancel(this);
}

void LiveEvaluation::follow(const std::shared_ptr<const Scenario>& scenario) {
    if (scenario == m_wanted) {
        return;
    }
    m_wanted = scenario;
    if (m_outcome.pending) {
        m_jobs.cancel(this);
    } else {
        start();
    }
}

void LiveEvaluation::start() {
    m_outcome.pending = true;
    const auto deliver = [this, scenario = m_wanted](Outcome outcome) {
        if (scenario != m_wanted) {
            start();
            return;
        }
        // Figures from before an unpriced setting came would be taken for this scenario's.
        if (!outcome.evaluation && outcome.refusal.value_or(Diagnostic()).key != ignoreKey) {
            outcome.evaluation = m_outcome.evaluation;
        }
        m_outcome = std::move(outcome);
        emit finished();
    };
    m_jobs.run(
        this, tr("Simulating"),
        [scenario = m_wanted, previous = m_outcome.evaluation](const Progress& progress) {
            return outcomeOf(*scenario, previous.get(), progress);
        },
        deliver,
        [deliver](const Diagnostic& failure) {
            deliver({.inspection = {.diagnostics = {failure}}, .refusal = failure});
        });
}

} // namespace bubblescope
