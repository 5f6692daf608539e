#include "evaluate/explanation.h"

#include "base/text.h"
#include "cluster/hccl/gradient_fusion.h"
#include "estimate/gradient_buckets.h"
#include "estimate/replica_costs.h"
#include "scenario/layering.h"
#include "setup/pricing_gaps.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace bubblescope {
namespace {

bool isEstimated(const Evaluation& evaluation) {
    return evaluation.profile && evaluation.profile->estimate && !evaluation.deadlock;
}

/// With bidirectional placement, each of a stage's two cells takes half of them.
double microbatchesOfCell(const Layout& layout) {
    return static_cast<double>(layout.shape.microbatches) * layout.placement().stages() / layout.placement().cells();
}

RankSplit rankSplitOf(const Evaluation& evaluation, const StageLayers& layers, int rank) {
    const Placement& placement = evaluation.layout.placement();
    const RankAnalysis& analysis = evaluation.analysis.ranks[rank];
    const RankLanes& lanes = evaluation.timeline.ranks[rank];
    const double microbatches = microbatchesOfCell(evaluation.layout);
    RankSplit split{
        .recompute = analysis.recompute, .optimizer = lanes.timeIn(LaneRole::Work), .bubble = analysis.idle.total()};
    for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
        const int cell = placement.cellAt(chunk, rank);
        split.forward += microbatches * evaluation.costs.cells[cell].forward.compute;
        layers.forEach(placement.stageOfCell(cell), [&](const LayerKind& kind, RecomputeMode mode) {
            split.traffic.add(kind.detail.traffic[mode], microbatches);
        });
    }
    split.backward = evaluation.layout.shape.forwardOnly ? 0 : analysis.compute - split.forward - split.optimizer;
    split.traffic[Traffic::Data] += lanes.timeIn(LaneRole::Hold);
    // Transfers that hold the rank add to its layers' traffic; fused blocks take expert traffic away.
    const double rest = analysis.communication - split.traffic.total();
    if (std::abs(rest) > 1e-9 * analysis.communication) {
        split.traffic[rest > 0 ? Traffic::Pipeline : Traffic::Expert] += rest;
    }
    return split;
}

Throughput throughputOf(const Evaluation& evaluation, const StageLayers& layers) {
    const Estimate& estimate = *evaluation.profile->estimate;
    const Layout& layout = evaluation.layout;
    double modelFlops = 0;
    double executedFlops = 0;
    for (int stage = 0; stage < layout.placement().stages(); ++stage) {
        layers.forEach(stage, [&](const LayerKind& kind, RecomputeMode mode) {
            modelFlops += kind.detail.modelFlops;
            executedFlops += kind.detail.executedFlops[mode];
        });
    }
    const double microbatchesPerSecond =
        static_cast<double>(layout.shape.microbatches) * layout.dp / evaluation.analysis.stepTime;
    const double items = microbatchesPerSecond * estimate.itemsPerMicrobatch;
    const double shareOfPeak = microbatchesPerSecond / layout.devices() / estimate.job.device.matrixRate;
    constexpr double secondsPerDay = 86'400;
    const auto budget = evaluation.scenario.training.tokenBudget;
    return {costSourceOf(evaluation.scenario) == CostSource::Graph ? "sample" : "token",
            items,
            items / layout.devices(),
            modelFlops * shareOfPeak,
            executedFlops * shareOfPeak,
            budget ? std::optional(*budget / items / secondsPerDay) : std::nullopt};
}

/// What the job has that none of the fitted runs had.
std::vector<std::string> unmeasuredPartsOf(const Evaluation& evaluation) {
    const auto* architecture = std::get_if<Architecture>(&evaluation.work);
    std::vector<std::string> parts =
        architecture != nullptr ? architecture->unmeasuredParts() : std::vector<std::string>();
    const Habits& habits = evaluation.habits;
    for (const auto& [has, name] : {std::pair(habits.lora || !habits.frozen.empty(), "frozen weights"),
                                    {evaluation.optimizer != "adam", "this optimiser"},
                                    {*habits.offload.optimizer > 0, "an offloaded optimiser"},
                                    {costSourceOf(evaluation.scenario) == CostSource::Graph, "a graph of its own"},
                                    {evaluation.layout.shape.forwardOnly, "inference"},
                                    {*evaluation.scenario.training.precision == Precision::Fp32, "fp32"},
                                    {!evaluation.packing.documents.empty(), "documents of given lengths"}}) {
        if (has) {
            parts.emplace_back(name);
        }
    }
    return parts;
}

/// Empty for a kind of run that the fit has seen.
std::string groundsForDoubt(const Evaluation& evaluation, const Explanation& explanation,
                            const std::vector<std::string>& parts) {
    if (evaluation.scenario.estimator.calibration != Calibration()) {
        return "Calibrated to your own measurements.";
    }
    if (!parts.empty()) {
        return fmt::format("No measured run had {}, so the range is partly a guess.", fmt::join(parts, " or "));
    }
    if (explanation.measuredRuns == 0) {
        return fmt::format("No measured run stands behind {}, so the range is wide.", explanation.device);
    }
    if (evaluation.framework != nullptr && !shippedFit().sourcesByFramework.contains(frameworkKeyOf(evaluation))) {
        return fmt::format("No run under {} was measured, so the range is wide.", evaluation.framework->title);
    }
    return {};
}

void judgeTrust(Explanation& explanation, const Evaluation& evaluation) {
    const EstimatorOptions& options = evaluation.scenario.estimator;
    if (const std::string names = namesLeftOut(evaluation.scenario); !names.empty()) {
        explanation.trust = fmt::format("The figures leave out {}, so their error is unknown.", names);
    } else if (*options.metric == CostMetric::Flop) {
        explanation.trust = "Times are a relative score in TFLOP, good only for comparing layouts.";
    } else if (leavesCostsOut(evaluation.scenario)) {
        explanation.trust = "The estimator's options leave some costs out, so this is no real step time.";
    } else {
        const std::vector<std::string> parts = unmeasuredPartsOf(evaluation);
        explanation.interval = intervalOf(evaluation, !parts.empty());
        const auto [low, high] = explanation.interval->stepTime;
        const std::string doubt = groundsForDoubt(evaluation, explanation, parts);
        explanation.typicalError = doubt.empty() ? std::optional(shippedFit().typicalError) : std::nullopt;
        explanation.trust =
            fmt::format("Four of five real runs of this kind take {} to {}. {}", formatTime(low, Units::Physical),
                        formatTime(high, Units::Physical),
                        doubt.empty() ? fmt::format("That rests on published runs, {} of them on this device.",
                                                    explanation.measuredRuns)
                                      : doubt);
    }
}

/// When each chunk's last gradient-making block runs.
std::vector<Interval> lastBackwards(const Timeline& timeline, int rank) {
    std::vector<Interval> last(timeline.shape.placement.chunks());
    const RankLanes& lanes = timeline.ranks[rank];
    for (const Block& block : lanes.blocks) {
        if (block.action.fused) {
            last[timeline.chunkOf(rank, lanes.fusedBackwards[block.partner])] = block;
        } else if (block.action.kind != ActionKind::Forward) {
            last[timeline.chunkOf(rank, block.action)] = block;
        }
    }
    return last;
}

} // namespace

bool leavesCostsOut(const Scenario& scenario) {
    const EstimatorOptions& options = scenario.estimator;
    return *options.ratio == TrafficRatio::ComputeOnly || *options.ratio == TrafficRatio::CommunicationOnly ||
           *options.recomputeCost != RecomputeCost::Both || (*options.p2p == TransferCost::None && !scenario.p2p.time);
}

std::optional<Explanation> explain(const Evaluation& evaluation) {
    if (!isEstimated(evaluation)) {
        return std::nullopt;
    }
    const Job& job = evaluation.profile->estimate->job;
    const StageLayers layers(*evaluation.profile, evaluation.plan);
    Explanation explanation{job.device.name, measuredRunsBehind(job.device)};
    judgeTrust(explanation, evaluation);
    if (!job.scoring && *evaluation.scenario.estimator.ratio != TrafficRatio::CommunicationOnly) {
        explanation.throughput = throughputOf(evaluation, layers);
    }
    for (int rank = 0; rank < evaluation.layout.pp(); ++rank) {
        explanation.ranks.push_back(rankSplitOf(evaluation, layers, rank));
    }
    return explanation;
}

std::optional<FusionAdvice> suggestFusion(const Evaluation& evaluation) {
    if (!isEstimated(evaluation)) {
        return std::nullopt;
    }
    const Job& job = evaluation.profile->estimate->job;
    const auto& lanes = evaluation.timeline.ranks;
    const auto rank = static_cast<int>(std::ranges::max_element(lanes, {}, &RankLanes::heldUntil) - lanes.begin());
    const auto gradients = readyGradientsOf({*evaluation.profile, evaluation.plan}, evaluation.layout.placement(), rank,
                                            Granularity::Weights);
    const std::vector<Interval> backwards = lastBackwards(evaluation.timeline, rank);
    std::vector<double> readyAt;
    std::vector<WeightCounts> before(1);
    for (const ReadyGradients& gradient : gradients) {
        const Interval& block = backwards[gradient.chunk];
        readyAt.push_back(
            std::max(readyAt.empty() ? 0 : readyAt.back(), block.start + gradient.readyShare * block.length()));
        before.push_back(before.back());
        before.back().add(gradient.weights);
    }
    if (!job.habits.training || job.habits.scattersEachBackward || job.denseReplicas.all.size == 1 ||
        reductionTimeOf(before.back(), job) == 0) {
        return std::nullopt;
    }
    FusionAdvice advice{bestFusion(readyAt, [&](int first, int last) {
                            WeightCounts bucket = before[last + 1];
                            bucket.add(before[first], -1);
                            return reductionTimeOf(bucket, job);
                        }).ends};
    advice.exported = fusionExport(advice.indices);
    advice.stepTime =
        evaluate(withFusion(evaluation.scenario, advice), {.detail = TimelineDetail::Blocks, .previous = &evaluation})
            .analysis.stepTime;
    return advice;
}

Scenario withFusion(const Scenario& scenario, const FusionAdvice& advice) {
    Json patch;
    patch["cluster"]["gradient_fusion"] = {{"indices", advice.indices}, {"sizes", nullptr}};
    patch["training"]["overlap"]["dp"] = true;
    return layered(scenario, patch);
}

ClusterMap clusterMapOf(const Evaluation& evaluation) {
    const Scenario& scenario = evaluation.scenario;
    return {scenario.cluster, sizesOf(scenario, evaluation.layout), *scenario.parallel.rankOrder};
}

} // namespace bubblescope
