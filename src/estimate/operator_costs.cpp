#include "estimate/priced_graph.h"

#include <cmath>

namespace bubblescope {
namespace {

class OperatorPricer {
public:
    OperatorPricer(const PricedGraph& priced, int index, const Job& job)
        : m_priced(priced), m_op(priced.graph.operators()[index]), m_result(priced.placed.results[index]), m_job(job),
          m_constants(job.constants) {}

    OperatorCost price() {
        measure();
        if (m_op.kind == OpKind::Input || isView(m_op.kind)) {
            return m_cost;
        }
        if (m_job.scoring) {
            score();
        } else {
            time();
            m_cost.launches *= isCaptured() ? m_constants.graphLaunchShare : 1;
        }
        const double factor = m_job.computeFactor * m_cost.load;
        const bool differentiated =
            m_job.habits.training && m_priced.graph.tensor(m_op.output).role != TensorRole::Data;
        const double backwardFactor = differentiated ? factor * *m_job.calibration.backward : 0;
        m_cost.forward *= factor;
        m_cost.backwardInput *= m_inputNeedsGradient ? backwardFactor : 0;
        m_cost.backwardWeight *= m_trainsWeights ? backwardFactor : 0;
        return m_cost;
    }

private:
    [[nodiscard]] const Shape& operand(int at) const { return m_priced.placed.operands[m_op.firstOperand + at]; }
    [[nodiscard]] MatrixShape matrixShape() const { return matrixShapeOf(m_op.kind, operand(0), operand(1), m_result); }
    [[nodiscard]] double weightElements() const { return m_cost.weightBytes / bytesOf(m_job.habits.type); }
    [[nodiscard]] double keys() const { return static_cast<double>(operand(1)[1]) * m_op.keyBlocks; }

    void measure() {
        const std::span<const int> inputs = m_priced.graph.inputsOf(m_op);
        for (int at = 0; at < m_op.operandCount; ++at) {
            const Tensor& input = m_priced.graph.tensor(inputs[at]);
            (input.isWeight() ? m_cost.weightBytes : m_cost.inputBytes) += m_priced.operandBytes(m_op, at);
            m_inputNeedsGradient = m_inputNeedsGradient || input.role == TensorRole::Activation;
            m_trainsWeights = m_trainsWeights || (input.isWeight() && !input.frozen);
        }
        m_cost.outputBytes = elementsOf(m_result) * bytesOf(m_priced.graph.tensor(m_op.output).type);
        if (m_op.kind == OpKind::ExpertLinear || (m_op.modules & bitOf(Module::MoeActivation)) != 0) {
            m_cost.load = m_job.expertLoad;
        }
        if (isMatrixProduct(m_op.kind)) {
            const MatrixShape shape = matrixShape();
            m_cost.flops = shape.flops();
            const bool linear = m_op.kind == OpKind::Linear || m_op.kind == OpKind::ExpertLinear;
            m_cost.fp8 = m_job.habits.fp8 && m_priced.body && linear && !m_op.keepsPrecision;
        } else if (m_op.kind == OpKind::Attention) {
            m_cost.flops =
                2 * keys() * m_op.visibleShare * m_op.widening * (elementsOf(operand(0)) + elementsOf(m_result));
        } else {
            m_cost.flops = m_op.flopsPerResult * elementsOf(m_result);
        }
    }

    void score() {
        // An operator that multiplies no matrices counts one FLOP for each element it makes.
        m_cost.forward = (m_cost.flops > 0 ? m_cost.flops : elementsOf(m_result)) / flopsPerScore;
        m_cost.arithmeticBound = true;
        const bool weighted = isMatrixProduct(m_op.kind) && m_cost.weightBytes > 0;
        m_cost.backwardInput = (weighted ? 1 : 2) * m_cost.forward;
        m_cost.backwardWeight = weighted ? m_cost.forward : 0;
    }

    void time() {
        m_cost.launches = 1;
        if (isMatrixProduct(m_op.kind)) {
            return timeProduct();
        }
        const double traffic = m_cost.inputBytes + m_cost.outputBytes + (m_op.savesMask ? elementsOf(m_result) : 0);
        switch (m_op.kind) {
        case OpKind::Attention:
            return timeAttention();
        case OpKind::Scan:
        case OpKind::Recurrence:
        case OpKind::Indexer:
            return timeScan(traffic);
        case OpKind::Embedding:
            // The backward makes a dense gradient of the whole table.
            m_cost.forward = streamed(2 * m_cost.outputBytes);
            m_cost.backwardWeight = streamed(2 * m_cost.outputBytes + m_cost.weightBytes) + accumulation();
            return;
        case OpKind::CrossEntropy:
            return timeLoss();
        case OpKind::Route:
            timeStreams(traffic, 1.5, 6);
            m_cost.forward += m_job.habits.unevenExperts ? m_constants.routingSyncUs * 1e-6 : 0;
            return;
        case OpKind::Exchange:
            // Around an all-to-all the data is copied into the order of its destinations.
            if (m_op.exchange == Exchange::ContextAllToAll ||
                (m_op.exchange == Exchange::ExpertAllToAll && !sendsByNode(m_job.habits.dispatcher))) {
                timeStreams(traffic, 1);
            }
            return;
        case OpKind::Softmax:
            return timeStreams(traffic * m_constants.scoreTraffic * passesOf(Kernel::Softmax), 1.5,
                               passesOf(Kernel::Softmax));
        case OpKind::Dropout:
            return timeStreams(traffic * m_constants.scoreTraffic, m_op.savesMask ? 1 : 1.5);
        case OpKind::Permute:
            return timePermute();
        case OpKind::RmsNorm:
        case OpKind::Rotary:
        case OpKind::GatedActivation: {
            const double own = m_op.kind == OpKind::RmsNorm
                                   ? 1
                                   : passesOf(m_op.kind == OpKind::Rotary ? Kernel::Rotary : Kernel::Gate);
            const double passes = m_job.habits.fusedElementwise ? own : m_constants.eagerTraffic;
            return timeStreams(traffic * passes, m_op.savesInputs ? 1.5 : 1, passes);
        }
        default:
            // A backward that needs a saved tensor reads three where the forward had two.
            return timeStreams(traffic, m_op.savesInputs || m_op.savesOutput ? 1.5 : 1);
        }
    }

    /// Graphs of single layers leave the experts out, unless padding fixes their shapes.
    [[nodiscard]] bool isCaptured() const {
        const Habits& habits = m_job.habits;
        const bool routed = m_op.kind == OpKind::ExpertLinear || m_op.kind == OpKind::Permute ||
                            (m_op.modules & bitOf(Module::MoeActivation)) != 0;
        return habits.cudaGraphs == CudaGraphs::Step ||
               (habits.cudaGraphs == CudaGraphs::Layers && m_priced.body && (!routed || habits.paddedExperts));
    }

    [[nodiscard]] double streamed(double bytes, double kernels = 1) const {
        return bytes / m_job.memoryRate +
               kernels * m_constants.kernelGapUs * 1e-6 * (isCaptured() ? m_constants.graphGapShare : 1);
    }

    void timeStreams(double bytes, double backwardRatio, double kernels = 1) {
        bytes *= m_job.habits.launching == Launching::Eager ? m_constants.eagerStreamLoss : 1;
        m_cost.launches = kernels;
        m_cost.forward = streamed(bytes, kernels);
        m_cost.backwardInput = streamed(bytes * backwardRatio, kernels);
    }

    [[nodiscard]] double passesOf(Kernel kernel) const {
        return m_job.habits.fuses(kernel) ? 1 : m_constants.eagerTraffic;
    }

    /// Unfused, it casts the logits to 32 bits and passes over them once for each step of the softmax. Megatron's own
    /// fusion keeps the cast, and merges half of the steps.
    void timeLoss() {
        constexpr std::array passes{10.0, 2.0, 6.0};
        constexpr std::array kernels{8.0, 2.0, 4.0};
        const auto loss = static_cast<std::size_t>(m_job.habits.loss);
        timeStreams(m_cost.inputBytes * (m_job.habits.wholeLogits ? m_job.sizes.tp : 1) * passes[loss], 1,
                    kernels[loss]);
    }

    void timePermute() {
        const double passes = passesOf(Kernel::Permute);
        timeStreams((m_cost.inputBytes + m_cost.outputBytes) * passes, m_op.savesInputs || m_op.savesOutput ? 1.5 : 1,
                    passes);
    }

    /// Adding a fresh gradient to the lasting one.
    [[nodiscard]] double accumulation() const {
        return streamed(m_cost.weightBytes + 2 * m_job.habits.gradientBytes * weightElements());
    }

    [[nodiscard]] double kernelsOfProduct(const MatrixShape& shape) const {
        return m_op.kind == OpKind::ExpertLinear && !m_job.habits.fuses(Kernel::Experts) ? shape.batch : 1;
    }

    /// The roofline, plus the memory traffic that arithmetic does not hide and the last, part-filled wave of tiles.
    [[nodiscard]] double product(const MatrixShape& shape, double bytes) const {
        constexpr double tileElements = 128 * 256;
        const double kernels = kernelsOfProduct(shape);
        const double waves =
            shape.batch / kernels * shape.rows * shape.columns / tileElements / m_job.device.multiprocessors;
        // With fewer tiles than multiprocessors, libraries use smaller tiles or split the inner dim.
        const double arithmetic = shape.flops() / (m_cost.fp8 ? m_job.fp8Rate : m_job.matrixRate) *
                                  (1 + m_constants.tailWave / std::max(waves, 0.5));
        const double memory = bytes / m_job.memoryRate;
        return std::max(arithmetic, memory) + m_constants.matmulMemoryShare * std::min(arithmetic, memory) +
               streamed(0, kernels);
    }

    void timeProduct() {
        const MatrixShape shape = matrixShape();
        const double narrowing = m_cost.fp8 ? m_job.habits.narrowing() : 1;
        const double in = m_cost.inputBytes;
        const double out = m_cost.outputBytes;
        const double weights = m_cost.weightBytes * narrowing;
        m_cost.forward = product(shape, in * narrowing + weights + out);
        m_cost.arithmeticBound = m_cost.flops / (m_cost.fp8 ? m_job.fp8Rate : m_job.matrixRate) >
                                 streamed(in * narrowing + weights + out, 0);
        if (m_op.kind == OpKind::BatchMatmul) {
            m_cost.backwardInput = 2 * m_cost.forward;
            return;
        }
        const bool fused = m_job.habits.fusedAccumulation;
        const double gradient = fused ? 2 * m_job.habits.gradientBytes * weightElements() : m_cost.weightBytes;
        m_cost.backwardInput =
            product({shape.batch, shape.rows, shape.inner, shape.columns}, out * narrowing + weights + in);
        m_cost.backwardWeight =
            product({shape.batch, shape.inner, shape.columns, shape.rows}, (in + out) * narrowing + gradient) +
            (fused ? 0 : accumulation());
        if (m_cost.fp8) {
            const double passes = m_constants.fp8CastTraffic * m_job.habits.castPasses *
                                  (m_job.habits.rowwise ? m_constants.rowwiseCastTraffic : 1);
            m_cost.forward += streamed(in * passes);
            m_cost.backwardInput += streamed(out * passes);
        }
        if (m_op.kind == OpKind::ExpertLinear) {
            m_cost.launches =
                m_job.habits.fuses(Kernel::Experts) ? 1 + m_constants.expertLaunch * shape.batch : shape.batch;
            m_cost.launches += m_cost.fp8 ? m_constants.narrowExpertLaunch * shape.batch : 0;
            const double bias = m_op.operandCount > 2 ? streamed(out * m_constants.expertBiasTraffic) : 0;
            m_cost.forward += bias;
            m_cost.backwardInput += bias;
        }
    }

    /// No run was measured with these, so the shares follow from how their kernels are built. A chunked scan is about
    /// five kernels of small products, which pass each chunk's state through memory in 32 bits. The backward first
    /// makes those states again.
    void timeScan(double traffic) {
        const bool chunked = m_op.kind == OpKind::Scan;
        const double rate = chunked                        ? 0.25 * m_job.matrixRate
                            : m_op.kind == OpKind::Indexer ? m_job.matrixRate * m_constants.vendorAttention
                                                           : 0.25 * m_job.device.vectorRate;
        m_cost.launches = chunked ? 5 : 2;
        const double memory = streamed(traffic * (chunked ? 3 : 1), m_cost.launches);
        m_cost.forward = m_cost.flops / rate + memory;
        m_cost.backwardInput = m_cost.forward * (m_op.kind == OpKind::Indexer ? 2 : 3);
        m_cost.arithmeticBound = m_cost.flops / rate > memory;
    }

    void timeAttention() {
        const AttentionKernel kernel = m_job.habits.attentionKernel;
        const double portable =
            kernel == AttentionKernel::Flash2 ? m_constants.flash2Attention : m_constants.flash1Attention;
        const double share =
            kernel == AttentionKernel::Vendor ? m_constants.vendorAttention : portable * m_job.device.portableShare;
        const double queries = elementsOf(m_result) / static_cast<double>(m_result.back());
        const bool isVendor = kernel == AttentionKernel::Vendor;
        const double block = isVendor ? m_constants.attentionBlock : m_constants.portableAttentionBlock;
        const double scores = queries * std::min(keys(), keys() * m_op.visibleShare + block);
        const double widths = static_cast<double>(operand(0).back() + m_result.back()) * m_op.widening;
        const double products = 2 * widths / (m_job.matrixRate * share);
        const double softmax = m_constants.softmaxFlops / m_job.device.vectorRate;
        // The vendor's kernels run one block's softmax beside another's products.
        double time = scores * (isVendor ? std::hypot(products, softmax) : products + softmax) / m_job.attentionShare;
        time /= m_job.habits.fp8Attention && m_priced.body ? m_constants.fp8AttentionGain : 1;
        time *= isVendor ? 1 : 1 + m_constants.ringLoss * std::log2(m_op.keyBlocks);
        // Each further block of a ring rescales the running result in 32 bits.
        const double traffic = m_cost.inputBytes + m_cost.outputBytes * (1 + 5 * (m_op.keyBlocks - 1.0));
        m_cost.forward =
            std::max(time, streamed(m_cost.inputBytes, 0)) + streamed(traffic - m_cost.inputBytes, m_op.keyBlocks);
        m_cost.keyShare = time / m_cost.forward * queries * keys() * m_op.visibleShare / scores;
        m_cost.backwardInput =
            m_cost.forward * (isVendor ? m_constants.vendorAttentionBackward : m_constants.attentionBackward);
        m_cost.arithmeticBound = time > streamed(traffic, 0);
        m_cost.launches = 2.0 * m_op.keyBlocks;
    }

    const PricedGraph& m_priced;
    const Operator& m_op;
    const Shape& m_result;
    const Job& m_job;
    const Constants& m_constants;
    OperatorCost m_cost;
    bool m_inputNeedsGradient = false;
    bool m_trainsWeights = false;
};

} // namespace

OperatorCost operatorCostOf(const PricedGraph& priced, int index, const Job& job) {
    return OperatorPricer(priced, index, job).price();
}

double launchTimeOf(const Job& job) {
    const std::array perLaunch{job.constants.hostLibraryUs, job.constants.hostEagerUs, job.constants.hostCompiledUs};
    if (job.habits.cudaGraphs == CudaGraphs::Step) {
        return 0;
    }
    return perLaunch[static_cast<std::size_t>(job.habits.launching)] * 1e-6 * job.computeFactor *
           *job.calibration.launches;
}

} // namespace bubblescope
