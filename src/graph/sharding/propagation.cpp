#include "graph/sharding/propagation.h"

#include "base/text.h"

namespace bubblescope {
namespace {

/// Nothing when each rank already holds what it needs, or can slice it.
std::optional<Collective> collectiveBetween(const Sharding& from, const Sharding& to, int meshDim) {
    const int target = to.dimCutBy(meshDim);
    if (from.isPartialOn(meshDim)) {
        if (to.isPartialOn(meshDim)) {
            return std::nullopt;
        }
        return target < 0 ? Collective::AllReduce : Collective::ReduceScatter;
    }
    const int source = from.dimCutBy(meshDim);
    if (source < 0 || source == target) {
        return std::nullopt;
    }
    return target < 0 ? Collective::AllGather : Collective::AllToAll;
}

class Propagator {
public:
    Propagator(const Graph& graph, const Mesh& mesh) : m_graph(graph), m_mesh(mesh) {
        m_result.tensors.resize(graph.tensors().size());
        m_result.operands.reserve(graph.operandCount());
        m_result.results.reserve(graph.operators().size());
        m_lastMove.resize(graph.tensors().size(), -1);
    }

    Propagation run() && {
        for (const Operator& op : m_graph.operators()) {
            try {
                place(op);
            } catch (const Refusal& refusal) {
                refuse("estimator.placements", "at '{}'{}: {}", excerpt(op.name),
                       op.line > 0 ? fmt::format(" on line {}", op.line) : "", refusal.diagnostic().message);
            }
            ++m_op;
        }
        return std::move(m_result);
    }

private:
    /// A tensor's way to an operator; consumers that need the same share it.
    struct Move {
        Sharding needed;
        Sharding gradient;
    };

    void place(const Operator& op) {
        const std::span<const int> inputs = m_graph.inputsOf(op);
        m_inputs.clear();
        for (const int index : inputs) {
            m_inputs.push_back(operandOf(op, index));
        }
        m_outputs.clear();
        for (int index = op.output; index < op.output + op.outputCount; ++index) {
            m_outputs.push_back({m_graph.tensor(index).shape});
        }
        inferSharding(op.rule, op.attributes, m_mesh, m_inputs, m_outputs);
        for (std::size_t at = 0; at < inputs.size(); ++at) {
            supply(op, inputs[at], m_inputs[at]);
        }
        m_result.results.push_back(localShape(m_outputs[0].shape, m_outputs[0].sharding, m_mesh));
        for (int at = 0; at < op.outputCount; ++at) {
            deliver(op, op.output + at, m_outputs[at].sharding);
        }
    }

    [[nodiscard]] bool isOwnWeight(const Tensor& tensor) const { return tensor.isWeight() && tensor.owner == m_op; }

    [[nodiscard]] Operand operandOf(const Operator& op, int index) const {
        const Tensor& tensor = m_graph.tensor(index);
        if (!isOwnWeight(tensor)) {
            return {tensor.shape, m_result.tensors[index]};
        }
        if (tensor.pinned) {
            return {tensor.shape, *tensor.pinned, true};
        }
        const bool linear = op.rule == ShardingRule::Matmul;
        if ((linear || op.rule == ShardingRule::Conv2d) && m_inputs.size() == 1) {
            const Operand& input = m_inputs[0];
            const int columns = linear ? 1 : 0;
            const bool takesRows = !input.sharding.dims[linear ? input.shape.size() - 1 : 1].empty();
            if (!takesRows && tensor.shape[columns] % m_mesh[0] == 0) {
                return {tensor.shape, Sharding::cutAlong(columns, tensor.shape.size()), true};
            }
        }
        return {tensor.shape, Sharding::replicated(tensor.shape.size())};
    }

    /// An input that is whole on a mesh dim along which the work is cut gets a part of its gradient from each rank.
    [[nodiscard]] Sharding gradientOf(const Sharding& needed) const {
        Sharding gradient{needed.dims};
        for (int meshDim = 0; meshDim < m_mesh.size(); ++meshDim) {
            const auto isCut = [&](const Operand& operand) { return operand.sharding.dimCutBy(meshDim) >= 0; };
            if (m_mesh[meshDim] > 1 && needed.dimCutBy(meshDim) < 0 && std::ranges::any_of(m_outputs, isCut)) {
                gradient.partial.append(static_cast<std::int8_t>(meshDim));
            }
        }
        return gradient;
    }

    void supply(const Operator& op, int index, const Operand& operand) {
        const Tensor& tensor = m_graph.tensor(index);
        m_result.operands.push_back(localShape(tensor.shape, operand.sharding, m_mesh));
        const Move move{operand.sharding, gradientOf(operand.sharding)};
        if (isOwnWeight(tensor)) {
            if (tensor.pinned && *tensor.pinned != operand.sharding) {
                refuse("", "a {} needs its weight as {}. Remove the pin on '{}'.", nameOf(op.kind),
                       placementText(operand.sharding), excerpt(m_graph.tensorName(index)));
            }
            m_result.tensors[index] = operand.sharding;
            if (tensor.role == TensorRole::Weight && !tensor.frozen && !move.gradient.partial.empty()) {
                m_result.summedWeights.push_back(index);
            }
            return;
        }
        const Sharding& held = m_result.tensors[index];
        if (held == move.needed && move.gradient.partial.empty()) {
            return;
        }
        const Move* earlier = m_lastMove[index] < 0 ? nullptr : &m_moves[m_lastMove[index]];
        if (earlier == nullptr || earlier->needed != move.needed) {
            reshard(index, held, move.needed, false);
        }
        if (earlier == nullptr || earlier->gradient != move.gradient) {
            reshard(index, move.gradient, {held.dims}, true);
        }
        m_lastMove[index] = static_cast<int>(m_moves.size());
        m_moves.push_back(move);
    }

    void deliver(const Operator& op, int index, const Sharding& made) {
        const std::optional<Sharding>& pinned = m_graph.tensor(index).pinned;
        m_result.tensors[index] = pinned.value_or(made);
        if (pinned && op.kind != OpKind::Input) {
            reshard(index, made, *pinned, false);
            reshard(index, *pinned, {made.dims}, true);
        }
    }

    void reshard(int index, Sharding from, const Sharding& to, bool backward) {
        const Tensor& tensor = m_graph.tensor(index);
        if (backward && !tensor.needsGradient()) {
            return;
        }
        for (int meshDim = 0; meshDim < m_mesh.size(); ++meshDim) {
            const auto collective = collectiveBetween(from, to, meshDim);
            const auto step = static_cast<std::int8_t>(meshDim);
            std::ranges::for_each(from.dims, [&](MeshDims& cuts) { cuts.remove(step); });
            if (collective && m_mesh[meshDim] > 1) {
                const double bytes = elementsOf(localShape(tensor.shape, from, m_mesh)) * bytesOf(tensor.type);
                m_result.reshards.push_back({m_op, index, *collective, meshDim, backward, bytes});
            }
            if (const int target = to.dimCutBy(meshDim); target >= 0) {
                from.dims[target].append(step);
            }
        }
    }

    const Graph& m_graph;
    const Mesh& m_mesh;
    Propagation m_result;
    int m_op = 0;
    std::vector<Operand> m_inputs;
    std::vector<Operand> m_outputs;
    std::vector<Move> m_moves;
    std::vector<int> m_lastMove;
};

Sharding pinnedSharding(const std::string& text, const Shape& shape, int ranks) {
    const std::string word = lowerCase(trimmed(text));
    if (word == "replicate") {
        return Sharding::replicated(shape.size());
    }
    constexpr std::string_view opening = "shard(";
    const auto axis =
        word.starts_with(opening) && word.ends_with(')')
            ? parseInteger(trimmed(std::string_view(word).substr(opening.size(), word.size() - opening.size() - 1)))
            : std::nullopt;
    if (!axis) {
        refuse("", "'{}' is no placement. Write replicate, or shard(N) to cut dim N.", excerpt(text));
    }
    const int dim = axisIn(*axis, shape.size());
    if (shape[dim] < ranks) {
        refuse("", "dim {} of {} is too short for {} ranks. Cut another dim.", dim, shapeText(shape), ranks);
    }
    return Sharding::cutAlong(dim, shape.size());
}

} // namespace

Propagation propagate(const Graph& graph, const Mesh& mesh) {
    return Propagator(graph, mesh).run();
}

std::string placementText(const Sharding& sharding) {
    if (sharding.isPartialOn(0)) {
        return "partial";
    }
    return sharding.dimCutBy(0) < 0 ? "replicate" : fmt::format("shard({})", sharding.dimCutBy(0));
}

std::vector<std::string> applyPins(Graph& graph, const std::map<std::string, std::string>& pins, int ranks) {
    std::vector<std::string> applied;
    for (int index = 0; !pins.empty() && index < std::ssize(graph.tensors()); ++index) {
        const auto pin = pins.find(graph.tensorName(index));
        if (pin == pins.end()) {
            continue;
        }
        Tensor& tensor = graph.tensor(index);
        try {
            if (tensor.locked) {
                refuse("", "the layout decides this tensor's placement. Remove the pin.");
            }
            tensor.pinned = pinnedSharding(pin->second, tensor.shape, ranks);
        } catch (const Refusal& refusal) {
            const int line = graph.operators()[tensor.owner].line;
            refuse("estimator.placements", "'{}'{}: {}", excerpt(pin->first),
                   line > 0 ? fmt::format(" on line {}", line) : "", refusal.diagnostic().message);
        }
        applied.push_back(pin->first);
    }
    return applied;
}

} // namespace bubblescope
