#pragma once

#include "frameworks/launch_check.h"
#include "frameworks/megatron/megatron_args.h"
#include "scenario/patch.h"

#include <map>
#include <string>

namespace bubblescope {

using Environment = std::map<std::string, std::string>;

inline constexpr std::string_view connectionsVariable = "CUDA_DEVICE_MAX_CONNECTIONS";

/// For flags that people typed. It applies the rules that hold between flags, whose errors lapse when their setting
/// changes, and keeps in `launch` what the rules below ask for.
void readMegatronLaunch(const MegatronArgs& args, const Environment& environment, Patch& patch);
void markAsOfOtherRelease(Patch& patch);
bool isAskedOfEnvironment(const std::string& variable);

/// The rules on a scenario, which follow every edit.
void checkMegatronLaunch(LaunchCheck& check);
void mendMegatronLaunch(Scenario& scenario);
/// Those of them on optimisers and offload, and on the blocks of hybrids.
void checkMegatronMethods(LaunchCheck& check);
void checkMegatronBlocks(LaunchCheck& check);

enum class Connections { Any, One, Several };
/// What connectionsVariable must allow.
Connections connectionsNeededBy(const Scenario& scenario);

/// Whether Megatron-FSDP or PyTorch's does the sharding.
bool usesFsdp(const Parallel& parallel);

} // namespace bubblescope
