#include "base/text.h"
#include "scenario/importer.h"

#include <fmt/format.h>

namespace bubblescope {

const Importer& flexFlowImporter();
const Importer& megatronLogImporter();
const Importer& megatronScriptImporter();
const Importer& megatronYamlImporter();
const Importer& nemoImporter();
const Importer& sappLayersImporter();
const Importer& dryRunImporter();
const Importer& mindFormersImporter();
const Importer& hyperParallelImporter();
const Importer& sappPlanImporter();
const Importer& torchtitanImporter();
const Importer& deepSpeedImporter();
const Importer& huggingFaceImporter();
const Importer& scenarioImporter();

const Importer& importerOf(const Source& source) {
    // The first that recognises a file reads it. Plain-text formats lead, as their first line can look like YAML.
    static const std::array table{
        &orderCsvImporter(),     &flexFlowImporter(),      &megatronLogImporter(), &megatronScriptImporter(),
        &megatronYamlImporter(), &nemoImporter(),          &sappLayersImporter(),  &dryRunImporter(),
        &mindFormersImporter(),  &hyperParallelImporter(), &sappPlanImporter(),    &torchtitanImporter(),
        &deepSpeedImporter(),    &huggingFaceImporter(),   &scenarioImporter(),
    };
    if (trimmed(source.text()).empty()) {
        refuse("", "the file is empty. Give a scenario, a model config or a framework's config.");
    }
    std::vector<std::string_view> names;
    for (const Importer* importer : table) {
        if (importer->recognises(source)) {
            return *importer;
        }
        names.push_back(importer->name);
    }
    refuse("", "the content is of no known format. Give a project or one of: {}.", fmt::join(names, ", "));
}

} // namespace bubblescope
