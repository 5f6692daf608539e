#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_launch.h"
#include "scenario/importer.h"
#include "syntax/log/log_scan.h"

namespace bubblescope {

const Importer& nemoImporter();
const Importer& hydraLaunchImporter();
const Importer& nemoRecipeImporter();
const Importer& bridgeImporter();
const LogFormat& bridgeLog();

/// What a NeMo 1 config determines.
Patch nemoPatch(const Source& source, const ConfigValue& root, const ImportContext& context);

/// Megatron-LM's flags as the keys of that config. One that NeMo has no key for is left out.
std::vector<Assignment> asNemoKeys(Assignments flags, const ConfigValue& root);

// Each of these writes Megatron-LM's flags into its kind of file.
std::string editedNemoConfig(const Source& source, Assignments flags, const Environment& variables);
std::string editedHydraLaunch(const Source& source, Assignments flags, const Environment& variables);
std::string editedNemoRecipe(const Source& source, Assignments flags, const Environment& variables);
std::string editedBridgeConfig(const Source& source, Assignments flags, const Environment& variables);

} // namespace bubblescope
