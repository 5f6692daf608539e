#include "scenario/layering.h"

#include "base/resources.h"
#include "base/text.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

struct Replacement {
    std::string_view key;
    std::string_view replaced;
};

/// Keys that say the same thing in another way; the later one wins.
constexpr auto replacements = std::to_array<Replacement>({
    {"training.recompute", "training.recompute_layers"},
    {"training.global_batch", "parallel.microbatches"},
    {"parallel.microbatches", "training.global_batch"},
    {"parallel.microbatches", "parallel.microbatches_per_run"},
    {"memory_limit", "memory_limit_library"},
    {"parallel.layers_per_stage", "parallel.layer_offsets"},
    {"parallel.layer_offsets", "parallel.layers_per_stage"},
    {"parallel.dp", "cluster.devices"},
    {"cluster.devices", "parallel.dp"},
    {"stages.backward", "stages.backward_ratio"},
    {"stages.backward_ratio", "stages.backward"},
    {"stages.backward", "stages.backward_input"},
    {"stages.backward", "stages.backward_weight"},
    {"stages.backward_ratio", "stages.backward_input"},
    {"stages.backward_ratio", "stages.backward_weight"},
});

template <class Document>
Document* findKey(Document& document, std::string_view key) {
    Document* node = &document;
    for (const std::string_view part : splitAt(key, ".")) {
        const auto found = node->find(std::string(part));
        if (found == node->end()) {
            return nullptr;
        }
        node = &*found;
    }
    return node;
}

bool setsKey(const Json& patch, std::string_view key) {
    const Json* value = findKey(patch, key);
    return value != nullptr && !value->is_null();
}

void collectLeaves(const Json& object, const std::string& prefix, std::vector<std::string>& keys) {
    for (const auto& item : object.items()) {
        const std::string key = prefix + item.key();
        if (!item.value().is_object()) {
            keys.push_back(key);
        } else if (key != "provenance") {
            collectLeaves(item.value(), key + '.', keys);
        }
    }
}

Json modelPreset(const std::string& name) {
    const auto text = resource("models", lowerCase(name));
    if (!text) {
        refuse("model", "there is no preset '{}'. {}", excerpt(name), suggestion(name, resourceNames("models")));
    }
    return Json::parse(*text);
}

std::vector<std::string> keysReplacedBy(const Json& patch) {
    std::vector<std::string> keys;
    for (const auto& [key, replaced] : replacements) {
        if (setsKey(patch, key) && !setsKey(patch, replaced)) {
            keys.emplace_back(replaced);
        }
    }
    if (const Json schedule = valueAt(patch, "parallel.schedule");
        schedule.is_string() && lowerCase(trimmed(schedule.get<std::string>())) != "custom") {
        keys.emplace_back("order");
    }
    if (setsKey(patch, "order")) {
        keys.emplace_back("parallel.schedule");
    }
    if (valueAt(patch, "model").is_string()) {
        keys.emplace_back("model");
    }
    return keys;
}

/// Whether the patch gives the key another value than it has, or than its default of 1.
bool resizes(const Json& document, const Json& patch, std::string_view key) {
    const Json before = valueAt(document, key);
    return setsKey(patch, key) && valueAt(patch, key) != (before.is_null() ? Json(1) : before);
}

/// A per-stage plan from an earlier layer that a new pp or vpp leaves the wrong shape.
bool outgrows(const Json& document, const Json& patch, std::string_view key) {
    const Json matrix = valueAt(document, key);
    if (!matrix.is_array() || setsKey(patch, key)) {
        return false;
    }
    const bool nested = matrix[0].is_array();
    const auto misfits = [&](std::string_view size, std::size_t length) {
        return !valueAt(document, "parallel.pp").is_null() && resizes(document, patch, size) &&
               valueAt(patch, size) != length;
    };
    return misfits("parallel.pp", nested ? matrix[0].size() : matrix.size()) ||
           misfits("parallel.vpp", nested ? matrix.size() : 1);
}

void forgetOrigins(Provenance& provenance, std::string_view key) {
    std::erase_if(provenance.origins, [&](const auto& entry) { return isKeyWithin(entry.first, key); });
}

void forget(Provenance& provenance, std::string_view key) {
    forgetOrigins(provenance, key);
    std::erase_if(provenance.notes, [&](const ImportNote& note) { return isKeyWithin(note.key, key); });
}

void unset(Json& document, Provenance& provenance, std::string_view key) {
    if (Json* value = findKey(document, key)) {
        *value = nullptr;
        forget(provenance, key);
    }
}

/// Lets a new pp, vpp, tp or cp take effect over a file that was written for other sizes.
void makeRoomForSizes(Json& document, Provenance& provenance, const Json& patch) {
    constexpr std::array factors{"parallel.tp", "parallel.cp", "parallel.pp"};
    if (setsKey(document, "cluster.devices") &&
        std::ranges::any_of(factors, [&](const char* key) { return resizes(document, patch, key); })) {
        unset(document, provenance, "parallel.dp");
    }
    const auto drop = [&](const char* key, const char* noteKey, const char* message) {
        unset(document, provenance, key);
        provenance.notes.push_back({Severity::Warning, noteKey, message});
    };
    const char* const evenSplit = "the earlier split was for another pp or vpp, so the layers are now split evenly.";
    for (const char* key : {"parallel.layers_per_stage", "parallel.layer_offsets"}) {
        if (outgrows(document, patch, key) && !setsKey(patch, "parallel.layers_per_stage") &&
            !setsKey(patch, "parallel.layer_offsets")) {
            drop(key, "parallel.layers_per_stage", evenSplit);
        }
    }
    if (!setsKey(patch, "training.recompute_layers") && std::ranges::any_of(recomputeModes, [&](RecomputeMode mode) {
            return outgrows(document, patch, fmt::format("training.recompute_layers.{}", nameOf(mode)));
        })) {
        drop("training.recompute_layers", "training.recompute",
             "the earlier per-stage recompute plan was for another pp or vpp, so it is dropped. Set this key, or "
             "balance again.");
    }
}

void appendProvenance(Provenance& provenance, const Provenance& added) {
    provenance.files.insert(provenance.files.end(), added.files.begin(), added.files.end());
    provenance.notes.insert(provenance.notes.end(), added.notes.begin(), added.notes.end());
    for (const auto& [name, value] : added.variables) {
        provenance.variables[name] = value;
    }
    for (const auto& [file, digest] : added.digests) {
        provenance.digests[file] = digest;
    }
    provenance.withheld.insert(provenance.withheld.end(), added.withheld.begin(), added.withheld.end());
    for (const auto& [key, origin] : added.origins) {
        provenance.origins[key] = origin;
    }
}

/// What was unpriced and still is, followed by what the patch adds.
std::vector<Unpriced> unpricedAfter(const Scenario& base, const Json& patch, const Json& document,
                                    const std::vector<Unpriced>& merged) {
    const Json* added = findKey(patch, "unpriced");
    std::vector<Unpriced> all = added != nullptr && added->is_null() ? std::vector<Unpriced>() : base.unpriced;
    const Json before = all.empty() ? Json() : writeSettings(base);
    std::erase_if(all, [&](const Unpriced& each) {
        if (each.key == "model") {
            const Json* model = findKey(patch, "model");
            return model != nullptr && !model->is_object();
        }
        return !each.key.empty() && valueAt(before, each.key) != valueAt(document, each.key);
    });
    for (const Unpriced& each : added != nullptr ? merged : std::vector<Unpriced>()) {
        if (std::ranges::find(all, each) == all.end()) {
            all.push_back(each);
        }
    }
    return all;
}

} // namespace

Scenario layered(const Scenario& base, const Json& patch, const Origin& origin) {
    Json expanded = patch;
    if (const Json* model = findKey(patch, "model"); model != nullptr && model->is_string()) {
        expanded["model"] = modelPreset(model->get<std::string>());
    }
    // Merging takes quadratic time in an object's keys, so a patch of unknown keys is refused before that.
    readScenario(expanded);

    Json document = writeSettings(base);
    Provenance provenance = base.provenance;
    for (const std::string& key : keysReplacedBy(patch)) {
        unset(document, provenance, key);
    }
    makeRoomForSizes(document, provenance, patch);
    const Json before = document;
    document.merge_patch(expanded);
    Scenario result = readScenario(document);
    result.unpriced = unpricedAfter(base, patch, document, result.unpriced);

    for (const std::string& key : leafKeys(expanded)) {
        // What was found in a file still holds when the user repeats its value.
        const bool repeats = origin.isUser() && valueAt(before, key) == valueAt(expanded, key);
        repeats ? forgetOrigins(provenance, key) : forget(provenance, key);
        if (setsKey(expanded, key) && !key.starts_with('$')) {
            provenance.origins[key] = origin;
        }
    }
    appendProvenance(provenance, result.provenance);
    result.provenance = std::move(provenance);
    return result;
}

Scenario withSetting(const Scenario& base, std::string_view key, const Json& value, const Origin& origin) {
    const auto parts = splitAt(key, ".");
    if (std::ssize(parts) > limits::nesting ||
        std::ranges::any_of(parts, [](std::string_view part) { return part.empty(); })) {
        refuse("", "'{}' is not a key. Write a dotted key, such as parallel.pp.", excerpt(key));
    }
    // Unsetting model.x must not leave an empty model behind where there was none.
    if (value.is_null() && valueAt(writeSettings(base), key).is_null()) {
        requireKnownKey(key);
        if (parts.size() > 1) {
            return base;
        }
    }
    Json patch;
    Json* node = &patch;
    for (const std::string_view part : parts) {
        node = &(*node)[std::string(part)];
    }
    *node = value;
    return layered(base, patch, origin);
}

Json::json_pointer pointerTo(std::string key) {
    std::ranges::replace(key, '.', '/');
    return Json::json_pointer('/' + key);
}

bool isKeyWithin(std::string_view key, std::string_view parent) {
    return key.starts_with(parent) &&
           (key.size() == parent.size() || key[parent.size()] == '.' || key[parent.size()] == '[');
}

Json valueAt(const Json& scenario, std::string_view key) {
    const Json* value = findKey(scenario, key);
    return value != nullptr ? *value : Json();
}

std::vector<std::string> leafKeys(const Json& scenario) {
    std::vector<std::string> keys;
    collectLeaves(scenario, "", keys);
    return keys;
}

Origin originOf(const Scenario& scenario, std::string_view key) {
    const auto& origins = scenario.provenance.origins;
    if (const auto found = origins.find(std::string(key)); found != origins.end()) {
        return found->second;
    }
    return valueAt(writeSettings(scenario), key).is_null() ? Origin() : Origin::user();
}

std::string spellingOf(const Scenario& scenario, std::string_view key) {
    const auto& origins = scenario.provenance.origins;
    const auto found = origins.find(std::string(key));
    return found == origins.end() || found->second.spelling.empty() ? std::string(key) : found->second.spelling;
}

} // namespace bubblescope
