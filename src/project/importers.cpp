#include "project/importers.h"

#include "base/text.h"
#include "frameworks/registry.h"
#include "model/huggingface/adapter_import.h"

#include <fmt/format.h>

namespace bubblescope {

const Importer& orderCsvImporter();
const Importer& flexFlowImporter();
const Importer& huggingFaceImporter();
const Importer& lengthTableImporter();
const Importer& scenarioImporter();

const Importer& importerOf(const Source& source) {
    // The first that recognises a file reads it. Plain-text formats lead, as their first line can look like YAML.
    static const auto table = [] {
        std::vector all{&lengthTableImporter(), &orderCsvImporter(), &flexFlowImporter()};
        for (const FrameworkFolder* folder : frameworkFolders()) {
            all.insert(all.end(), folder->importers.begin(), folder->importers.end());
        }
        all.insert(all.end(), {&adapterImporter(), &huggingFaceImporter(), &scenarioImporter()});
        return all;
    }();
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
