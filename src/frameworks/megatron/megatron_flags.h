#pragma once

#include "frameworks/export_dialect.h"

#include <functional>

namespace bubblescope {

// A plan as Megatron-LM's flags: the reverse of megatronPatch().

std::vector<Topic> megatronFlags(const ExportPlan& plan);
std::vector<Topic> megatronModelFlags(const ExportPlan& plan);

/// For a YAML file that has Megatron-LM's arguments under their Python names. `keyOf` gives the dotted key for such a
/// name, or nothing for one that the file cannot take.
std::vector<Assignment> asPythonSettings(Assignments flags, const ConfigValue& root,
                                         const std::function<std::string(const std::string&)>& keyOf);

} // namespace bubblescope
