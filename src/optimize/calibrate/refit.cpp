#include "optimize/calibrate/refit.h"

#include "base/least_squares.h"
#include "base/parallel_for.h"
#include "base/text.h"
#include "estimate/estimate.h"
#include "evaluate/evaluation.h"
#include "simulate/engine.h"
#include "simulate/transfers.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace bubblescope {
namespace {

/// How far the logarithm of a step time strays from the physics: run by run, and for a whole source at once.
constexpr double runScatter = 0.035;
constexpr double sourceScatter = 0.035;
constexpr int refitIterations = 5;

/// A run with all that does not depend on the constants.
class PreparedRun {
public:
    explicit PreparedRun(const MeasuredRun& run) {
        try {
            m_evaluation = evaluate(run.scenario, {.detail = TimelineDetail::FiguresOnly});
        } catch (const Refusal& refusal) {
            refuse("", "run '{}': {}", excerpt(run.name), refusal.what());
        }
        if (!m_evaluation.profile || !m_evaluation.profile->estimate || m_evaluation.profile->estimate->job.scoring ||
            m_evaluation.deadlock) {
            refuse("", "run '{}' has no estimated step time. Give it a model or a graph, and a device.",
                   excerpt(run.name));
        }
        m_program = compileWithTransfers(*m_evaluation.order, m_evaluation.costs.transferMode);
    }

    [[nodiscard]] StageCosts costsWith(const Constants& constants) const {
        Diagnostics warnings;
        const Evaluation& given = m_evaluation;
        return stageCostsOf(given, layerProfileOf(given, warnings, {constants}), given.plan);
    }
    [[nodiscard]] double stepTimeWith(const Constants& constants) const {
        return Engine(m_program).stepTime(costsWith(constants));
    }
    [[nodiscard]] Analysis analysisWith(const Constants& constants) const {
        return simulate(*m_evaluation.order, costsWith(constants), TimelineDetail::FiguresOnly).analysis;
    }

private:
    Evaluation m_evaluation;
    Program m_program;
};

/// Gauss-Newton steps on each constant's distance from its prior, in standard deviations of its logarithm.
class ConstantsFit {
public:
    ConstantsFit(std::span<const MeasuredRun> runs, const Progress& progress) : m_runs(runs), m_progress(progress) {
        std::ranges::copy_if(constantTable(), std::back_inserter(m_free),
                             [](const NamedConstant& constant) { return constant.spread > 0; });
        for (const MeasuredRun& run : runs) {
            m_prepared.emplace_back(run);
            if (std::ranges::find(m_sources, run.source) == m_sources.end()) {
                m_sources.push_back(run.source);
            }
        }
    }

    [[nodiscard]] const std::vector<std::string>& sources() const { return m_sources; }
    [[nodiscard]] const PreparedRun& prepared(std::size_t run) const { return m_prepared[run]; }

    [[nodiscard]] Constants fitted(const std::optional<std::string>& leftOut) const {
        std::vector<double> distances(m_free.size());
        for (int iteration = 0; iteration < refitIterations; ++iteration) {
            LinearSystem system = linearised(distances, leftOut);
            distances = solvedBelowCeilings(system);
        }
        Constants constants = constantsAt(distances);
        for (const NamedConstant& constant : m_free) {
            constants.*constant.member = *parseNumber(fmt::format("{:.3g}", constants.*constant.member));
        }
        return constants;
    }

private:
    [[nodiscard]] std::size_t unknowns() const { return m_free.size() + m_sources.size(); }

    [[nodiscard]] Constants constantsAt(const std::vector<double>& distances) const {
        Constants constants = priorConstants();
        for (std::size_t index = 0; index < m_free.size(); ++index) {
            constants.*m_free[index].member *= std::exp(distances[index] * m_free[index].spread);
        }
        return constants;
    }

    [[nodiscard]] std::vector<double> unitRow(std::size_t unknown, double weight) const {
        std::vector<double> row(unknowns());
        row[unknown] = weight;
        return row;
    }

    /// Each source also gets an offset of its own, which is then dropped: it keeps one stack's quirks out of the
    /// physics.
    [[nodiscard]] LinearSystem linearised(const std::vector<double>& distances,
                                          const std::optional<std::string>& leftOut) const {
        LinearSystem system{std::vector(m_runs.size(), std::vector<double>(unknowns())),
                            std::vector<double>(m_runs.size())};
        parallelFor(m_runs.size(), [&](std::size_t run) {
            m_progress.throwIfCancelled();
            if (m_runs[run].source == leftOut) {
                return;
            }
            const auto misfit = [&](const std::vector<double>& at) {
                return std::log(m_prepared[run].stepTimeWith(constantsAt(at)) / m_runs[run].stepTime) / runScatter;
            };
            const double here = misfit(distances);
            std::vector<double>& row = system.rows[run];
            for (std::size_t index = 0; index < m_free.size(); ++index) {
                constexpr double nudge = -0.05;
                std::vector<double> nudged = distances;
                nudged[index] += nudge;
                row[index] = (misfit(nudged) - here) / nudge;
            }
            system.values[run] = std::inner_product(distances.begin(), distances.end(), row.begin(), -here);
            row[m_free.size() + (std::ranges::find(m_sources, m_runs[run].source) - m_sources.begin())] =
                sourceScatter / runScatter;
        });
        for (std::size_t unknown = 0; unknown < unknowns(); ++unknown) {
            system.add(unitRow(unknown, 1), 0);
        }
        return system;
    }

    /// A constant that would pass its ceiling is held there, and the others are solved again.
    [[nodiscard]] std::vector<double> solvedBelowCeilings(LinearSystem& system) const {
        constexpr double stiffness = 1e3;
        std::vector<double> distances;
        std::vector<bool> held(m_free.size());
        for (bool again = true; std::exchange(again, false);) {
            distances = system.solve();
            for (std::size_t index = 0; index < m_free.size(); ++index) {
                const double ceiling = std::log(m_free[index].most / m_free[index].prior) / m_free[index].spread;
                if (distances[index] > ceiling && !held[index]) {
                    system.add(unitRow(index, stiffness), stiffness * ceiling);
                    held[index] = again = true;
                }
                constexpr double farthest = 8;
                distances[index] = std::clamp(distances[index], -farthest, ceiling);
            }
        }
        distances.resize(m_free.size());
        return distances;
    }

    std::span<const MeasuredRun> m_runs;
    const Progress& m_progress;
    std::vector<NamedConstant> m_free;
    std::vector<PreparedRun> m_prepared;
    std::vector<std::string> m_sources;
};

} // namespace

Refit refit(std::span<const MeasuredRun> runs, const Progress& progress) {
    const ConstantsFit fitter(runs, progress);
    progress.report(0, "Fitting all runs");
    Refit result{{fitter.fitted(std::nullopt)}};
    for (std::size_t run = 0; run < runs.size(); ++run) {
        const Analysis analysis = fitter.prepared(run).analysisWith(result.fit.constants);
        result.predictions.push_back({analysis.stepTime, 0, analysis.peakMemory(), analysis.fits});
        if (const Cluster& cluster = runs[run].scenario.cluster; cluster.device) {
            ++result.fit.runsByDevice[devicePreset(*cluster.device).key];
        }
    }
    double done = 0;
    for (const std::string& source : fitter.sources()) {
        progress.report(++done / static_cast<double>(fitter.sources().size() + 1), "Fitting without " + source);
        const Constants without = fitter.fitted(source);
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (runs[run].source == source) {
                result.predictions[run].heldOutStepTime = fitter.prepared(run).stepTimeWith(without);
            }
        }
    }
    result.fit.typicalError = std::round(accuracyOf(runs, result.predictions).back().heldOutTime.mean * 1e3) / 1e3;
    return result;
}

void ErrorSummary::add(double predicted, double measured) {
    const double error = std::abs(predicted / measured - 1);
    mean += (error - mean) / ++count;
    worst = std::max(worst, error);
}

std::vector<SourceAccuracy> accuracyOf(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions) {
    std::vector<SourceAccuracy> sources;
    SourceAccuracy all{"all"};
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const MeasuredRun& run = runs[index];
        const RunPrediction& predicted = predictions[index];
        const auto known = std::ranges::find(sources, run.source, &SourceAccuracy::source);
        SourceAccuracy& own = known == sources.end() ? sources.emplace_back(SourceAccuracy{run.source}) : *known;
        for (SourceAccuracy* accuracy : {&own, &all}) {
            accuracy->time.add(predicted.stepTime, run.stepTime);
            accuracy->heldOutTime.add(predicted.heldOutStepTime, run.stepTime);
            if (run.allocatedMemory) {
                accuracy->memory.add(predicted.peakMemory, *run.allocatedMemory);
            }
            accuracy->misses += predicted.fits ? 0 : 1;
        }
    }
    sources.push_back(all);
    return sources;
}

} // namespace bubblescope
