#include "estimate/job.h"

#include "frameworks/registry.h"

#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

/// Bubbles are shares of compute, so counting traffic only must leave a trace of it.
constexpr double traceOfCompute = 1e-6;

Network networkOf(const Device& device, const Constants& constants) {
    return {{device.intraNodeRate * constants.intraNodeEfficiency,
             device.intraNodeLatency.value_or(constants.intraNodeLatencyUs * 1e-6)},
            {device.interNodeRate * constants.interNodeEfficiency,
             device.interNodeLatency.value_or(constants.interNodeLatencyUs * 1e-6)},
            constants.callLatencyUs * 1e-6,
            device.switched ? 0 : device.devicesPerNode - 1};
}

void setReplicas(Job& job, std::optional<int> zeroGroup) {
    const int perNode = job.device.devicesPerNode;
    job.denseReplicas.all = job.grids.dense.span(job.grids.dense.axesOf("dp-cp"), perNode);
    job.expertReplicas.all = job.grids.expert.span(job.grids.expert.axesOf("dp"), perNode);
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

ParallelSizes sizesOf(const Scenario& scenario, const Layout& layout) {
    const bool experts = costSourceOf(scenario) != CostSource::Graph && scenario.model && *scenario.model->experts > 0;
    return {layout.dp, layout.tp, layout.cp, layout.pp(), layout.ep, experts ? layout.expertTp : layout.tp};
}

Job::Job(const Scenario& scenario, const Layout& layout, const Constants& fitted, bool classicModel,
         double dynamicRatio)
    : constants(fitted), habits(scenario, layout, frameworkOf(scenario), classicModel),
      device(deviceOf(scenario.cluster)), sizes(sizesOf(scenario, layout)),
      grids(rankGridsOf(sizes, *scenario.parallel.rankOrder)), network(networkOf(device, fitted)),
      calibration(scenario.estimator.calibration), recomputeCost(*scenario.estimator.recomputeCost),
      scoring(*scenario.estimator.metric == CostMetric::Flop),
      tensorGroup(grids.dense.span(grids.dense.axesOf("tp"), device.devicesPerNode)),
      contextGroup(grids.dense.span(grids.dense.axesOf("cp"), device.devicesPerNode)),
      expertGroup(grids.expert.span(grids.expert.axesOf("ep"), device.devicesPerNode)),
      expertTensorGroup(grids.expert.span(grids.expert.axesOf("tp"), device.devicesPerNode)),
      pipelineAxis(grids.dense.axesOf("pp")) {
    setReplicas(*this, scenario.parallel.zeroGroup);
    const TrafficRatio ratio = *scenario.estimator.ratio;
    m_byteWeight = ratio == TrafficRatio::Static ? staticTrafficRatio : dynamicRatio;
    m_countsTraffic = ratio != TrafficRatio::ComputeOnly;
    computeFactor = *calibration.compute * (ratio == TrafficRatio::CommunicationOnly ? traceOfCompute : 1);
    if (scoring) {
        return;
    }
    requireRates(device, scenario.cluster);
    if (habits.fp8 && !device.fp8Rate) {
        refuse("training.precision", "is fp8, which {} lacks. Use bf16, or choose another device.", device.name);
    }
    computeFactor *= 1 + constants.scaleLoss * std::log2(layout.devices());
    // A benchmark's burst outruns the power limit; the more TFLOP/s a watt it claims, the further the clock sinks.
    const double tflopsPerWatt =
        device.powerWatts ? device.matrixRate * device.bestMatmulShare / 1e12 / *device.powerWatts : 1;
    const double sustained =
        device.bestMatmulShare *
        std::min(1.0, constants.matmulEfficiency * std::pow(tflopsPerWatt, -constants.powerExponent));
    // 32-bit products run as TF32, at half the rate.
    matrixRate = device.matrixRate * sustained * 2 / bytesOf(habits.type);
    fp8Rate = device.fp8Rate.value_or(0) * sustained * constants.fp8Efficiency;
    memoryRate = device.memoryRate * constants.memoryEfficiency;
    if (habits.unevenExperts && sizes.ep > 1 && scenario.model) {
        m_unevenExperts = *scenario.model->experts;
        expertLoad = busiestLoad(sizes.ep);
    }
}

double Job::busiestLoad(int places) const {
    if (m_unevenExperts == 0) {
        return 1;
    }
    // The largest of n normal loads lies about sqrt(2 ln n) deviations above their mean.
    return 1 + constants.expertImbalance * std::sqrt(2 * std::log(places) / std::max(1, m_unevenExperts / places));
}

double Job::trafficCost(Traffic kind, double seconds, double bytes) const {
    const std::array factors{&calibration.dpTraffic, &calibration.tpTraffic, &calibration.epTraffic,
                             &calibration.cpTraffic, &calibration.ppTraffic};
    const double cost = scoring ? bytes * m_byteWeight / flopsPerScore : seconds;
    return m_countsTraffic ? cost * **factors[static_cast<std::size_t>(kind)] : 0;
}

double Job::collectiveCost(Traffic kind, Collective collective, double bytes, GroupSpan group) const {
    if (group.size == 1 || bytes == 0) {
        return 0;
    }
    const double slowed = collective == Collective::AllToAll ? bytes / constants.allToAllEfficiency : bytes;
    return trafficCost(kind, scoring ? 0 : network.time(collective, slowed, group),
                       bytesSent(collective, bytes, group.size));
}

} // namespace bubblescope
