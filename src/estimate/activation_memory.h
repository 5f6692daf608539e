#pragma once

#include "estimate/priced_graph.h"

namespace bubblescope {

/// Bytes on one device for one micro-batch through a run of operators.
struct ActivationBytes {
    double kept = 0;             ///< From the forward to the backward.
    double forWeights = 0;       ///< From the input gradients to the weight gradients.
    double forwardWorkspace = 0; ///< On top of what is kept.
    double backwardWorkspace = 0;
    double offloadable = 0; ///< The part of `kept` that training.offload.operators names.
};

struct KeptTensor {
    std::string name;
    double bytes = 0;
};

/// The tensors that make up `kept` and `forWeights`.
struct KeptTensors {
    std::vector<KeptTensor> kept;
    std::vector<KeptTensor> forWeights;
};

KeptTensors keptTensorsOf(const PricedGraph& priced, OperatorRange range, RecomputeMode mode, const Job& job);

/// Whether gathered inputs are dropped and gathered again in this mode.
bool regathersIn(RecomputeMode mode, const Habits& habits);

/// What one operator saves for its backward.
double savedBytesOf(const PricedGraph& priced, int op, const Job& job);

/// `passedOn` is the bytes that the run hands to the next, whose gradient lives throughout its backward.
ActivationBytes activationBytesOf(const PricedGraph& priced, OperatorRange range, RecomputeMode mode, double passedOn,
                                  const Job& job);

} // namespace bubblescope
