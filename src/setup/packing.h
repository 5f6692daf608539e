#pragma once

#include "model/layer_builder.h"
#include "scenario/scenario.h"
#include "schedule/layout.h"

namespace bubblescope {

/// How documents fill the micro-batches of the replica that has most to do, since the step waits for that one.
struct Packing {
    int sequence = 1; ///< The tokens that a sequence is priced at: the mean, where they differ.
    std::vector<DocumentShare> documents;
    /// By micro-batch, over their mean. Each is empty where all are alike.
    std::vector<double> tokens;
    std::vector<double> scores; ///< The work of attention without a window.
};

/// `multiple` is what a sequence's length must divide by.
Packing packingOf(const Training& training, int sequence, const Layout& layout, int multiple);

} // namespace bubblescope
