#pragma once

#include "estimate/constants.h"
#include "evaluate/evaluation.h"

#include <array>

namespace bubblescope {

/// What makes a step time less certain. Each doubt lies between 0 and 1, and Fit::doubtWeights has its weight.
inline constexpr std::array doubtNames{"always",
                                       "traffic",
                                       "launches",
                                       "experts",
                                       "narrow",
                                       "short_step",
                                       "few_sources_on_device",
                                       "few_sources_on_framework"};
using Doubts = std::array<double, doubtNames.size()>;

/// The evaluation is an estimate in seconds. `fit` tells how many sources stand behind its device and framework.
Doubts doubtsOf(const Evaluation& evaluation, const Fit& fit);

/// The weighted doubts: how far the logarithm of the real time may lie from the estimate's.
double spreadOf(const Doubts& doubts, const Fit& fit);

/// The key of the evaluation's framework in a Fit.
std::string frameworkKeyOf(const Evaluation& evaluation);

struct Bracket {
    double low = 0;
    double high = 0;
};

/// Holds four of five real runs of this kind, from a source that was not in the fit.
struct EstimateInterval {
    Bracket stepTime;
    Bracket peakMemory;
    bool atRisk = false; ///< It fits, but would not at the top of its range of memory.
};

/// `isNovel` says that no measured run had some part of the job.
EstimateInterval intervalOf(const Evaluation& evaluation, bool isNovel, const Fit& fit = shippedFit());

} // namespace bubblescope
