#include "estimate/operator_rows.h"

#include "base/text.h"
#include "estimate/activation_memory.h"
#include "estimate/estimate.h"

#include <numeric>

namespace bubblescope {
namespace {

TensorRow tensorRowOf(const PricedGraph& priced, int index) {
    const Tensor& tensor = priced.graph.tensor(index);
    const Sharding& sharding = priced.placed.tensors[index];
    TensorRow row{priced.graph.tensorName(index),
                  tensor.role == TensorRole::ExpertWeight ? "by expert" : placementText(sharding),
                  shapeText(tensor.shape), shapeText(localShape(tensor.shape, sharding, priced.mesh))};
    const ShardingRule rule = priced.graph.operators()[tensor.owner].rule;
    const bool cutsWeight =
        rule == ShardingRule::Matmul || rule == ShardingRule::Conv2d || rule == ShardingRule::Embedding;
    if (tensor.locked || (tensor.isWeight() && !(cutsWeight && tensor.label == "weight"))) {
        return row;
    }
    row.choices.emplace_back("replicate");
    for (int dim = 0; dim < (tensor.isWeight() ? 2 : tensor.shape.size()); ++dim) {
        if (tensor.shape[dim] >= priced.mesh[0]) {
            row.choices.push_back(placementText(Sharding::cutAlong(dim, tensor.shape.size())));
        }
    }
    return row;
}

std::string exchangeReason(Exchange exchange) {
    switch (exchange) {
    case Exchange::ContextRing:
        return "attention needs the other ranks' part of the sequence";
    case Exchange::ContextAllToAll:
        return "ranks trade their part of the sequence for a part of the heads";
    case Exchange::ExpertAllToAll:
        return "tokens travel between their own rank and their experts' ranks";
    case Exchange::TokenGather:
    case Exchange::TokenScatter:
        return "every rank of the experts' group takes all tokens, and picks its own";
    default:
        return "the ranks that share an expert each need all of its tokens";
    }
}

std::string placementReason(const PricedGraph& priced, const PricedCollective& collective) {
    const std::string tensor =
        (collective.backward ? "the gradient of " : "") + priced.graph.tensorName(collective.tensor);
    const bool pinned = priced.graph.tensor(collective.tensor).owner == collective.op;
    const std::string need = collective.backward ? "its maker needs it"
                             : pinned            ? "it is pinned"
                                                 : priced.graph.operators()[collective.op].name + " needs it";
    const bool partial =
        collective.collective == Collective::AllReduce || collective.collective == Collective::ReduceScatter;
    std::string_view wanted = "whole";
    if (collective.collective == Collective::ReduceScatter || collective.collective == Collective::AllToAll) {
        wanted = partial ? "cut" : "cut along another dim";
    }
    return fmt::format("{} is {}, and {} {}", tensor, partial ? "a partial sum" : "cut", need, wanted);
}

std::string reasonOf(const PricedGraph& priced, const PricedCollective& collective) {
    switch (collective.cause) {
    case CollectiveCause::Regather:
        return fmt::format("{} was saved cut, and the backward needs it whole",
                           priced.graph.tensorName(collective.tensor));
    case CollectiveCause::Exchange:
        return exchangeReason(priced.graph.operators()[collective.op].exchange);
    case CollectiveCause::Loss:
        return "the softmax spans a vocabulary that is cut";
    default:
        return placementReason(priced, collective);
    }
}

/// The host runs ahead of the device, so launches hold up a short operator only if they hold up its whole layer.
Bound boundOf(const OperatorCost& cost, const PricedGraph& priced, const Job& job) {
    const auto hostLag = [&](const OperatorCost& each) { return each.launches * launchTimeOf(job) - each.forward; };
    if (!job.scoring && hostLag(cost) > 0 &&
        std::transform_reduce(priced.costs.begin(), priced.costs.end(), 0.0, std::plus(), hostLag) > 0) {
        return Bound::Launches;
    }
    return cost.arithmeticBound ? Bound::Arithmetic : Bound::Memory;
}

OperatorRow operatorRowOf(const PricedGraph& priced, int index, const Job& job) {
    const Operator& op = priced.graph.operators()[index];
    const OperatorCost& cost = priced.costs[index];
    OperatorRow row{.name = op.name,
                    .kind = nameOf(op.kind),
                    .result = tensorRowOf(priced, op.output),
                    .flops = cost.flops,
                    .savedBytes = job.habits.training ? savedBytesOf(priced, index, job) : 0,
                    .forward = cost.forward,
                    .backwardInput = cost.backwardInput,
                    .backwardWeight = cost.backwardWeight,
                    .bound = boundOf(cost, priced, job)};
    for (const int input : priced.graph.inputsOf(op)) {
        if (priced.graph.tensor(input).isWeight()) {
            row.weights.push_back(tensorRowOf(priced, input));
            row.parameters += priced.localElements(input);
        }
    }
    for (const PricedCollective& one : priced.collectivesIn({index, index + 1})) {
        if (one.cause != CollectiveCause::Regather || job.habits.regathers) {
            row.collectives.push_back({one.collective, one.traffic, one.backward,
                                       fmt::format("{}, {} on {}", nameOf(one.traffic), counted(one.group.size, "rank"),
                                                   counted(one.group.nodes(), "node")),
                                       bytesSent(one.collective, one.bytes, one.group.size), one.time, one.exposed,
                                       reasonOf(priced, one)});
        }
    }
    return row;
}

} // namespace

std::vector<LayerRows> operatorRowsOf(const LayerProfile& profile) {
    std::vector<LayerRows> layers;
    if (!profile.estimate) {
        return layers;
    }
    for (const PricedGraph& priced : profile.estimate->graphs) {
        LayerRows& layer = layers.emplace_back(LayerRows{priced.name});
        for (int index = 0; index < priced.whole().end; ++index) {
            layer.operators.push_back(operatorRowOf(priced, index, profile.estimate->job));
        }
    }
    return layers;
}

} // namespace bubblescope
