#include "estimate/job.h"

#include "base/text.h"
#include "cluster/link_benchmarks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

/// Bubbles are shares of compute, so counting traffic only must leave a trace of it.
constexpr double traceOfCompute = 1e-6;

/// What a vendor's kernels achieve, over what the formulas give for NVIDIA's.
struct VendorShares {
    double matmul = 1;
    double narrow = 1;
    double attention = 1;
    double streams = 1;
    double links = 1;
};

VendorShares vendorSharesOf(const Device& device, const Constants& given) {
    const std::array<VendorShares, 3> byLibrary{
        {{},
         {.narrow = given.rocmNarrow, .streams = given.rocmStreams},
         {given.ascendMatmul, 1, given.ascendAttention, given.ascendStreams, given.ascendLinks}}};
    return byLibrary.at(static_cast<std::size_t>(device.library));
}

Topology achieved(Topology topology, const Device& device, const Constants& constants) {
    for (Level& level : topology.levels) {
        const bool isNode = &level == &topology.levels.front();
        if (isNode) {
            level.rate *= constants.intraNodeEfficiency * vendorSharesOf(device, constants).links;
            level.pairLoss = level.sharedBus ? 0 : constants.pairLoss;
            level.allReduceGain = level.meshPeers > 0 || level.sharedBus ? 1 : constants.allReduceGain;
        } else {
            level.rate *= constants.interNodeEfficiency;
            level.wideLoss = constants.wideGroupLoss;
            level.stepBytes = constants.ringStepKib * 1024;
        }
        level.allToAllShare = isNode ? constants.allToAllEfficiency : constants.networkAllToAllEfficiency;
        level.latency =
            level.latency.value_or((isNode ? constants.intraNodeLatencyUs : constants.interNodeLatencyUs) * 1e-6);
    }
    topology.callLatency = constants.callLatencyUs * 1e-6;
    return topology;
}

const Optimizer* optimizerOf(const Setup& setup, const Pricing& pricing) {
    const auto found = std::ranges::find(pricing.known, setup.optimizer, &Optimizer::name);
    if (found == pricing.known.end()) {
        std::vector<std::string> names;
        std::ranges::transform(pricing.known, std::back_inserter(names),
                               [](const Optimizer* each) { return std::string(each->name()); });
        refuse("training.optimizer", "there is no optimiser '{}'. {}", excerpt(setup.optimizer),
               suggestion(setup.optimizer, names));
    }
    return *found;
}

void setReplicas(Job& job, std::optional<int> zeroGroup) {
    job.denseReplicas.all = job.network.spanOf(job.grids.dense, job.grids.dense.axesOf("dp-cp"));
    job.expertReplicas.all = job.network.spanOf(job.grids.expert, job.grids.expert.axesOf("dp"));
    if (job.habits.zeroStage == 0) {
        return;
    }
    if (job.habits.sync != ParameterSync::AllReduce) {
        refuse("cluster.parameter_sync",
               "{} cannot be combined with ZeRO. Use all-reduce, or set parallel.zero_stage to 0.",
               nameOf(job.habits.sync));
    }
    const int replicas = job.denseReplicas.all.size;
    const int shards = zeroGroup.value_or(replicas);
    if (replicas % shards != 0) {
        refuse("parallel.zero_group", "{} does not divide the {} replicas (dp x cp). Choose a divisor of {}.", shards,
               replicas, replicas);
    }
    job.denseReplicas.shards = shards;
    job.expertReplicas.shards =
        shards == replicas ? job.expertReplicas.all.size : std::gcd(shards, job.expertReplicas.all.size);
}

} // namespace

Job::Job(const Setup& setup, const Pricing& pricing, double dynamicRatio)
    : constants(pricing.constants), habits(setup.habits), optimizer(optimizerOf(setup, pricing)), device(setup.device),
      sizes(setup.sizes), grids(rankGridsOf(sizes, setup.rankOrder)),
      network(
          matchedTo(achieved(topologyOf(device, setup.network, grids), device, constants), setup.benchmarks, device)),
      calibration(setup.estimator.calibration), recomputeCost(*setup.estimator.recomputeCost),
      scoring(*setup.estimator.metric == CostMetric::Flop),
      tensorGroup(network.spanOf(grids.dense, grids.dense.axesOf("tp"))),
      contextGroup(network.spanOf(grids.dense, grids.dense.axesOf("cp"))),
      expertGroup(network.spanOf(grids.expert, grids.expert.axesOf("ep"))),
      expertTensorGroup(network.spanOf(grids.expert, grids.expert.axesOf("tp"))),
      tokenGroup(network.spanOf(grids.expert, grids.expert.axesOf("tp-ep"))), pipelineAxis(grids.dense.axesOf("pp")) {
    setReplicas(*this, setup.zeroGroup);
    const TrafficRatio ratio = *setup.estimator.ratio;
    m_byteWeight = ratio == TrafficRatio::Static ? staticTrafficRatio : dynamicRatio;
    m_countsTraffic = ratio != TrafficRatio::ComputeOnly;
    computeFactor = *calibration.compute * (ratio == TrafficRatio::CommunicationOnly ? traceOfCompute : 1);
    longestShare = setup.packing.tokens.empty() ? 1 : std::ranges::max(setup.packing.tokens);
    if (scoring) {
        return;
    }
    requireRates(device);
    const std::optional<double> narrowRate = habits.fp4 ? device.fp4Rate : device.fp8Rate;
    if (habits.fp8 && !narrowRate) {
        refuse("training.precision", "is {}, which {} lacks. Use bf16, or choose another device.",
               habits.fp4 ? "fp4" : "fp8", device.name);
    }
    if (habits.needsBlockScales && !device.fp4Rate) {
        refuse("training.fp8_recipe", "is mxfp8, which {} lacks. Use blockwise, or choose a Blackwell device.",
               device.name);
    }
    computeFactor *= 1 + constants.scaleLoss * std::log2(setup.layout.devices());
    computeFactor *= 1 + (habits.waitsForTransfers ? constants.lockstepLoss : 0);
    // A benchmark's burst outruns the power limit; the more TFLOP/s a watt it claims, the further the clock sinks.
    const double tflopsPerWatt =
        device.powerWatts ? device.matrixRate * device.bestMatmulShare / 1e12 / *device.powerWatts : 1;
    const double sustained =
        device.bestMatmulShare *
        std::min(1.0, constants.matmulEfficiency * std::pow(tflopsPerWatt, -constants.powerExponent));
    const VendorShares vendor = vendorSharesOf(device, constants);
    // 32-bit products run as TF32, at half the rate.
    matrixRate = device.matrixRate * sustained * vendor.matmul * 2 / bytesOf(habits.type);
    fp8Rate = narrowRate.value_or(0) * sustained * vendor.matmul * vendor.narrow *
              (habits.fp4 ? constants.fp4Efficiency : constants.fp8Efficiency) *
              (habits.rowwise ? constants.rowwiseEfficiency : 1);
    memoryRate = device.memoryRate * constants.memoryEfficiency * vendor.streams;
    attentionShare = vendor.attention;
    if (const auto* architecture = std::get_if<Architecture>(&setup.work)) {
        const Model& model = architecture->shape.model;
        m_unevenExperts = habits.unevenExperts && sizes.ep > 1 ? *model.experts : 0;
        expertLoad = busiestLoad(sizes.ep);
        openExperts = std::min(1.0, static_cast<double>(*model.expertGroupsPerToken) / *model.expertGroups);
    }
}

double Job::busiestLoad(int places) const {
    // The largest of n normal loads lies about sqrt(2 ln n) deviations above their mean.
    const double deviations =
        m_unevenExperts == 0 ? 0 : std::sqrt(2 * std::log(places) / std::max(1, m_unevenExperts / places));
    const double load = 1 + constants.expertImbalance * deviations;
    return std::min(load, habits.mostExpertLoad.value_or(load));
}

double Job::trafficCost(Traffic kind, double seconds, double bytes) const {
    const std::array factors{&calibration.dpTraffic, &calibration.tpTraffic, &calibration.epTraffic,
                             &calibration.cpTraffic, &calibration.ppTraffic};
    const double cost = scoring ? bytes * m_byteWeight / flopsPerScore : seconds;
    return m_countsTraffic ? cost * **factors[static_cast<std::size_t>(kind)] : 0;
}

double Job::collectiveCost(Traffic kind, Collective collective, double bytes, const GroupSpan& group) const {
    if (group.size == 1 || bytes == 0) {
        return 0;
    }

    return trafficCost(kind, scoring ? 0 : network.time(collective, bytes, group),
                       bytesSent(collective, bytes, group.size));
}

} // namespace bubblescope
