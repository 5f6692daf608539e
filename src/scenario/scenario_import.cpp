#include "scenario/importer.h"
#include "scenario/schema.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// Any JSON that no other format claims is taken for a scenario, so that a misspelt key is named.
bool isScenario(const Source& source) {
    const Json& root = source.document().root;
    if (source.syntax() == Syntax::JsonText) {
        return true;
    }
    const auto items = root.items();
    return root.is_object() &&
           std::any_of(items.begin(), items.end(), [](const auto& item) { return !schemaOf(item.key()).is_null(); });
}

std::vector<Patch> readScenarioFile(const Source& source, const ImportContext& /*context*/) {
    source.document().refuseRepeatedKeys();
    std::vector<Patch> patches; // A list in braces would copy the whole document once more.
    patches.emplace_back(source.name(), source.document().root);
    return patches;
}

} // namespace

const Importer& scenarioImporter() {
    static constexpr Importer importer{"scenario", isScenario, readScenarioFile};
    return importer;
}

} // namespace bubblescope
