#include "base/text.h"
#include "scenario/importer.h"
#include "scenario/schema.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// How many more of a mapping's keys are a scenario's, or nearly so, than are not. It looks two levels deep.
std::int64_t evidenceIn(const Json& mapping, const Json& schema, int levels) {
    constexpr std::size_t longestKey = 40;
    const Json& properties = schema.at("properties");
    const auto known = properties.items();
    std::int64_t evidence = 0;
    for (const auto& item : mapping.items()) {
        const std::string key = lowerCase(item.key().substr(0, longestKey));
        const bool isOne = key.starts_with('$') || std::any_of(known.begin(), known.end(), [&](const auto& each) {
                               return editDistance(key, each.key()) <= key.size() / 3;
                           });
        const bool goesOn = levels > 1 && item.value().is_object() && !item.value().empty() &&
                            properties.contains(key) && properties.at(key).contains("properties");
        evidence += goesOn ? 1 + evidenceIn(item.value(), properties.at(key), levels - 1) : isOne ? 1 : -1;
    }
    return evidence;
}

/// One with a few slips still is one, so that they are named.
bool isScenario(const Source& source) {
    const Json& root = source.document().root;
    return root.is_object() && evidenceIn(root, scenarioSchema(), 2) >= 0;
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
