#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_launch.h"
#include "syntax/log/log_scan.h"

namespace bubblescope {

const Importer& megatronLogImporter();
const Importer& megatronScriptImporter();
const Importer& megatronYamlImporter();

const Importer& swiftImporter();
const Importer& anyScriptImporter();
const LogFormat& megatronLog();

const ExportDialect& megatronDialect();
std::string editedMegatronScript(const Source& source, Assignments flags, const Environment& variables);
std::string editedMegatronYaml(const Source& source, Assignments flags, const Environment& variables);

std::string editedSwiftFile(const Source& source, Assignments flags, const Environment& variables);

} // namespace bubblescope
