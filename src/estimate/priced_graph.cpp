#include "estimate/priced_graph.h"

namespace bubblescope {
namespace {

std::vector<Repeat> selectiveRepeats(const Graph& graph, const Habits& habits) {
    // Megatron frees these modules' results too, and makes them again before their consumer's backward.
    constexpr Modules dropping = bitOf(Module::Norm) | bitOf(Module::MlpActivation) | bitOf(Module::MoeActivation) |
                                 bitOf(Module::MlaUpProjection);
    std::vector<Repeat> repeats;
    repeats.reserve(graph.operators().size());
    int products = 0;
    for (const Operator& op : graph.operators()) {
        const Modules chosen = op.modules & habits.selected;
        if (habits.perOperator) {
            const bool kept = op.kind == OpKind::Input || op.kind == OpKind::Attention || op.kind == OpKind::Exchange ||
                              (op.kind == OpKind::Linear && products++ % 2 == 0);
            repeats.push_back(kept ? Repeat::No : Repeat::DroppingOutput);
        } else if (chosen == 0) {
            repeats.push_back(Repeat::No);
        } else {
            repeats.push_back((chosen & dropping) != 0 ? Repeat::DroppingOutput : Repeat::KeepingOutput);
        }
    }
    return repeats;
}

std::vector<int> lastSavers(const Graph& graph) {
    std::vector<int> savers(graph.tensors().size(), -1);
    int index = 0;
    for (const Operator& op : graph.operators()) {
        for (const int input : op.savesInputs ? graph.inputsOf(op) : std::span<const int>()) {
            savers[graph.tensor(input).storage] = index;
        }
        if (op.savesOutput) {
            savers[op.output] = index;
        }
        ++index;
    }
    return savers;
}

} // namespace

PricedGraph::PricedGraph(std::string title, Graph operators, const Job& job, bool isBody)
    : name(std::move(title)), graph(std::move(operators)), body(isBody),
      hasBackward(std::ranges::count(graph.tensors(), TensorRole::Activation, &Tensor::role) > 0), mesh{job.sizes.tp},
      placed(propagate(graph, mesh)), selective(selectiveRepeats(graph, job.habits)), lastSaver(lastSavers(graph)) {
    costs.reserve(graph.operators().size());
    for (int op = 0; op < std::ssize(graph.operators()); ++op) {
        costs.push_back(operatorCostOf(*this, op, job));
    }
    collectives = collectivesOf(*this, job);
}

std::span<const PricedCollective> PricedGraph::collectivesIn(OperatorRange range) const {
    return {std::ranges::lower_bound(collectives, range.begin, {}, &PricedCollective::op),
            std::ranges::lower_bound(collectives, range.end, {}, &PricedCollective::op)};
}

Repeat PricedGraph::repeatOf(int op, RecomputeMode mode) const {
    if (mode == RecomputeMode::Full) {
        return graph.operators()[op].kind == OpKind::Input ? Repeat::No : Repeat::DroppingOutput;
    }
    return mode == RecomputeMode::Select || mode == RecomputeMode::Both ? selective[op] : Repeat::No;
}

double PricedGraph::localElements(int tensor) const {
    return elementsOf(localShape(graph.tensor(tensor).shape, placed.tensors[tensor], mesh));
}

double PricedGraph::operandBytes(const Operator& op, int at) const {
    return elementsOf(placed.operands[op.firstOperand + at]) * bytesOf(graph.tensor(graph.inputsOf(op)[at]).type);
}

} // namespace bubblescope
