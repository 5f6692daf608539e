#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_args.h"
#include "scenario/patch.h"

namespace bubblescope {

/// The optimiser, offload, LoRA and packing.
void readMegatronMethods(const MegatronArgs& args, const Scenario& whole, Patch& patch);

Topic megatronOptimiserFlags(const ExportPlan& plan);
Topic megatronOffloadFlags(const ExportPlan& plan);

} // namespace bubblescope
