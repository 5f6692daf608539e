#pragma once

#include "scenario/scenario.h"

namespace bubblescope {

/// The key as the file that its value came from spells it.
inline std::string spellingOf(const Scenario& scenario, const std::string& key) {
    const auto origin = scenario.provenance.origins.find(key);
    const std::size_t colon =
        origin == scenario.provenance.origins.end() ? std::string::npos : origin->second.rfind(": ");
    if (colon == std::string::npos) {
        return key;
    }
    const std::string name = origin->second.substr(colon + 2);
    return name.substr(0, name.find(" (default"));
}

/// Whether the value was imported, and not given under its own key.
inline bool cameFromFramework(const Scenario& scenario, const std::string& key) {
    return spellingOf(scenario, key) != key;
}

} // namespace bubblescope
