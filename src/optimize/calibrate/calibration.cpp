#include "optimize/calibrate/calibration.h"

#include "base/least_squares.h"
#include "base/parallel_for.h"
#include "evaluate/explanation.h"
#include "evaluate/measured_step.h"
#include "trace/measured_rows.h"
#include "trace/step_figures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// The most probable factors, given that each is log-normal about 1 and each measurement log-normal about its estimate.
namespace bubblescope {
namespace {

struct FactorPrior {
    std::string_view key;
    Setting<double> Calibration::*member;
    double spread; ///< The usual size of its logarithm on a cluster that nobody has measured.
};

constexpr auto factorPriors = std::to_array<FactorPrior>({{"compute", &Calibration::compute, 0.10},
                                                          {"backward", &Calibration::backward, 0.05},
                                                          {"dp_traffic", &Calibration::dpTraffic, 0.25},
                                                          {"tp_traffic", &Calibration::tpTraffic, 0.25},
                                                          {"pp_traffic", &Calibration::ppTraffic, 0.25},
                                                          {"ep_traffic", &Calibration::epTraffic, 0.25},
                                                          {"cp_traffic", &Calibration::cpTraffic, 0.25},
                                                          {"activation_memory", &Calibration::activationMemory, 0.15},
                                                          {"launches", &Calibration::launches, 0.3}});

/// The part of one figure's error that is its own, and says nothing of other runs on the cluster.
constexpr double totalSpread = 0.02;
/// A trace's passes only share its step out among the factors: the step is what the estimate is for.
constexpr double tracedStepSpread = 0.002;
constexpr double passSpread = 0.01;

using LogFactors = std::vector<double>;

Calibration calibrationOf(const LogFactors& logs) {
    Calibration calibration;
    for (std::size_t index = 0; index < logs.size(); ++index) {
        calibration.*factorPriors[index].member = std::clamp(std::exp(logs[index]), 0.01, 100.0);
    }
    return calibration;
}

/// The mean over stages, as a trace shows it and as the estimator's timeline does.
std::pair<double, double> meanPassTimes(const Timeline& timeline) {
    const std::vector<CellMeans> cells = meansByCell(timeline);
    std::pair<double, double> mean;
    for (const CellMeans& cell : cells) {
        mean.first += cell.forward / static_cast<double>(cells.size());
        mean.second += (cell.total() - cell.forward) / static_cast<double>(cells.size());
    }
    return mean;
}

class RunToFit {
public:
    RunToFit(const Scenario& scenario, const Constants& constants)
        : m_constants(constants), m_scenario(withCalibration(scenario, {})),
          m_measured(scenario.measured.value_or(Measurement())) {
        if (!hasMeasurement(scenario)) {
            refuse("measured.step_time", "there is nothing to calibrate on. Give a trace, or set measured.step_time in "
                                         "seconds or measured.peak_memory in GiB.");
        }
        const CostSource source = costSourceOf(m_scenario);
        if (source != CostSource::Model && source != CostSource::Graph) {
            refuse("model", "calibration scales the estimator's costs, so it needs the run's model or graph and its "
                            "cluster. Give the run's config too, without typed stages or a layer profile.");
        }
        if (*scenario.estimator.metric != CostMetric::Time) {
            refuse("estimator.metric", "a relative score cannot be fitted to seconds. Set it to time.");
        }
        if (m_measured.trace) {
            if (!m_measured.hasPhysicalCosts()) {
                refuse("measured.trace", "is an exported timeline in the user's own units. Give a trace in seconds.");
            }
            m_traced = timelineOf(m_measured.trace->timeline);
        }
        m_scenario.measured.reset();
    }

    /// The figures, with the estimate under `before`.
    [[nodiscard]] std::vector<CalibratedFigure> figures(const Calibration& calibration) const {
        Scenario scenario = m_scenario;
        scenario.estimator.calibration = calibration;
        const Evaluation estimate =
            evaluate(prepare(resolve(scenario), {m_constants}),
                     {.detail = m_traced ? TimelineDetail::Blocks : TimelineDetail::FiguresOnly});
        if (estimate.deadlock) {
            refuse("order", "{}", estimate.deadlock->description());
        }
        std::vector<CalibratedFigure> result;
        const auto add = [&](std::string name, std::optional<double> measured, double estimated, double spread,
                             FigureKind kind = FigureKind::Step) {
            if (measured > 0.0 && estimated > 0) {
                result.push_back({titleOf(estimate), std::move(name), kind, spread, *measured, estimated});
            }
        };
        if (m_traced) {
            if (m_traced->shape != estimate.timeline.shape) {
                refuse("parallel",
                       "the sizes are no longer those of the traced run. Calibrate on the run as it was traced.");
            }
            const auto [forward, backward] = meanPassTimes(*m_traced);
            const auto [estimatedForward, estimatedBackward] = meanPassTimes(estimate.timeline);
            add("mean forward", forward, estimatedForward, passSpread, FigureKind::Pass);
            add("mean backward", backward, estimatedBackward, passSpread, FigureKind::Pass);
            add("first forward to last backward", m_measured.stepTime, pipelineTimeOf(estimate.timeline),
                tracedStepSpread);
        } else {
            add("step time", m_measured.stepTime, estimate.analysis.stepTime, totalSpread);
        }
        add("peak memory", m_measured.peakMemory, estimate.analysis.peakMemory(), totalSpread, FigureKind::Memory);
        return result;
    }

private:
    Constants m_constants;
    Scenario m_scenario;
    Measurement m_measured;
    std::optional<Timeline> m_traced;
};

std::vector<CalibratedFigure> figuresOf(const std::vector<RunToFit>& runs, const Calibration& calibration) {
    std::vector<CalibratedFigure> figures;
    for (const RunToFit& run : runs) {
        std::ranges::move(run.figures(calibration), std::back_inserter(figures));
    }
    return figures;
}

/// Each figure's error and then each factor's distance from 1, in units of its spread.
std::vector<double> residualsOf(const std::vector<RunToFit>& runs, const LogFactors& logs) {
    std::vector<double> residuals;
    for (const CalibratedFigure& figure : figuresOf(runs, calibrationOf(logs))) {
        residuals.push_back(std::log(figure.before / figure.measured) / figure.spread);
    }
    for (std::size_t index = 0; index < logs.size(); ++index) {
        residuals.push_back(logs[index] / factorPriors[index].spread);
    }
    return residuals;
}

double sumOfSquares(const std::vector<double>& values) {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// The system whose solution is the Gauss-Newton step.
LinearSystem linearised(const std::vector<RunToFit>& runs, const LogFactors& logs,
                        const std::vector<double>& residuals) {
    constexpr double nudge = 0.01;
    LinearSystem system;
    for (const double residual : residuals) {
        system.add(std::vector<double>(logs.size()), -residual);
    }
    parallelFor(logs.size(), [&](std::size_t factor) {
        LogFactors nudged = logs;
        nudged[factor] += nudge;
        const std::vector<double> moved = residualsOf(runs, nudged);
        for (std::size_t row = 0; row < residuals.size(); ++row) {
            system.rows[row][factor] = (moved.at(row) - residuals[row]) / nudge;
        }
    });
    return system;
}

/// One less the factor's variance after the measurements over its variance before. That ratio is how far the fit
/// follows when the factor's prior alone is moved.
double evidenceFor(LinearSystem system, std::size_t factor) {
    std::ranges::fill(system.values, 0);
    system.values[system.values.size() - factorPriors.size() + factor] = 1 / factorPriors[factor].spread;
    return std::clamp(1 - system.solve()[factor], 0.0, 1.0);
}

void summarise(const std::vector<RunToFit>& runs, CalibrationFit& fit) {
    constexpr double implausible = 2;
    fit.figures = figuresOf(runs, {});
    const std::vector<CalibratedFigure> after = figuresOf(runs, fit.calibration);
    for (std::size_t index = 0; index < fit.figures.size(); ++index) {
        CalibratedFigure& figure = fit.figures[index];
        figure.after = after.at(index).before;
        if (std::abs(std::log(figure.before / figure.measured)) > std::log(implausible)) {
            fit.diagnostics.push_back(warning("measured",
                                              "the {} of {} is {:.3g} times the estimate. Check that it is in {}, "
                                              "and that the model, batch and cluster are the run's.",
                                              figure.name, figure.run, figure.measured / figure.before,
                                              figure.kind == FigureKind::Memory ? "GiB" : "seconds"));
        }
    }
    // A mean over several kinds would let a better pass hide a worse step.
    fit.judgedBy = std::ranges::count(after, FigureKind::Step, &CalibratedFigure::kind) > 0 ? FigureKind::Step
                                                                                            : FigureKind::Memory;
    const auto count = static_cast<double>(std::ranges::count(after, fit.judgedBy, &CalibratedFigure::kind));
    for (const CalibratedFigure& figure : fit.figures) {
        if (figure.kind == fit.judgedBy) {
            fit.errorBefore += std::abs(figure.errorBefore()) / count;
            fit.errorAfter += std::abs(figure.errorAfter()) / count;
        }
    }
}

} // namespace

void requireCalibratable(const Scenario& run) {
    std::ignore = RunToFit(run, shippedFit().constants).figures({});
}

bool hasMeasurement(const Scenario& scenario) {
    return scenario.measured && (scenario.measured->stepTime || scenario.measured->peakMemory);
}

Scenario withCalibration(const Scenario& scenario, const Calibration& calibration) {
    Scenario result = withEstimatedCosts(scenario);
    result.estimator.calibration = calibration;
    std::erase_if(result.provenance.origins,
                  [](const auto& origin) { return origin.first.starts_with("estimator.calibration."); });
    return result;
}

CalibrationFit calibrate(std::span<const Scenario> runs, const Progress& progress, const Constants& constants) {
    constexpr int mostSteps = 12;
    if (runs.empty()) {
        requireCalibratable({});
    }
    std::vector<RunToFit> measured;
    for (const Scenario& run : runs) {
        measured.emplace_back(run, constants);
        if (run.cluster.device != runs[0].cluster.device) {
            refuse("cluster.device",
                   "the runs are on both {} and {}, and one set of factors fits one cluster. Calibrate each by itself.",
                   runs[0].cluster.device.value_or("your own device"), run.cluster.device.value_or("your own device"));
        }
    }
    LogFactors logs(factorPriors.size());
    std::vector<double> residuals = residualsOf(measured, logs);
    LinearSystem system;
    bool improving = true;
    for (int step = 0; improving && step < mostSteps; ++step) {
        progress.throwIfCancelled();
        progress.report(static_cast<double>(step) / mostSteps, "Fitting the factors");
        system = linearised(measured, logs, residuals);
        const std::vector<double> direction = system.solve();
        improving = false;
        // Overlap makes the step time piecewise in the factors, so a whole step can overshoot.
        for (const double share : {1.0, 0.5, 0.25}) {
            LogFactors tried = logs;
            std::ranges::transform(logs, direction, tried.begin(),
                                   [&](double log, double move) { return log + share * move; });
            std::vector<double> left = residualsOf(measured, tried);
            if (sumOfSquares(left) < sumOfSquares(residuals)) {
                improving = sumOfSquares(left) < 0.999 * sumOfSquares(residuals);
                logs = std::move(tried);
                residuals = std::move(left);
                break;
            }
        }
    }

    CalibrationFit fit{.device = runs[0].cluster.device};
    const Calibration exact = calibrationOf(logs);
    for (std::size_t index = 0; const FactorPrior& prior : factorPriors) {
        const double value = std::round(*(exact.*prior.member) * 1e4) / 1e4;
        fit.calibration.*prior.member = value;
        fit.factors.push_back({std::string(prior.key), value, evidenceFor(system, index++)});
    }
    summarise(measured, fit);
    if (std::ranges::any_of(runs, leavesCostsOut)) {
        fit.diagnostics.push_back(
            warning("estimator", "its options leave some costs out, and the factors make up for them. Unset ratio, "
                                 "recompute_cost and p2p to get factors that hold elsewhere."));
    }
    return fit;
}

} // namespace bubblescope
