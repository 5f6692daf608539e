#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

enum class MemoryKind { Weights, Gradients, Optimizer, Other, Activations };

/// A share of a rank's memory. Its parts, if it has any, add up to it. Equal shares have their parts in common.
struct MemoryNode {
    std::string name;
    double size = 0;
    std::shared_ptr<const std::vector<MemoryNode>> parts;
};

/// A rank's memory at its peak: by kind, then for activations by micro-batch, then by layer and by tensor.
struct MemoryTree {
    MemoryNode root;
    std::vector<MemoryKind> kinds; ///< Of the root's parts.
    std::string during;            ///< The action that runs at the peak.
};

/// The evaluation must not deadlock. It is as deep as the costs are detailed.
MemoryTree memoryAtPeak(const Evaluation& evaluation, int rank);

} // namespace bubblescope
