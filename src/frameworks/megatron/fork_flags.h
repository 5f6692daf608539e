#pragma once

#include "frameworks/megatron/megatron_args.h"
#include "scenario/patch.h"
#include "scenario/scenario.h"

#include <set>

namespace bubblescope {

// MindSpeed and slime take Megatron-LM's flags and add their own.

/// Adds the flags of Megatron-LM that a fork's own stand for, by `implied` and `aliases` in its option table.
void addImpliedFlags(MegatronArgs& args, const Scenario& whole);

/// The layers that MindSpeed counts in --num-layers and leaves empty.
std::set<int> emptyLayersOf(const MegatronArgs& args);

/// The layers of DeepSeek-V4 and LongCat, which MindSpeed builds from flags of its own.
void readForkBlocks(const MegatronArgs& args, Patch& patch);

/// The launch rules of the forks' own flags.
void checkForkFlags(const MegatronArgs& args, Patch& patch);

} // namespace bubblescope
