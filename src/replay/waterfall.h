#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// One kind of time in two steps, as the mean over their ranks.
struct WaterfallPart {
    std::string name;
    double from = 0;
    double to = 0;

    [[nodiscard]] double change() const { return to - from; }
};

/// From one step time to another. The changes of the parts add up to the gap.
struct Waterfall {
    std::string fromName;
    std::string toName;
    double from = 0;
    double to = 0;
    bool isWholeStep =
        false; ///< Otherwise both end with the last backward, because a trace does not show what follows.
    std::vector<WaterfallPart> parts;
    std::vector<WaterfallPart> stages; ///< The passes again, stage by stage; empty unless both have the same stages.

    /// The gap and its largest causes, in sentences.
    [[nodiscard]] std::string summary() const;
};

/// From the prediction to the measured step. Nothing unless the evaluation has both.
std::optional<Waterfall> waterfallOf(const Evaluation& evaluation);

/// From another trace's measured step to this one's. Nothing unless both are measured in seconds.
std::optional<Waterfall> waterfallBetween(const Evaluation& other, const Evaluation& evaluation);

/// The longest kernels of blocks like this one, if the trace had kernels.
std::vector<KernelSum> kernelsOf(const Evaluation& evaluation, Action action);

} // namespace bubblescope
