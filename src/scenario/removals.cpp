#include "scenario/removals.h"

#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <algorithm>

namespace bubblescope {

std::set<std::string> removedKeys(const Scenario& scenario) {
    const Json settings = writeSettings(scenario);
    std::set<std::string> keys;
    for (const auto& [key, origin] : scenario.provenance.origins) {
        if (origin.isUser() && valueAt(settings, key).is_null()) {
            keys.insert(key);
        }
    }
    return keys;
}

Scenario withRemovalsRecorded(Scenario after, const Scenario& before) {
    if (before.provenance.files.empty() || before.provenance.files != after.provenance.files) {
        return after;
    }
    std::set<std::string> keys = removedKeys(before);
    std::ranges::copy(leafKeys(writeSettings(before)), std::inserter(keys, keys.end()));
    keys.erase("unpriced"); // It lapses by itself, and a reload must bring what the files now hold.
    const Json settings = writeSettings(after);
    for (const std::string& key : keys) {
        if (valueAt(settings, key).is_null()) {
            after.provenance.origins[key] = Origin::user();
        }
    }
    return after;
}

/// A section that loses its last key goes too: an empty one would still say where the costs come from.
Scenario withoutKeys(const Scenario& scenario, const std::set<std::string>& removed) {
    const std::vector<std::string> given = leafKeys(writeSettings(scenario));
    const auto keepsAKey = [&](const std::string& section) {
        return std::ranges::any_of(
            given, [&](const std::string& key) { return isKeyWithin(key, section) && !removed.contains(key); });
    };
    Json patch = Json::object();
    for (const std::string& key : given) {
        if (removed.contains(key)) {
            std::size_t end = key.find('.');
            while (end != std::string::npos && keepsAKey(key.substr(0, end))) {
                end = key.find('.', end + 1);
            }
            patch[pointerTo(key.substr(0, end))] = nullptr;
        }
    }
    Scenario result = layered(scenario, patch);
    for (const std::string& key : removed) {
        result.provenance.origins[key] = Origin::user();
    }
    return result;
}

Scenario derivedScenario(const Scenario& result, const Scenario& original, const std::string& name) {
    return withRemovalsRecorded(withSetting(result, "name", name), original);
}

} // namespace bubblescope
