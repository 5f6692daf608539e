#include "optimize/calibrate/measured_run.h"

#include "base/text.h"
#include "estimate/estimate.h"
#include "simulate/transfers.h"

namespace bubblescope {

PreparedRun::PreparedRun(const MeasuredRun& run) {
    try {
        m_evaluation = evaluate(run.scenario, {.detail = TimelineDetail::FiguresOnly});
    } catch (const Refusal& refusal) {
        refuse("", "run '{}': {}", excerpt(run.name), refusal.what());
    }
    if (!m_evaluation.profile || !m_evaluation.profile->estimate || m_evaluation.profile->estimate->job.scoring ||
        m_evaluation.deadlock) {
        refuse("", "run '{}' has no estimated step time. Give it a model or a graph, and a device.", excerpt(run.name));
    }
    m_program = compileWithTransfers(*m_evaluation.order, m_evaluation.costs.transferMode);
}

double PreparedRun::stepTimeWith(const Constants& constants, const Calibration& calibration) const {
    Diagnostics warnings;
    Setup setup = m_evaluation;
    if (calibration != Calibration()) {
        setup.estimator.calibration = calibration;
    }
    return Engine(m_program).stepTime(
        stageCostsOf(setup, layerProfileOf(setup, warnings, {constants}), m_evaluation.plan));
}

Evaluation PreparedRun::evaluationWith(const Constants& constants) const {
    Diagnostics warnings;
    Evaluation result = m_evaluation;
    result.profile = layerProfileOf(result, warnings, {constants});
    result.costs = stageCostsOf(result, *result.profile, result.plan);
    result.analysis = simulate(*result.order, result.costs, TimelineDetail::FiguresOnly).analysis;
    return result;
}

} // namespace bubblescope
