#include "estimate/priced_graph.h"

#include <cmath>

namespace bubblescope {
namespace {

class CollectivePricer {
public:
    CollectivePricer(const PricedGraph& priced, const Job& job) : m_priced(priced), m_job(job) {}

    std::vector<PricedCollective> price() && {
        m_all.reserve(2 * m_priced.placed.reshards.size() + 8);
        auto reshard = m_priced.placed.reshards.begin();
        for (int index = 0; index < m_priced.whole().end; ++index) {
            for (; reshard != m_priced.placed.reshards.end() && reshard->op == index; ++reshard) {
                addReshard(*reshard);
            }
            if (operatorAt(index).kind == OpKind::Exchange) {
                addExchange(index);
            } else if (operatorAt(index).kind == OpKind::CrossEntropy) {
                addLossReduction(index);
            }
        }
        return std::move(m_all);
    }

private:
    [[nodiscard]] const Operator& operatorAt(int index) const { return m_priced.graph.operators()[index]; }
    [[nodiscard]] int firstInput(int index) const { return m_priced.graph.inputsOf(operatorAt(index))[0]; }

    /// `hidden` is the part of the time that compute hides.
    void append(PricedCollective collective, double hidden = 0) {
        collective.exposed = collective.time - hidden;
        if (!collective.backward ||
            (m_job.habits.training && m_priced.graph.tensor(operatorAt(collective.op).output).needsGradient())) {
            m_all.push_back(collective);
        }
    }

    [[nodiscard]] PricedCollective priced(PricedCollective collective) const {
        collective.time =
            m_job.collectiveCost(collective.traffic, collective.collective, collective.bytes, collective.group);
        return collective;
    }

    /// Transformer Engine and torchao cast an FP8 product's input, or its result's gradient, before they gather it.
    [[nodiscard]] bool gathersInFp8(const Reshard& reshard) const {
        const int maker = m_priced.graph.tensor(reshard.tensor).owner;
        return reshard.collective == Collective::AllGather && !m_job.habits.rowwise &&
               (reshard.backward ? m_priced.costs[maker].fp8 : maker != reshard.op && m_priced.costs[reshard.op].fp8);
    }

    void addReshard(const Reshard& reshard) {
        PricedCollective collective = priced({reshard.op, reshard.tensor, reshard.collective, Traffic::Tensor,
                                              CollectiveCause::Placement, reshard.backward, m_job.tensorGroup,
                                              reshard.bytes * (gathersInFp8(reshard) ? m_job.habits.narrowing() : 1)});
        append(collective, hiddenByProduct(collective));
        if (reshard.collective == Collective::AllGather && !reshard.backward && operatorAt(reshard.op).savesInputs &&
            m_priced.graph.tensor(reshard.tensor).owner != reshard.op) {
            collective.cause = CollectiveCause::Regather;
            collective.backward = true;
            append(collective, hiddenByProduct(collective));
        }
    }

    /// A tensor-parallel collective hides behind the matrix product that takes or makes its tensor.
    [[nodiscard]] double hiddenByProduct(const PricedCollective& collective) const {
        const int maker = m_priced.graph.tensor(collective.tensor).owner;
        const bool beforeProduct = maker != collective.op && isMatrixProduct(operatorAt(collective.op).kind);
        const int product = beforeProduct ? collective.op : maker;
        const Habits& habits = m_job.habits;
        const bool overlapped =
            habits.overlapsTensor || (habits.overlapsTensorBackward && collective.backward && beforeProduct);
        if (!overlapped || !isMatrixProduct(operatorAt(product).kind)) {
            return 0;
        }
        const OperatorCost& cost = m_priced.costs[product];
        return m_job.constants.tensorHidden *
               std::min(collective.time, collective.backward ? cost.backwardInput : cost.forward);
    }

    void addLossReduction(int index) {
        if (m_job.sizes.tp > 1 && m_priced.placed.operands[operatorAt(index).firstOperand].back() <
                                      m_priced.graph.tensor(firstInput(index)).shape.back()) {
            if (m_job.habits.wholeLogits) {
                return append(
                    priced({index, firstInput(index), Collective::AllGather, Traffic::Tensor, CollectiveCause::Loss,
                            false, m_job.tensorGroup, m_priced.costs[index].inputBytes * m_job.sizes.tp}));
            }
            // The largest logit, then the target's logit with the sum of exponentials, each in 32 bits.
            for (const int values : {1, 2}) {
                append(priced({index, firstInput(index), Collective::AllReduce, Traffic::Tensor, CollectiveCause::Loss,
                               false, m_job.tensorGroup, 4.0 * values * elementsOf(m_priced.placed.results[index])}));
            }
        }
    }

    void addExchange(int index) {
        const OperatorCost& cost = m_priced.costs[index];
        const auto exchange = [&](Collective collective, Traffic traffic, GroupSpan group, double bytes,
                                  bool backward) {
            return priced(
                {index, firstInput(index), collective, traffic, CollectiveCause::Exchange, backward, group, bytes});
        };
        for (const bool backward : {false, true}) {
            const Exchange kind = operatorAt(index).exchange;
            if (kind == Exchange::ContextRing) {
                // In the backward, the blocks travel again, and their gradients with them.
                const double bytes = cost.inputBytes * m_job.sizes.cp * (backward ? 2 : 1);
                addRing(exchange(Collective::Ring, Traffic::Context, m_job.contextGroup, bytes, backward));
            } else if (kind == Exchange::ContextAllToAll) {
                append(exchange(Collective::AllToAll, Traffic::Context, m_job.contextGroup,
                                cost.outputBytes * m_job.sizes.cp, backward));
            } else if (kind == Exchange::ExpertAllToAll) {
                addDispatch(exchange(Collective::AllToAll, Traffic::Expert, m_job.expertGroup,
                                     cost.inputBytes * m_job.sizes.ep * m_job.expertLoad, backward));
            } else {
                const bool gathers = kind == Exchange::ExpertGather || kind == Exchange::TokenGather;
                const bool ofAllTokens = kind == Exchange::TokenGather || kind == Exchange::TokenScatter;
                append(exchange(gathers != backward ? Collective::AllGather : Collective::ReduceScatter,
                                Traffic::Expert, ofAllTokens ? m_job.tokenGroup : m_job.expertTensorGroup,
                                std::max(cost.inputBytes, cost.outputBytes), backward));
            }
        }
    }

    [[nodiscard]] int operatorOfKind(OpKind kind) const {
        const auto& operators = m_priced.graph.operators();
        const auto found = std::ranges::find(operators, kind, &Operator::kind);
        return found == operators.end() ? -1 : static_cast<int>(found - operators.begin());
    }

    /// Keys and values each hide behind half of the attention on all blocks but the last.
    void addRing(const PricedCollective& ring) {
        const int attention = operatorOfKind(OpKind::Attention);
        double cover = 0;
        if (attention >= 0) {
            const OperatorCost& cost = m_priced.costs[attention];
            cover = (ring.backward ? cost.backwardInput : cost.forward) * (1 - 1.0 / m_job.sizes.cp) / 2;
        }
        append(ring, ring.time - m_job.exposedBeside(ring.time, cover));
    }

    /// The dispatch and the combine each hide behind half of the shared experts.
    void addDispatch(PricedCollective dispatch) {
        if (sendsByNode(m_job.habits.dispatcher)) {
            dispatch.time = deepEpTime(dispatch);
        }
        double cover = 0;
        for (int index = 0; m_job.habits.overlapsSharedExperts && index < m_priced.whole().end; ++index) {
            const OperatorCost& cost = m_priced.costs[index];
            if ((operatorAt(index).modules & bitOf(Module::SharedExperts)) != 0) {
                cover += (dispatch.backward ? cost.backwardInput + cost.backwardWeight : cost.forward) / 2;
            }
        }
        append(dispatch, m_job.constants.expertHidden * std::min(dispatch.time, cover));
    }

    [[nodiscard]] double deepEpTime(const PricedCollective& dispatch) const {
        // DeepEP sends a token once to each node, and from there once to each device, that holds one of its experts.
        const auto choices = static_cast<double>(m_priced.placed.results[operatorOfKind(OpKind::Route)].back());
        const GroupSpan group = dispatch.group;
        const double tokens = dispatch.bytes / group.size / choices;
        const auto reached = [&](double places) {
            const double open = std::max(1.0, places * m_job.openExperts);
            return (1 - std::pow(1 - 1 / open, choices)) * open / places;
        };
        // A port carries tokens for its whole node, whose load evens out over all of the node's experts.
        const double portLoad = m_job.busiestLoad(group.nodes()) / m_job.expertLoad;
        const double across = tokens * portLoad * (group.nodes() - 1) * reached(group.nodes());
        const double inside = tokens * group.nodes() * (group.perNode() - 1) * reached(group.size);
        const double efficiency = m_job.constants.deepEpEfficiency;
        const double seconds =
            m_job.scoring ? 0 : m_job.network.exchangeTime(inside / efficiency, across / efficiency, group);
        return m_job.trafficCost(Traffic::Expert, seconds, inside + across);
    }

    const PricedGraph& m_priced;
    const Job& m_job;
    std::vector<PricedCollective> m_all;
};

} // namespace

std::vector<PricedCollective> collectivesOf(const PricedGraph& priced, const Job& job) {
    return CollectivePricer(priced, job).price();
}

} // namespace bubblescope
