#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/option_table.h"
#include "scenario/importer.h"
#include "syntax/log/log_scan.h"

namespace bubblescope {

/// A TOML file or a JSON dump with the keys of v0.2.2 and before.
const Importer& torchtitanImporter();
const ExportDialect& torchtitanDialect();

/// A JSON dump of the Python configs that followed.
const Importer& torchtitanMainImporter();
const ExportDialect& torchtitanMainDialect();
bool isForTorchtitanMain(const Scenario& scenario);

const LogFormat& torchtitanLog();
const OptionTable& torchtitanOptions();

/// All that the keys of any release determine, but for their fates.
Patch torchtitanPatch(const Source& source, const ConfigValue& root, const Scenario& whole);

/// The model of such a dump, from the sizes of its modules.
void readTitanModelSpec(const ConfigValue& spec, Patch& patch);

// What the two dialects share.
void adaptToTorchtitan(Scenario& scenario, Diagnostics& notes);
std::vector<Topic> torchtitanLayoutKeys(const ExportPlan& plan, std::string_view outputModule);

} // namespace bubblescope
