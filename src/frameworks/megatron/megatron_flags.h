#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_args.h"

#include <functional>

namespace bubblescope {

// A plan as Megatron-LM's flags: the reverse of megatronPatch().

std::vector<Topic> megatronFlags(const ExportPlan& plan);
std::vector<Topic> megatronModelFlags(const ExportPlan& plan);

using PythonNames = std::vector<std::pair<std::string, bool>>;
/// The names of a flag's setting, each with whether the flag turns it off. The flag's own name comes last.
PythonNames pythonNamesOf(const std::string& flag);

/// Python's settings show what Megatron derived beside what it was given, and the defaults of features that are off.
void dropDerivedArgs(MegatronArgs& args);

/// For a YAML file that has Megatron-LM's arguments under their Python names. `keyOf` gives the dotted key for such a
/// name, or nothing for one that the file cannot take.
std::vector<Assignment> asPythonSettings(Assignments flags, const ConfigValue& root,
                                         const std::function<std::string(const std::string&)>& keyOf);

} // namespace bubblescope
