#include "optimize/calibrate/refit.h"

#include "optimize/calibrate/accuracy.h"
#include "optimize/calibrate/calibration.h"
#include "optimize/calibrate/constants_fit.h"
#include "optimize/calibrate/ranges_fit.h"

#include <cmath>
#include <set>

namespace bubblescope {
namespace {

constexpr std::size_t runsOfAProfile = 5;
constexpr std::size_t profilesTried = 3;

/// Counts the runs and the sources behind each device and framework, but for one source.
void countEvidence(Fit& fit, std::span<const MeasuredRun> runs, std::span<const std::string> frameworks,
                   const std::string* leftOut) {
    std::set<std::pair<std::string, std::string>> seen;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        const auto& [device, source] = std::pair(deviceOf(runs[run].scenario.cluster).preset, runs[run].source);
        if (!runs[run].stepTime || (leftOut != nullptr && source == *leftOut)) {
            continue;
        }
        fit.sourcesByFramework[frameworks[run]] += seen.emplace(frameworks[run], source).second ? 1 : 0;
        if (!device.empty()) {
            ++fit.runsByDevice[device];
            fit.sourcesByDevice[device] += seen.emplace(device, source).second ? 1 : 0;
        }
    }
}

/// Calibrates on five of a cluster's runs, spread over its list, and predicts the others.
void tryProfiles(Refit& result, std::span<const MeasuredRun> runs, std::span<const PreparedRun> prepared,
                 const std::vector<std::size_t>& ofCluster, const Constants& constants) {
    for (std::size_t choice = 0; choice < profilesTried && ofCluster.size() >= runsOfAProfile + profilesTried;
         ++choice) {
        std::vector<Scenario> measured;
        std::set<std::size_t> chosen;
        for (std::size_t place = 0; place < runsOfAProfile; ++place) {
            const std::size_t run =
                ofCluster[(place * profilesTried + choice) * ofCluster.size() / (runsOfAProfile * profilesTried)];
            chosen.insert(run);
            measured.push_back(runs[run].scenario);
            measured.back().measured = {.stepTime = runs[run].stepTime};
        }
        const Calibration factors = calibrate(measured, {}, constants).calibration;
        for (const std::size_t run : ofCluster) {
            if (!chosen.contains(run)) {
                result.predictions[run].calibratedStepTimes.push_back(prepared[run].stepTimeWith(constants, factors));
            }
        }
    }
}

} // namespace

Refit refit(std::span<const MeasuredRun> runs, const Progress& progress) {
    const std::vector<PreparedRun> prepared(runs.begin(), runs.end());
    progress.report(0, "Fitting all runs");
    const ConstantsFit fitter(runs, prepared, progress);
    Refit result{{fitter.fitted()}};
    std::vector<std::string> frameworks;
    for (const PreparedRun& run : prepared) {
        const Evaluation evaluation = run.evaluationWith(result.fit.constants);
        const Analysis& analysis = evaluation.analysis;
        result.predictions.push_back(
            {analysis.stepTime, 0, analysis.peakMemory(), analysis.ranks.back().peak.total, analysis.fits});
        frameworks.push_back(frameworkKeyOf(evaluation));
    }
    countEvidence(result.fit, runs, frameworks, nullptr);
    std::vector<Doubts> doubts(runs.size());
    double done = 0;
    for (const std::string& source : fitter.sources()) {
        progress.report(++done / static_cast<double>(fitter.sources().size() + 1), "Fitting without " + source);
        Fit without{fitter.fittedWithout(source)};
        countEvidence(without, runs, frameworks, &source);
        std::map<std::optional<std::string>, std::vector<std::size_t>> timedByDevice;
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (runs[run].source != source) {
                continue;
            }
            const Evaluation evaluation = prepared[run].evaluationWith(without.constants);
            result.predictions[run].heldOutStepTime = evaluation.analysis.stepTime;
            doubts[run] = doubtsOf(evaluation, without);
            if (runs[run].stepTime) {
                timedByDevice[runs[run].scenario.cluster.device].push_back(run);
            }
        }
        for (const auto& [device, ofCluster] : timedByDevice) {
            tryProfiles(result, runs, prepared, ofCluster, without.constants);
        }
    }
    fitRanges(result, runs, doubts, frameworks);
    result.fit.typicalError = std::round(accuracyOf(runs, result.predictions).back().heldOutTime.mean * 1e3) / 1e3;
    return result;
}

} // namespace bubblescope
