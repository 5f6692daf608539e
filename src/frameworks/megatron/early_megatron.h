#pragma once

#include "frameworks/framework.h"

namespace bubblescope {

/// Megatron-LM before Transformer Engine, which its forks also started from.
inline constexpr Practice earlyMegatronPractice{.overlaps = {.data = false, .pipeline = false},
                                                .kernels = {.launching = Launching::Eager,
                                                            .attention = AttentionKernel::Flash2,
                                                            .dropoutInClassicModels = true,
                                                            .keepsGradientStandIns = false,
                                                            .splitsTransfers = true}};

/// Its block method recomputes the same number of layers in every chunk.
inline constexpr PlanLimits megatronLimits{.recomputeByStage = false, .firstLayersInFull = true};

} // namespace bubblescope
