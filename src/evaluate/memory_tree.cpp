#include "evaluate/memory_tree.h"

#include "estimate/activation_memory.h"
#include "estimate/estimate.h"
#include "estimate/stage_layers.h"
#include "schedule/notation.h"
#include "simulate/memory_effect.h"

#include <fmt/format.h>

#include <map>

namespace bubblescope {
namespace {

using MemoryNodes = std::vector<MemoryNode>;

double sizeOfNodes(const MemoryNodes& nodes) {
    double sum = 0;
    for (const MemoryNode& node : nodes) {
        sum += node.size;
    }
    return sum;
}

MemoryNode groupOf(std::string name, MemoryNodes parts) {
    std::erase_if(parts, [](const MemoryNode& part) { return part.size <= 0; });
    const double size = sizeOfNodes(parts);
    return {std::move(name), size, parts.empty() ? nullptr : std::make_shared<const MemoryNodes>(std::move(parts))};
}

/// A known total over leaves. What they leave unexplained is "other"; if they exceed it, all shrink alike.
MemoryNode totalOver(std::string name, double total, MemoryNodes leaves) {
    const double sum = sizeOfNodes(leaves);
    if (sum <= 0) {
        return {std::move(name), total};
    }
    if (total > sum * (1 + 1e-9)) {
        leaves.push_back({"other", total - sum});
    } else {
        std::ranges::for_each(leaves, [&](MemoryNode& leaf) { leaf.size *= total / sum; });
    }
    return groupOf(std::move(name), std::move(leaves));
}

MemoryNode scaled(MemoryNode node, double factor) {
    node.size *= factor;
    if (node.parts && factor != 1) {
        MemoryNodes parts;
        std::ranges::transform(*node.parts, std::back_inserter(parts),
                               [factor](const MemoryNode& part) { return scaled(part, factor); });
        node.parts = std::make_shared<const MemoryNodes>(std::move(parts));
    }
    return node;
}

class PeakOpener {
public:
    PeakOpener(const Evaluation& evaluation, int rank)
        : m_evaluation(evaluation), m_shape(evaluation.layout.shape), m_rank(rank) {}

    [[nodiscard]] MemoryNode staticPart(std::string name, double StaticMemory::*member) const {
        MemoryNodes layers;
        for (int chunk = 0; chunk < m_shape.placement.chunks(); ++chunk) {
            const int stage = m_shape.placement.stageOfCell(m_shape.placement.cellAt(chunk, m_rank));
            std::ranges::move(layersOf(stage,
                                       [&](const LayerKind& kind, RecomputeMode /*mode*/) {
                                           const double size = kind.staticMemory.*member;
                                           return totalOver(
                                               {}, size,
                                               member == &StaticMemory::other
                                                   ? MemoryNodes()
                                                   : weightsOf(kind, size, member == &StaticMemory::weights));
                                       }),
                              std::back_inserter(layers));
        }
        const double total = m_evaluation.costs.ranks[m_rank].staticMemory.*member;
        const double layered = sizeOfNodes(layers);
        if (layered > 0 && total > layered * (1 + 1e-9)) {
            layers.push_back({"buffers", total - layered});
        }
        return layered > 0 ? groupOf(std::move(name), std::move(layers)) : MemoryNode{std::move(name), total};
    }

    /// Walks the row to the first action during which memory is greatest.
    MemoryNode activations(std::string& during) {
        const Row& row = m_evaluation.order->rows[m_rank];
        const double peak = m_evaluation.analysis.ranks[m_rank].peak.total;
        double held = m_evaluation.costs.ranks[m_rank].staticMemory.total();
        std::map<std::tuple<int, int, int>, bool> awaitsWeightPass;
        MemoryNodes parts;
        Row inMemoryOrder = row;
        for (std::size_t index = 0; index + 1 < row.size(); ++index) {
            if (takesAfterItsBackward(row[index], m_shape.placement.stages())) {
                std::swap(inMemoryOrder[index], inMemoryOrder[index + 1]);
            }
        }
        for (const Action action : inMemoryOrder) {
            if (isTransfer(action.kind)) {
                continue;
            }
            const MemoryEffect effect = effectOf(cellOf(action.stage), action.kind, share(), m_shape.forwardOnly);
            const std::tuple pass(action.microbatch, int{action.stage}, static_cast<int>(action.part));
            awaitsWeightPass.try_emplace(pass, false);
            const double filled = m_evaluation.costs.memoryShareOf(action.microbatch);
            if (held + effect.taken * filled + effect.workspace >= peak * (1 - 1e-10)) {
                during = actionName(action, m_shape.seqSplits);
                parts.push_back({"workspace of " + during, effect.workspace});
                break;
            }
            held += (effect.taken - effect.freed) * filled;
            awaitsWeightPass[pass] = action.kind == ActionKind::BackwardInput;
            if (m_shape.forwardOnly || action.kind == ActionKind::Backward ||
                action.kind == ActionKind::BackwardWeight) {
                awaitsWeightPass.erase(pass);
            }
        }
        MemoryNodes passes;
        for (const auto& [pass, forWeights] : awaitsWeightPass) {
            const auto [microbatch, stage, part] = pass;
            passes.push_back(scaled(keptBy(stage, forWeights), m_evaluation.costs.memoryShareOf(microbatch)));
            passes.back().name =
                fmt::format("micro-batch {}{}{}{}", microbatch, m_shape.seqSplits > 1 ? fmt::format(".{}", part) : "",
                            m_shape.placement.chunks() > 1 ? fmt::format(", stage {}", stage) : "",
                            forWeights ? ", until its W" : "");
        }
        passes.insert(passes.end(), parts.begin(), parts.end());
        return groupOf("Activations", std::move(passes));
    }

private:
    [[nodiscard]] double share() const { return 1.0 / m_shape.seqSplits; }
    [[nodiscard]] const CellCosts& cellOf(int stage) const {
        return m_evaluation.costs.cells[m_shape.placement.cellOn(m_rank, stage)];
    }

    /// `nodeOf` is asked once for each kind of layer and mode.
    [[nodiscard]] MemoryNodes layersOf(int stage,
                                       const std::function<MemoryNode(const LayerKind&, RecomputeMode)>& nodeOf) const {
        MemoryNodes nodes;
        if (!m_evaluation.profile) {
            return nodes;
        }
        std::map<std::pair<const LayerKind*, RecomputeMode>, MemoryNode> known;
        StageLayers(*m_evaluation.profile, m_evaluation.plan)
            .forEachNamed(stage, [&](const std::string& name, const LayerKind& kind, RecomputeMode mode) {
                if (!known.contains({&kind, mode})) {
                    known[{&kind, mode}] = nodeOf(kind, mode);
                }
                nodes.emplace_back(known[{&kind, mode}]).name = name;
            });
        return nodes;
    }

    /// A layer's weights, gradients or state, shared out by the weights' elements.
    [[nodiscard]] MemoryNodes weightsOf(const LayerKind& kind, double total, bool withFrozen) const {
        MemoryNodes weights;
        for (const LayerSource& source : kind.detail.sources) {
            const PricedGraph& priced = m_evaluation.profile->estimate->graphs[source.graph];
            for (int op = source.range.begin; op < source.range.end && source.holdsWeights; ++op) {
                for (const int input : priced.graph.inputsOf(priced.graph.operators()[op])) {
                    const Tensor& tensor = priced.graph.tensor(input);
                    if (tensor.isWeight() && tensor.role != TensorRole::SharedWeight &&
                        (withFrozen || !tensor.frozen)) {
                        weights.push_back({priced.graph.tensorName(input), priced.localElements(input)});
                    }
                }
            }
        }
        const double elements = sizeOfNodes(weights);
        std::ranges::for_each(weights, [&](MemoryNode& weight) { weight.size *= total / elements; });
        return weights;
    }

    [[nodiscard]] MemoryNodes tensorsOf(const LayerKind& kind, RecomputeMode mode, bool forWeights) const {
        MemoryNodes tensors;
        for (const LayerSource& source : kind.detail.sources) {
            const Estimate& estimate = *m_evaluation.profile->estimate;
            const KeptTensors kept =
                keptTensorsOf(estimate.graphs[source.graph], source.range, source.mode.value_or(mode), estimate.job);
            for (const KeptTensor& tensor : forWeights ? kept.forWeights : kept.kept) {
                tensors.push_back({tensor.name, tensor.bytes * share() * estimate.job.activationShare() / bytesPerGiB});
            }
        }
        return tensors;
    }

    const MemoryNode& keptBy(int stage, bool forWeights) {
        const auto sizeIn = [&](const PassCosts& pass) {
            return (forWeights ? pass.weightGradientMemory : pass.activationMemory) * share();
        };
        const auto [entry, isNew] = m_kept.try_emplace({stage, forWeights});
        if (isNew) {
            MemoryNodes layers = layersOf(stage, [&](const LayerKind& kind, RecomputeMode mode) {
                return totalOver({}, sizeIn(*kind.modes[mode]), tensorsOf(kind, mode, forWeights));
            });
            entry->second = layers.empty() ? MemoryNode{{}, sizeIn(cellOf(stage))} : groupOf({}, std::move(layers));
        }
        return entry->second;
    }

    const Evaluation& m_evaluation;
    const PipelineShape& m_shape;
    int m_rank;
    std::map<std::pair<int, bool>, MemoryNode> m_kept;
};

} // namespace

MemoryTree memoryAtPeak(const Evaluation& evaluation, int rank) {
    PeakOpener opener(evaluation, rank);
    MemoryTree tree;
    const bool itemised = evaluation.costs.ranks[rank].staticMemory.weights > 0;
    MemoryNodes parts{
        opener.staticPart("Weights", &StaticMemory::weights), opener.staticPart("Gradients", &StaticMemory::gradients),
        opener.staticPart("Optimiser", &StaticMemory::optimizer),
        opener.staticPart(itemised ? "Other" : "Static", &StaticMemory::other), opener.activations(tree.during)};
    for (std::size_t kind = 0; kind < parts.size(); ++kind) {
        if (parts[kind].size > 0) {
            tree.kinds.push_back(static_cast<MemoryKind>(kind));
        }
    }
    tree.root = groupOf(fmt::format("Rank {}", rank), std::move(parts));
    return tree;
}

} // namespace bubblescope
