#include "project/importers.h"

#include "base/text.h"
#include "frameworks/registry.h"
#include "model/huggingface/adapter_import.h"
#include "project/python_recipes.h"
#include "scenario/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace bubblescope {

const Importer& orderCsvImporter();
const Importer& flexFlowImporter();
const Importer& huggingFaceImporter();
const Importer& lengthTableImporter();
const Importer& ncclTestsImporter();
const Importer& outOfMemoryImporter();
const Importer& scenarioImporter();

const Importer& importerOf(const Source& source) {
    // The first that recognises a file reads it. Plain-text formats lead, as their first line can look like YAML.
    static const auto table = [] {
        std::vector all{&ncclTestsImporter(), &outOfMemoryImporter(), &lengthTableImporter(), &orderCsvImporter(),
                        &flexFlowImporter()};
        for (const FrameworkFolder* folder : frameworkFolders()) {
            all.insert(all.end(), folder->importers.begin(), folder->importers.end());
        }
        all.insert(all.end(), {&adapterImporter(), &huggingFaceImporter(), &scenarioImporter()});
        std::ranges::stable_partition(all, std::not_fn(&Importer::isLastResort));
        return all;
    }();
    if (trimmed(source.text()).empty()) {
        refuse("", "the file is empty. Give a scenario, a model config or a framework's config.");
    }
    refusePython(source);
    std::vector<std::string_view> names;
    for (const Importer* importer : table) {
        if (importer->recognises(source)) {
            return *importer;
        }
        if (!importer->isLastResort) {
            names.push_back(importer->name);
        }
    }

    const Json& root = source.document().root;
    const auto keys = root.items();
    const auto foreign =
        std::find_if(keys.begin(), keys.end(), [](const auto& item) { return schemaOf(item.key()).is_null(); });
    refuse("", "the content is of no known format{}. Give a project or one of: {}.",
           root.is_object() && foreign != keys.end()
               ? fmt::format(", and no scenario has the key '{}'", validUtf8(excerpt(foreign.key())))
               : "",
           fmt::join(names, ", "));
}

} // namespace bubblescope
