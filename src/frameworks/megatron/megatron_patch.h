#pragma once

#include "frameworks/megatron/megatron_args.h"
#include "scenario/patch.h"
#include "syntax/source.h"

// Megatron-LM's reading of its arguments, as at commit d98e8a64, with the older flags of its forks.
namespace bubblescope {

/// All that the arguments determine. A value that is needed but unknown gives an error that names its variable.
Patch megatronPatch(const Source& source, const MegatronArgs& args, const Scenario& whole);

/// After megatronPatch(), for flags that people typed: a misspelt one would change the figures unseen.
void warnOfUnreadFlags(const MegatronArgs& args, Patch& patch);

/// The `model` section.
void readMegatronModel(const MegatronArgs& args, Patch& patch);

/// The `training` section, and warnings of what is not modelled.
void readMegatronTraining(const MegatronArgs& args, Patch& patch);

/// pp, vpp, the schedule and the layer split.
void readMegatronPipeline(const MegatronArgs& args, const Scenario& whole, Patch& patch);

} // namespace bubblescope
