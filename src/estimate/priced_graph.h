#pragma once

#include "estimate/job.h"
#include "graph/graph_layers.h"
#include "graph/sharding/propagation.h"

namespace bubblescope {

/// What limits an operator's or a collective's speed.
enum class Bound : std::uint8_t { Arithmetic, Memory, Launches, Link };
constexpr EnumNames<4> enumNames(Bound) {
    return {"arithmetic", "memory", "launches", "link"};
}

/// One operator on one device, for one micro-batch.
struct OperatorCost {
    double forward = 0;
    double backwardInput = 0;
    double backwardWeight = 0;
    double flops = 0;      ///< Of the forward, as executed.
    double launches = 0;   ///< What the host dispatches for the forward.
    double inputBytes = 0; ///< Weights aside.
    double weightBytes = 0;
    double outputBytes = 0;
    double keyShare = 1; ///< Of attention's time, what grows with the keys that a query sees.
    double load = 1;     ///< Job::expertLoad where it applies.
    bool fp8 = false;
    bool arithmeticBound = false; ///< In the forward, arithmetic takes longer than memory traffic.
};

enum class CollectiveCause { Placement, Regather, Exchange, Loss };

struct PricedCollective {
    int op = 0;
    int tensor = 0;
    Collective collective = Collective::AllReduce;
    Traffic traffic = Traffic::Tensor;
    CollectiveCause cause = CollectiveCause::Placement;
    bool backward = false;
    GroupSpan group;
    double bytes = 0; ///< As for bytesSent().
    double time = 0;
    double exposed = 0; ///< The part of the time that no compute hides.
};

/// How an operator takes part in recompute.
enum class Repeat : std::uint8_t { No, KeepingOutput, DroppingOutput };

/// A graph laid on the tp ranks, with the cost of every operator and collective.
struct PricedGraph {
    /// The embedding and the output layer are no `body`: they stay in 16 bits and are never recomputed.
    PricedGraph(std::string title, Graph operators, const Job& job, bool isBody);

    std::string name;
    Graph graph;
    bool body;
    bool hasBackward; ///< Not where every weight is frozen and nothing before it is trained.
    Mesh mesh;
    Propagation placed;
    std::vector<OperatorCost> costs;
    std::vector<PricedCollective> collectives; ///< By operator.
    std::vector<Repeat> selective;
    std::vector<int> lastSaver; ///< By storage: the last operator that keeps it for the backward, or -1.

    [[nodiscard]] OperatorRange whole() const { return {0, static_cast<int>(costs.size())}; }
    [[nodiscard]] std::span<const PricedCollective> collectivesIn(OperatorRange range) const;

    [[nodiscard]] Repeat repeatOf(int op, RecomputeMode mode) const;
    /// Of a tensor where it lies, and of an operator's n-th input as the operator takes it.
    [[nodiscard]] double localElements(int tensor) const;
    [[nodiscard]] double localBytes(int tensor) const {
        return localElements(tensor) * bytesOf(graph.tensor(tensor).type);
    }
    [[nodiscard]] double operandBytes(const Operator& op, int at) const;
};

OperatorCost operatorCostOf(const PricedGraph& priced, int index, const Job& job);
/// What it takes the host to launch one kernel.
double launchTimeOf(const Job& job);
/// Needs the operators' costs, since collectives hide behind them.
std::vector<PricedCollective> collectivesOf(const PricedGraph& priced, const Job& job);

} // namespace bubblescope
