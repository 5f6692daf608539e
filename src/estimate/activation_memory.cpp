#include "estimate/activation_memory.h"

namespace bubblescope {
namespace {

/// One operator's need of a tensor in the backward.
struct Need {
    int storage = 0;
    int op = 0;
    double bytes = 0;
    bool kept = false; ///< From the forward on; otherwise recompute makes it again.
};

class MemoryWalk {
public:
    MemoryWalk(const PricedGraph& priced, OperatorRange range, RecomputeMode mode, const Job& job)
        : m_priced(priced), m_range(range), m_mode(mode), m_habits(job.habits), m_heldFrom(range.end - range.begin) {
        m_needs.reserve(2 * m_heldFrom.size());
    }

    KeptTensors list() {
        KeptTensors tensors;
        m_listed = &tensors;
        run(0);
        m_listed = nullptr;
        return tensors;
    }

    ActivationBytes run(double passedOn) {
        for (int index = m_range.begin; index < m_range.end; ++index) {
            collect(index);
        }
        settleNeeds();
        // The backward frees each tensor at the first operator that needs it.
        double held = 0;
        double peak = 0;
        for (int index = m_range.begin; index < m_range.end; ++index) {
            held += m_heldFrom[index - m_range.begin];
            peak = std::max(peak, held + gradientBytes(index));
        }
        m_bytes.backwardWorkspace = peak + passedOn - m_bytes.kept;
        m_bytes.forwardWorkspace = std::min(m_bytes.forwardWorkspace, m_bytes.backwardWorkspace);
        return m_bytes;
    }

private:
    [[nodiscard]] const Operator& operatorAt(int index) const { return m_priced.graph.operators()[index]; }
    [[nodiscard]] Repeat repeatOf(int index) const {
        return m_range.contains(index) ? m_priced.repeatOf(index, m_mode) : Repeat::No;
    }

    /// The bytes of an input as the operator keeps it: whole if it is a view, and cut again if it was gathered.
    [[nodiscard]] double savedBytes(const Operator& op, int at, bool repeated) const {
        const int input = m_priced.graph.inputsOf(op)[at];
        const int storage = m_priced.graph.tensor(input).storage;
        const double taken = m_priced.operandBytes(op, at);
        const double lying = m_priced.localBytes(input);
        if (taken != lying) {
            return repeated || regathersIn(m_mode, m_habits) ? std::min(taken, lying) : taken;
        }
        return m_priced.localBytes(storage);
    }

    void need(int index, int tensor, double bytes, bool saves) {
        const int storage = m_priced.graph.tensor(tensor).storage;
        const Repeat maker = repeatOf(m_priced.graph.tensor(storage).owner);
        const bool repeated = repeatOf(index) != Repeat::No;
        // A tensor that several layers save counts once, in the last of them.
        saves = saves && m_priced.lastSaver[storage] < m_range.end;
        const bool kept =
            maker == Repeat::No ? saves || repeated : maker == Repeat::KeepingOutput && saves && !repeated;
        if (kept || saves) {
            m_needs.push_back({storage, index, bytes, kept});
        }
    }

    void collect(int index) {
        const Operator& op = operatorAt(index);
        const OperatorCost& cost = m_priced.costs[index];
        const bool repeated = repeatOf(index) != Repeat::No;
        const std::span<const int> inputs = m_priced.graph.inputsOf(op);
        const double narrowing = cost.fp8 && !repeated ? m_habits.narrowing() : 1;
        for (int at = 0; at < op.operandCount && (op.savesInputs || repeated); ++at) {
            if (!m_priced.graph.tensor(inputs[at]).isWeight()) {
                need(index, inputs[at], savedBytes(op, at, repeated) * cost.load * narrowing, op.savesInputs);
            }
        }
        if (op.savesOutput) {
            need(index, op.output, cost.outputBytes, true);
        }
        const double own = m_priced.graph.tensor(op.output).needsGradient() ? privateBytes(index) : 0;
        m_heldFrom[index - m_range.begin] += own;
        m_bytes.kept += repeated ? 0 : own;
        if (m_listed != nullptr && !repeated && own > 0) {
            m_listed->kept.push_back({op.name + "/saved", own});
        }
        if (isMatrixProduct(op.kind) && cost.weightBytes > 0 && op.savesInputs) {
            const double bytes =
                (savedBytes(op, 0, false) + cost.outputBytes) * cost.load * (cost.fp8 ? m_habits.narrowing() : 1);
            m_bytes.forWeights += bytes;
            if (m_listed != nullptr) {
                m_listed->forWeights.push_back({op.name + "/input and gradient", bytes});
            }
        }
        if (!isView(op.kind)) {
            m_bytes.forwardWorkspace = std::max(m_bytes.forwardWorkspace, cost.inputBytes + cost.outputBytes);
        }
    }

    /// What an operator saves that is no tensor of the graph.
    [[nodiscard]] double privateBytes(int index) const {
        const Operator& op = operatorAt(index);
        const Shape& result = m_priced.placed.results[index];
        const OperatorCost& cost = m_priced.costs[index];
        switch (op.kind) {
        case OpKind::Attention: // The log-sum-exp of each query.
            return 4 * elementsOf(result) / static_cast<double>(result.back());
        case OpKind::CrossEntropy: // The probabilities.
            return m_habits.loss == LossFusion::Lean ? m_priced.operandBytes(op, 0) / m_habits.lossChunks
                                                     : 4 * logits(op);
        case OpKind::RmsNorm: // Unfused, the normalised input before its weight, and a 32-bit copy.
            return m_habits.fusedElementwise ? 0 : 2 * cost.outputBytes;
        case OpKind::GatedActivation: // Unfused, the activated gate.
            return m_habits.fusedElementwise && m_habits.fuses(Kernel::Gate) ? 0 : cost.outputBytes;
        default:
            return op.savesMask ? elementsOf(result) : 0;
        }
    }

    /// Those that exist at one time.
    [[nodiscard]] double logits(const Operator& loss) const {
        return elementsOf(m_priced.placed.operands[loss.firstOperand]) * (m_habits.wholeLogits ? m_priced.mesh[0] : 1) /
               m_habits.lossChunks;
    }

    /// For each logit. Megatron's plain loss turns the probabilities into the gradient in place, and its own fusion
    /// makes a second 32-bit copy. PyTorch makes new tensors, and one more for a vocabulary that is cut.
    [[nodiscard]] double lossGradientBytes() const {
        if (m_habits.loss == LossFusion::Lean) {
            return m_habits.pytorchSharding ? 2 : 0;
        }
        if (m_habits.pytorchSharding) {
            return m_priced.mesh[0] > 1 ? 12 : 8;
        }
        return m_habits.wholeLogits ? 8 : m_habits.loss == LossFusion::Native ? 6 : 2;
    }

    /// What exists only while an operator's backward runs.
    [[nodiscard]] double gradientBytes(int index) const {
        const Operator& op = operatorAt(index);
        const OperatorCost& cost = m_priced.costs[index];
        if (op.kind == OpKind::CrossEntropy) {
            return logits(op) * lossGradientBytes();
        }
        if (isView(op.kind) || op.kind == OpKind::Input) {
            return 0;
        }
        const bool makesLogits = index + 1 < m_range.end && operatorAt(index + 1).kind == OpKind::CrossEntropy;
        double bytes = (cost.inputBytes + (cost.outputBytes / (makesLogits ? m_habits.lossChunks : 1))) * cost.load;
        if (isMatrixProduct(op.kind) && regathersIn(m_mode, m_habits) &&
            savedBytes(op, 0, false) < m_priced.operandBytes(op, 0)) {
            bytes += m_priced.operandBytes(op, 0);
        }
        return bytes + (m_habits.keepsGradientStandIns && m_priced.body ? 0 : cost.weightBytes);
    }

    void settleNeeds() {
        const std::vector<std::string>& named = m_habits.offload.operators;
        std::ranges::sort(m_needs, {}, [](const Need& one) { return std::pair(one.storage, one.op); });
        for (auto first = m_needs.begin(); first != m_needs.end();) {
            double bytes = 0;
            double kept = 0;
            bool isNamed = named.empty();
            auto next = first;
            for (; next != m_needs.end() && next->storage == first->storage; ++next) {
                bytes = std::max(bytes, next->bytes);
                isNamed = isNamed || std::ranges::count(named, operatorAt(next->op).name) > 0;
                kept = std::max(kept, next->kept ? next->bytes : 0);
            }
            m_heldFrom[first->op - m_range.begin] += bytes;
            m_bytes.kept += kept;
            m_bytes.offloadable += isNamed ? kept : 0;
            if (m_listed != nullptr && kept > 0) {
                m_listed->kept.push_back({m_priced.graph.tensorName(first->storage), kept});
            }
            first = next;
        }
    }

    const PricedGraph& m_priced;
    OperatorRange m_range;
    RecomputeMode m_mode;
    const Habits& m_habits;
    std::vector<Need> m_needs;
    std::vector<double> m_heldFrom; ///< By operator: the bytes that it is the first to need.
    ActivationBytes m_bytes;
    KeptTensors* m_listed = nullptr;
};

} // namespace

bool regathersIn(RecomputeMode mode, const Habits& habits) {
    return habits.regathers || mode == RecomputeMode::Comm || mode == RecomputeMode::Both;
}

KeptTensors keptTensorsOf(const PricedGraph& priced, OperatorRange range, RecomputeMode mode, const Job& job) {
    return MemoryWalk(priced, range, mode, job).list();
}

double savedBytesOf(const PricedGraph& priced, int op, const Job& job) {
    return MemoryWalk(priced, {op, op + 1}, RecomputeMode::None, job).run(0).kept;
}

ActivationBytes activationBytesOf(const PricedGraph& priced, OperatorRange range, RecomputeMode mode, double passedOn,
                                  const Job& job) {
    if (job.habits.training && priced.hasBackward) {
        return MemoryWalk(priced, range, mode, job).run(passedOn);
    }
    // Nothing is kept; an operator needs its inputs and its result beside the tensors that bypass it.
    ActivationBytes bytes;
    for (int index = range.begin; index < range.end; ++index) {
        const OperatorCost& cost = priced.costs[index];
        if (!isView(priced.graph.operators()[index].kind)) {
            bytes.forwardWorkspace = std::max(bytes.forwardWorkspace, cost.inputBytes + cost.outputBytes + passedOn);
        }
    }
    return bytes;
}

} // namespace bubblescope
