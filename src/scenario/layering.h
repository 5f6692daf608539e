#pragma once

#include "base/json.h"
#include "scenario/scenario.h"

namespace bubblescope {

/// Lays a partial scenario over another, as a JSON merge patch: null removes a key, and a string for `model`
/// names a preset. A key also removes the earlier keys that it replaces, such as a per-stage recompute plan
/// under a new `training.recompute`, so that no later setting is silently outranked.
/// Each key set is credited to `origin`, unless the patch's own provenance.origins says more.
Scenario layered(const Scenario& base, const Json& patch, const Origin& origin = Origin::user());

/// Sets one dotted key; null unsets it.
Scenario withSetting(const Scenario& base, std::string_view key, const Json& value,
                     const Origin& origin = Origin::user());

/// The value given for a dotted key in writeScenario()'s form, or null.
Json valueAt(const Json& scenario, std::string_view key);

/// Where a dotted key lies in a scenario's JSON.
nlohmann::json_pointer<std::string> pointerTo(std::string key);

/// Whether the key is `parent` or lies under it.
bool isKeyWithin(std::string_view key, std::string_view parent);

/// Every dotted key that holds something other than an object, provenance aside.
std::vector<std::string> leafKeys(const Json& scenario);

Origin originOf(const Scenario& scenario, std::string_view key);

/// The key as the file that its value came from spells it.
std::string spellingOf(const Scenario& scenario, std::string_view key);

} // namespace bubblescope
