#pragma once

#include "base/json.h"

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace bubblescope {

/// All that the estimator assumes beyond data sheets, for every device and framework. constantTable() explains each.
struct Constants {
    double matmulEfficiency = 0;
    double fp8Efficiency = 0;
    double fp4Efficiency = 0;
    double rowwiseEfficiency = 0;
    double powerExponent = 0;
    double matmulMemoryShare = 0;
    double tailWave = 0;
    double memoryEfficiency = 0;
    double kernelGapUs = 0;
    double eagerTraffic = 0;
    double eagerStreamLoss = 0;
    double fp8CastTraffic = 0;
    double rowwiseCastTraffic = 0;
    double scoreTraffic = 0;
    double vendorAttention = 0;
    double fp8AttentionGain = 0;
    double flash2Attention = 0;
    double flash1Attention = 0;
    double softmaxFlops = 0;
    double attentionBackward = 0;
    double vendorAttentionBackward = 0;
    double attentionBlock = 0;
    double portableAttentionBlock = 0;
    double ringLoss = 0;
    double hostLibraryUs = 0;
    double hostEagerUs = 0;
    double hostCompiledUs = 0;
    double collectiveLaunches = 0;
    double graphLaunchShare = 0;
    double graphGapShare = 0;
    double expertLaunch = 0;
    double narrowExpertLaunch = 0;
    double expertBiasTraffic = 0;
    double routingSyncUs = 0;
    double expertImbalance = 0;
    double intraNodeEfficiency = 0;
    double pairLoss = 0;
    double allReduceGain = 0;
    double interNodeEfficiency = 0;
    double wideGroupLoss = 0;
    double ringStepKib = 0;
    double allToAllEfficiency = 0;
    double networkAllToAllEfficiency = 0;
    double deepEpEfficiency = 0;
    double callLatencyUs = 0;
    double intraNodeLatencyUs = 0;
    double interNodeLatencyUs = 0;
    double tensorHidden = 0;
    double expertHidden = 0;
    double interference = 0;
    double lockstepLoss = 0;
    double optimizerBytes = 0;
    double stepOverheadMs = 0;
    double scaleLoss = 0;
    double ascendMatmul = 0;
    double ascendAttention = 0;
    double ascendStreams = 0;
    double ascendLinks = 0;
    double rocmStreams = 0;
    double rocmNarrow = 0;
    double libraryBuffersGib = 0;
    double reserveGib = 0;
    double groupBuffersGib = 0;
    double reserveShare = 0;
};

struct NamedConstant {
    std::string_view name;
    double Constants::*member;
    double prior;  ///< What is plausible before any run is seen.
    double spread; ///< The standard deviation of its logarithm; 0 for a constant that step times cannot fit.
    double most;   ///< A physical ceiling on the fitted value.
    std::string_view meaning;
};

std::span<const NamedConstant> constantTable();
Constants priorConstants();

/// Constants with the evidence behind them.
struct Fit {
    Constants constants;
    double typicalError = 0; ///< The mean error in step time on runs whose source was left out of the fit.
    double pairError = 0;    ///< The median error in the ratio of two plans of one job, likewise.
    std::map<std::string, int> runsByDevice;
    std::map<std::string, int> sourcesByDevice;
    std::map<std::string, int> sourcesByFramework;
    std::map<std::string, double> memoryErrorByFramework; ///< Four of five allocated peaks are off by less.
    std::map<std::string, double> doubtWeights;           ///< See evaluate/interval.h.
};

/// resources/estimator/fit.json, which `bubblescope refit` writes.
const Fit& shippedFit();
Json writeFit(const Fit& fit);

} // namespace bubblescope
