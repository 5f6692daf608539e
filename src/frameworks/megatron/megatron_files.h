#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_launch.h"

namespace bubblescope {

const Importer& megatronLogImporter();
const Importer& megatronScriptImporter();
const Importer& megatronYamlImporter();

const ExportDialect& megatronDialect();
std::string editedMegatronScript(const Source& source, Assignments flags, const Environment& variables);
std::string editedMegatronYaml(const Source& source, Assignments flags, const Environment& variables);

} // namespace bubblescope
