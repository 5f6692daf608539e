#pragma once

#include "frameworks/megatron/megatron_args.h"
#include "scenario/patch.h"
#include "syntax/source.h"

// Megatron-LM's reading of its arguments, as at commit d98e8a64, with the older flags of its forks.
namespace bubblescope {

/// All that the arguments determine. A value that is needed but unknown gives an error that names its variable.
/// `args` gain the flags that a fork's own imply.
Patch megatronPatch(const Source& source, MegatronArgs& args, const Scenario& whole);

/// After megatronPatch(), for flags that people typed: gives each its fate, and tells of slips.
void judgeTypedFlags(const MegatronArgs& args, Patch& patch);

/// The `model` section.
void readMegatronModel(const MegatronArgs& args, const Scenario& whole, Patch& patch);

/// The batch and recompute.
void readMegatronTraining(const MegatronArgs& args, const Scenario& whole, Patch& patch);

/// The types of weights, gradients and the optimiser's state.
void readMegatronPrecision(const MegatronArgs& args, Patch& patch);

/// The framework, kernels, overlaps and expert routing.
void readMegatronKernels(const MegatronArgs& args, const Scenario& whole, Patch& patch);

/// pp, vpp, the schedule and the layer split.
void readMegatronPipeline(const MegatronArgs& args, const Scenario& whole, Patch& patch);

} // namespace bubblescope
