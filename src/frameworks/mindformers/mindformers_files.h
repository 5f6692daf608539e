#pragma once

#include "frameworks/export_dialect.h"

namespace bubblescope {

const Importer& mindFormersImporter();
const Importer& hyperParallelImporter();
const Importer& pyNativeImporter();
const ExportDialect& pyNativeDialect();
const ExportDialect& mindFormersDialect();
const ExportDialect& hyperParallelDialect();

/// Whether the job has use_legacy: False. Without a file, only Llama's kind of model is a legacy one.
bool usesMcoreModel(const Scenario& scenario);

/// The operators that select_recompute names, in a list or as the keys of a map.
std::vector<std::string> selectPatternsIn(const ConfigValue& root);

Topic mindFormersModelKeys(const Model& model, bool isMcore, const std::string& prefix);
std::string mindFormersFile(const ExportPlan& plan, Assignments settings);
std::string editedMindFormersConfig(const Source& source, Assignments settings,
                                    const std::map<std::string, std::string>& variables);
std::string editedHyperParallelConfig(const Source& source, Assignments settings,
                                      const std::map<std::string, std::string>& variables);

} // namespace bubblescope
