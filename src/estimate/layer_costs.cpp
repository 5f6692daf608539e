#include "estimate/layer_costs.h"

#include "estimate/activation_memory.h"
#include "estimate/replica_costs.h"

#include <cmath>

namespace bubblescope {
namespace {

/// The sums over one pass through a layer.
struct PassSum {
    double compute = 0;
    double launches = 0;
    TrafficTimes traffic;

    void add(const PricedCollective& collective, double itsLaunches) {
        traffic[collective.traffic] += collective.exposed;
        launches += itsLaunches;
    }
};

class LayerAssembly {
public:
    LayerAssembly(const PricedGraph& priced, OperatorRange range, double passedOn, const Job& job)
        : m_priced(priced), m_range(range), m_passedOn(passedOn), m_job(job), m_habits(job.habits) {}

    LayerKind assemble(std::string name) && {
        m_kind.name = std::move(name);
        sumOperators();
        widenResidual();
        countWeights();
        m_kind.detail.outputBytes = m_passedOn * (m_habits.fp32Residual ? 2 : 1);
        for (const RecomputeMode mode : recomputeModes) {
            const bool isComm = mode == RecomputeMode::Comm || mode == RecomputeMode::Both;
            if (mode != RecomputeMode::None && (!m_habits.training || (m_priced.body && !m_priced.hasBackward))) {
                m_kind.modes[mode] = m_kind.modes[RecomputeMode::None];
                m_kind.detail.traffic[mode] = m_kind.detail.traffic[RecomputeMode::None];
                m_kind.detail.executedFlops[mode] = m_kind.detail.executedFlops[RecomputeMode::None];
            } else if (mode == RecomputeMode::None || (m_priced.body && (!isComm || m_habits.hasCommMode))) {
                m_kind.modes[mode] = passIn(mode);
            }
        }
        return std::move(m_kind);
    }

private:
    [[nodiscard]] const Operator& operatorAt(int index) const { return m_priced.graph.operators()[index]; }
    [[nodiscard]] double ranksOfLayer() const { return static_cast<double>(m_job.sizes.tp) * m_job.sizes.cp; }

    [[nodiscard]] double launchesOf(const PricedCollective& collective) const {
        const bool captured = m_habits.cudaGraphs == CudaGraphs::Layers && m_priced.body &&
                              (collective.traffic != Traffic::Expert || m_habits.paddedExperts);
        return (collective.collective == Collective::AllReduce ? 1 : m_job.constants.collectiveLaunches) *
               (captured ? m_job.constants.graphLaunchShare : 1);
    }

    void countFlops(int index) {
        const Operator& op = operatorAt(index);
        // Each product has two gradients of its own size. Flash attention also makes its scores again.
        const bool hasGradients = m_habits.training && m_priced.graph.tensor(op.output).needsGradient();
        const double passes = !hasGradients ? 1 : op.savesInputs ? 3 : 2;
        m_kind.detail.modelFlops += passes * m_priced.graph.flopsOf(op) * m_job.sizes.cp;
        m_executedFlops +=
            (passes + (hasGradients && op.kind == OpKind::Attention ? 0.5 : 0)) * m_priced.costs[index].flops;
        m_lastProduct = index;
    }

    void sumOperators() {
        for (int index = m_range.begin; index < m_range.end; ++index) {
            const Operator& op = operatorAt(index);
            const OperatorCost& cost = m_priced.costs[index];
            m_forward.compute += cost.forward;
            m_forward.launches += cost.launches;
            m_backward.compute += cost.backwardInput;
            m_backward.launches +=
                m_priced.hasBackward ? cost.launches * (isMatrixProduct(op.kind) && op.savesInputs ? 2 : 1) : 0;
            m_weightCompute += cost.backwardWeight;
            if (op.seesAllKeys || (!m_habits.flashAttention && (op.modules & bitOf(Module::CoreAttention)) != 0)) {
                m_attention += (cost.forward + cost.backwardInput) * cost.keyShare;
            }
            if (cost.flops > 0) {
                countFlops(index);
            }
        }
        for (const PricedCollective& collective : m_priced.collectivesIn(m_range)) {
            if (collective.cause != CollectiveCause::Regather) {
                (collective.backward ? m_backward : m_forward).add(collective, launchesOf(collective));
            }
        }
    }

    /// Two sums read and write the residual stream, and two norms read it.
    void widenResidual() {
        const double time = m_habits.fp32Residual && m_priced.body && !m_job.scoring
                                ? 6 * m_passedOn / m_job.memoryRate * m_job.computeFactor
                                : 0;
        m_forward.compute += time;
        m_backward.compute += m_habits.training ? time : 0;
    }

    [[nodiscard]] WeightCounts countsOf(int index, int tensor) const {
        const Tensor& weight = m_priced.graph.tensor(tensor);
        const double elements = m_priced.localElements(tensor);
        const auto amount = [&](double value) {
            return weight.role == TensorRole::ExpertWeight ? ByReplicas{0, value} : ByReplicas{value, 0};
        };
        WeightCounts counts{amount(weight.frozen ? 0 : elements),
                            std::ranges::binary_search(m_priced.placed.summedWeights, tensor) ? elements : 0,
                            m_habits.fp8Weights && m_priced.costs[index].fp8 ? elements : 0,
                            amount(weight.frozen ? elements : 0)};
        const Operator& op = operatorAt(index);
        if (m_priced.body && !weight.frozen && isMatrixProduct(op.kind) && tensor == m_priced.graph.inputsOf(op)[1]) {
            counts.matrices = amount(elements);
            counts.orthogonalising =
                amount(m_job.optimizer->matrixTime(weight.shape, m_priced.placed.operands[op.firstOperand + 1], m_job));
        }
        return counts;
    }

    void countWeights() {
        LayerDetail& detail = m_kind.detail;
        double fp8Elements = 0;
        detail.gradients.reserve(m_range.end - m_range.begin);
        for (int index = m_range.end - 1; index >= m_range.begin; --index) {
            for (const int input : m_priced.graph.inputsOf(operatorAt(index))) {
                const Tensor& weight = m_priced.graph.tensor(input);
                if (!weight.isWeight() || weight.role == TensorRole::SharedWeight) {
                    continue;
                }
                const WeightCounts counts = countsOf(index, input);
                if (!weight.frozen) {
                    detail.gradients.push_back(counts);
                }
                detail.weights.add(counts);
                fp8Elements += m_priced.costs[index].fp8 ? counts.held().total() : 0;
            }
        }
        m_kind.parameters = std::llround(detail.weights.held().total());
        m_kind.optimizerTime = optimizerTimeOf(detail.weights, m_job);
        m_kind.staticMemory = staticMemoryOf(detail.weights, m_job);
        const double narrowCopies = (m_habits.keepsTransposes ? 2 : 1) * m_habits.narrowBytes;
        if (m_habits.training && !m_habits.pytorchSharding && !m_habits.gathersForBackward && !m_habits.fp8Weights) {
            // Each FP8 weight is cached for the step, as it is and transposed.
            m_kind.staticMemory.weights += narrowCopies * fp8Elements / bytesPerGiB;
        } else if (m_habits.fp8Weights && !m_habits.pytorchSharding && !m_habits.gathersForBackward) {
            m_kind.staticMemory.weights += (narrowCopies - 2) * fp8Elements / bytesPerGiB;
        }
        m_gather = m_habits.gathersForForward ? gatherTimeOf(detail.weights, m_job) : 0;
        m_scatter = m_habits.scattersEachBackward ? scatterTimeOf(detail.weights, m_job) : 0;
    }

    [[nodiscard]] bool keepsResultOf(const PricedCollective& collective) const {
        return !m_habits.repeatsTensorTraffic && collective.traffic == Traffic::Tensor && !collective.backward;
    }

    /// What the mode repeats, and the collectives that go with it.
    PassSum repeatedIn(RecomputeMode mode, double& flops) const {
        const bool stopsEarly = m_habits.stopsRecomputeEarly && mode == RecomputeMode::Full && m_lastProduct >= 0;
        const int end = stopsEarly ? m_lastProduct : m_range.end;
        const auto repeats = [&](int index) { return index < end && m_priced.repeatOf(index, mode) != Repeat::No; };
        PassSum sum;
        const bool countsCompute =
            m_job.recomputeCost == RecomputeCost::Both || m_job.recomputeCost == RecomputeCost::ComputeOnly;
        for (int index = m_range.begin; index < end && countsCompute && mode != RecomputeMode::None; ++index) {
            if (repeats(index)) {
                sum.compute += m_priced.costs[index].forward;
                sum.launches += m_priced.costs[index].launches;
                flops += m_priced.costs[index].flops;
            }
        }
        const bool countsTraffic =
            m_job.recomputeCost == RecomputeCost::Both || m_job.recomputeCost == RecomputeCost::CommunicationOnly;
        for (const PricedCollective& collective : m_priced.collectivesIn(m_range)) {
            const bool kept = mode == RecomputeMode::Full
                                  ? keepsResultOf(collective)
                                  : m_habits.perOperator && collective.collective == Collective::ReduceScatter;
            const bool needed = collective.cause == CollectiveCause::Regather
                                    ? m_habits.regathers || (countsTraffic && regathersIn(mode, m_habits))
                                    : countsTraffic && !collective.backward && !kept && repeats(collective.op);
            if (needed) {
                sum.add(collective, launchesOf(collective));
            }
        }
        if (mode == RecomputeMode::Full && m_habits.slicedCheckpoints && countsTraffic) {
            sum.traffic[Traffic::Tensor] +=
                m_job.collectiveCost(Traffic::Tensor, Collective::AllGather, m_passedOn, m_job.tensorGroup);
        }
        return sum;
    }

    /// The factor by which compute stretches when the host cannot launch work as fast as the device finishes it.
    [[nodiscard]] double hostStretch(double compute, double traffic, double launches) const {
        if (m_job.scoring || compute == 0) {
            return 1;
        }
        const double host = launches * launchTimeOf(m_job);
        // An 8-norm: the larger of the two, rounded off where launches and kernels take turns at waiting.
        const double device = compute + traffic;
        const auto fourth = [](double value) { return value * value * value * value; };
        return 1 + (std::sqrt(std::sqrt(std::hypot(1.0, fourth(host / device)))) - 1) * device / compute;
    }

    /// Hides what overlap can of the layer-wide traffic, and returns the block.
    BlockCost blockOf(double compute, double recompute, double cover, double replicaTraffic,
                      TrafficTimes& traffic) const {
        double& experts = traffic[Traffic::Expert];
        if (m_habits.overlapsExperts) {
            experts -= m_job.constants.expertHidden * std::min(experts, cover);
        }
        traffic[Traffic::Data] =
            m_habits.overlapsData ? m_job.exposedBeside(replicaTraffic, (cover + traffic.total()) * m_job.prefetchCover)
                                  : replicaTraffic;
        return {compute, recompute, traffic.total(),
                m_habits.fusesExperts ? experts * (1 - m_job.constants.interference) : 0};
    }

    [[nodiscard]] ActivationBytes bytesIn(RecomputeMode mode) const {
        ActivationBytes bytes = activationBytesOf(m_priced, m_range, mode, m_passedOn, m_job);
        if (m_habits.fp32Residual && m_priced.body &&
            m_habits.training) { // What the norms save, or else the layer's input.
            bytes.kept += m_passedOn * (mode == RecomputeMode::Full ? 1 : 2);
        }
        if (mode == RecomputeMode::Full && m_habits.slicedCheckpoints) {
            const double elsewhere = bytes.kept * (1 - 1.0 / m_job.sizes.tp);
            bytes.kept -= elsewhere;
            bytes.backwardWorkspace += elsewhere;
        }
        for (const PricedCollective& collective : m_priced.collectivesIn(m_range)) {
            if (mode == RecomputeMode::Full && keepsResultOf(collective)) {
                bytes.kept +=
                    collective.bytes / (collective.collective == Collective::ReduceScatter ? m_job.sizes.tp : 1);
            }
        }
        return bytes;
    }

    PassCosts passIn(RecomputeMode mode) {
        PassCosts pass;
        double flops = m_executedFlops;
        const ActivationBytes bytes = bytesIn(mode);
        const double offloaded = m_priced.body ? std::min(bytes.offloadable, bytes.kept) *
                                                     *m_job.calibration.activationMemory * *m_habits.offload.activations
                                               : 0;
        // The copy runs beside the layer's pass, and whatever is left of it holds the next one up.
        const auto exposedCopy = [&](double cover) {
            return m_job.scoring ? 0 : std::max(0.0, offloaded / m_job.device.hostRate - cover);
        };
        TrafficTimes traffic = m_forward.traffic;
        const double forward = m_forward.compute * hostStretch(m_forward.compute, traffic.total(), m_forward.launches);
        traffic[Traffic::Host] = exposedCopy(forward + traffic.total());
        pass.forward = blockOf(forward, 0, forward, m_gather, traffic);
        m_kind.detail.forwardTraffic = traffic;
        if (m_habits.training && m_priced.hasBackward) {
            const PassSum repeated = repeatedIn(mode, flops);
            TrafficTimes backward = m_backward.traffic;
            backward.add(repeated.traffic);
            const double compute = m_backward.compute + m_weightCompute + repeated.compute;
            const double stretch = hostStretch(compute, backward.total(), m_backward.launches + repeated.launches);
            backward[Traffic::Host] = exposedCopy(compute * stretch + backward.total());
            pass.backwardInput = blockOf(m_backward.compute * stretch, repeated.compute * stretch, compute * stretch,
                                         (m_habits.gathersForBackward ? m_gather : 0) + m_scatter, backward);
            pass.backwardWeight.compute = m_weightCompute * stretch;
            if (mode == RecomputeMode::None) {
                m_kind.detail.launchShare =
                    1 - (m_forward.compute + compute) / std::max(1e-30, forward + compute * stretch);
            }
            if (mode == RecomputeMode::Full && m_habits.repeatsForEachWeight) {
                pass.recomputeInWeightPass = static_cast<double>(m_kind.detail.gradients.size()) *
                                             (repeated.compute * stretch + repeated.traffic.total());
            }
            traffic.add(backward);
        }
        m_kind.detail.traffic[mode] = traffic;
        m_kind.detail.executedFlops[mode] = flops * ranksOfLayer();
        pass.attentionShare = m_attention > 0 ? m_attention / pass.totalTime() : 0;

        const double toGib = m_job.activationShare() / bytesPerGiB;
        pass.hostMemory = offloaded * m_job.longestShare / bytesPerGiB;
        pass.activationMemory = std::max(0.0, bytes.kept * toGib - pass.hostMemory);
        pass.weightGradientMemory = bytes.forWeights * toGib;
        // What is offloaded stays for the running layer, and for the one whose copy is under way.
        pass.forwardWorkspace = bytes.forwardWorkspace * toGib + 2 * pass.hostMemory;
        pass.backwardWorkspace = bytes.backwardWorkspace * toGib + 2 * pass.hostMemory;
        return pass;
    }

    const PricedGraph& m_priced;
    OperatorRange m_range;
    double m_passedOn;
    const Job& m_job;
    const Habits& m_habits;
    LayerKind m_kind;
    PassSum m_forward;
    PassSum m_backward;
    double m_weightCompute = 0;
    double m_attention = 0;
    double m_executedFlops = 0;
    double m_gather = 0;
    double m_scatter = 0;
    int m_lastProduct = -1;
};

} // namespace

LayerKind layerKindOf(std::string name, const PricedGraph& priced, OperatorRange range, double passedOn,
                      const Job& job) {
    return LayerAssembly(priced, range, passedOn, job).assemble(std::move(name));
}

void appendLayer(LayerKind& sum, const LayerKind& layer, RecomputeMode mode) {
    LayerDetail& detail = sum.detail;
    for (const RecomputeMode own : recomputeModes) {
        if (sum.modes[own]) {
            sum.modes[own]->addLayers(*layer.modes[mode], 1);
            detail.traffic[own].add(layer.detail.traffic[mode]);
            detail.executedFlops[own] += layer.detail.executedFlops[mode];
        }
    }
    sum.staticMemory += layer.staticMemory;
    sum.parameters += layer.parameters;
    sum.optimizerTime += layer.optimizerTime;
    detail.modelFlops += layer.detail.modelFlops;
    detail.forwardTraffic.add(layer.detail.forwardTraffic);
    for (const LayerSource& source : layer.detail.sources) {
        detail.sources.push_back({source.graph, source.range, source.mode.value_or(mode), source.holdsWeights});
    }
    detail.weights.add(layer.detail.weights);
    detail.gradients.insert(detail.gradients.begin(), layer.detail.gradients.begin(), layer.detail.gradients.end());
}

LayerKind withoutWork(LayerKind layer) {
    for (const RecomputeMode mode : recomputeModes) {
        layer.modes[mode] = layer.modes[mode] ? std::optional(PassCosts()) : std::nullopt;
    }
    layer.detail = {.outputBytes = layer.detail.outputBytes,
                    .weights = layer.detail.weights,
                    .gradients = std::move(layer.detail.gradients)};
    return layer;
}

LayerKind withSharedWeights(LayerKind layer) {
    layer.staticMemory = {};
    layer.parameters = 0;
    layer.optimizerTime = 0;
    layer.detail.weights = {};
    layer.detail.gradients.clear();
    for (LayerSource& source : layer.detail.sources) {
        source.holdsWeights = false;
    }
    return layer;
}

} // namespace bubblescope
