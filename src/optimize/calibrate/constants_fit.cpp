#include "optimize/calibrate/constants_fit.h"

#include "base/parallel_for.h"
#include "base/text.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace bubblescope {
namespace {

/// How far the logarithm of a step time strays from the physics: run by run, and for a whole source at once.
constexpr double runScatter = 0.05;
constexpr double sourceScatter = 0.02;
constexpr int slopeRounds = 4;
constexpr int stepsOnSameSlopes = 3;

std::vector<double> unitRow(std::size_t unknowns, std::size_t unknown, double weight) {
    std::vector<double> row(unknowns);
    row[unknown] = weight;
    return row;
}

} // namespace

ConstantsFit::ConstantsFit(std::span<const MeasuredRun> runs, std::span<const PreparedRun> prepared,
                           const Progress& progress)
    : m_runs(runs), m_prepared(prepared), m_progress(progress) {
    std::ranges::copy_if(constantTable(), std::back_inserter(m_free),
                         [](const NamedConstant& constant) { return constant.spread > 0; });
    for (const MeasuredRun& run : runs) {
        if (std::ranges::find(m_sources, run.source) == m_sources.end()) {
            m_sources.push_back(run.source);
        }
    }
    m_best.resize(m_free.size() + m_sources.size());
    // Each source gets an offset of its own, which is then dropped: it keeps one stack's quirks out of the physics.
    for (const MeasuredRun& run : runs) {
        const auto source = std::ranges::find(m_sources, run.source) - m_sources.begin();
        m_slopes.push_back(unitRow(m_best.size(), m_free.size() + source, sourceScatter / runScatter));
    }
    for (int round = 0; round < slopeRounds; ++round) {
        measureSlopes(round < 2);
        for (int step = 0; step < stepsOnSameSlopes; ++step) {
            m_best = stepFrom(m_best, nullptr);
        }
    }
}

Constants ConstantsFit::fitted() const {
    return roundedAt(m_best);
}

Constants ConstantsFit::fittedWithout(const std::string& source) const {
    // The constants move little, so the slopes of the whole fit serve.
    Point point = m_best;
    for (int step = 0; step < 2 * stepsOnSameSlopes; ++step) {
        point = stepFrom(point, &source);
    }
    return roundedAt(point);
}

Constants ConstantsFit::constantsAt(const Point& point) const {
    Constants constants = priorConstants();
    for (std::size_t index = 0; index < m_free.size(); ++index) {
        constants.*m_free[index].member *= std::exp(point[index] * m_free[index].spread);
    }
    return constants;
}

Constants ConstantsFit::roundedAt(const Point& point) const {
    Constants constants = constantsAt(point);
    for (const NamedConstant& constant : m_free) {
        constants.*constant.member = *parseNumber(fmt::format("{:.3g}", constants.*constant.member));
    }
    return constants;
}

double ConstantsFit::misfit(std::size_t run, const Point& point) const {
    return std::log(m_prepared[run].stepTimeWith(constantsAt(point)) / *m_runs[run].stepTime) / runScatter;
}

void ConstantsFit::measureSlopes(bool everySlope) {
    parallelFor(m_runs.size(), [&](std::size_t run) {
        m_progress.throwIfCancelled();
        if (!m_runs[run].stepTime) {
            return;
        }
        const double here = misfit(run, m_best);
        for (std::size_t index = 0; index < m_free.size(); ++index) {
            if (everySlope || m_slopes[run][index] != 0) {
                constexpr double nudge = -0.1;
                Point nudged = m_best;
                nudged[index] += nudge;
                m_slopes[run][index] = (misfit(run, nudged) - here) / nudge;
            }
        }
    });
}

ConstantsFit::Point ConstantsFit::stepFrom(const Point& point, const std::string* leftOut) const {
    LinearSystem system{std::vector(m_runs.size(), std::vector<double>(point.size())),
                        std::vector<double>(m_runs.size())};
    const auto offsets = std::ssize(m_free);
    parallelFor(m_runs.size(), [&](std::size_t run) {
        m_progress.throwIfCancelled();
        if (!m_runs[run].stepTime || (leftOut != nullptr && m_runs[run].source == *leftOut)) {
            return;
        }
        const std::vector<double>& slopes = m_slopes[run];
        const double error =
            std::inner_product(point.begin() + offsets, point.end(), slopes.begin() + offsets, misfit(run, point));
        // Far from the fit, a run counts by the size of its error and not by its square, so one odd run cannot steer.
        const double weight = std::pow(1 + error * error, -0.25);
        std::ranges::transform(slopes, system.rows[run].begin(), [weight](double slope) { return slope * weight; });
        system.values[run] = weight * std::inner_product(point.begin(), point.end(), slopes.begin(), -error);
    });
    for (std::size_t unknown = 0; unknown < point.size(); ++unknown) {
        system.add(unitRow(point.size(), unknown, 1), 0);
    }
    // Overlap makes step times piecewise in the constants, so a whole step can overshoot.
    constexpr double stride = 0.7;
    Point next = solvedBelowCeilings(std::move(system));
    std::ranges::transform(point, next, next.begin(),
                           [](double from, double to) { return std::lerp(from, to, stride); });
    return next;
}

/// A constant that would pass its ceiling is held there, and the others are solved again.
ConstantsFit::Point ConstantsFit::solvedBelowCeilings(LinearSystem system) const {
    constexpr double stiffness = 1e3;
    constexpr double farthest = 8;
    Point point;
    std::vector<bool> held(m_free.size());
    for (bool again = true; std::exchange(again, false);) {
        point = system.solve();
        for (std::size_t index = 0; index < m_free.size(); ++index) {
            const double ceiling = std::log(m_free[index].most / m_free[index].prior) / m_free[index].spread;
            if (point[index] > ceiling && !held[index]) {
                system.add(unitRow(point.size(), index, stiffness), stiffness * ceiling);
                held[index] = again = true;
            }
            point[index] = std::clamp(point[index], -farthest, ceiling);
        }
    }
    return point;
}

} // namespace bubblescope
