#include "frameworks/torchtitan/torchtitan_flavors.h"

#include "base/resources.h"
#include "base/text.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

const Json& titanFamilies() {
    static const Json families = resourceJson("formats", "torchtitan_flavors");
    return families;
}

Json modelOfEntry(const Json& entry) {
    return entry.is_string() ? resourceJson("models", entry.get<std::string>()) : entry;
}

} // namespace

Json modelOfFlavor(const std::string& family, std::string flavor) {
    for (const std::string_view suffix : {"_attn", "_flex", "_varlen", "_irope"}) {
        if (flavor.ends_with(suffix)) {
            flavor.resize(flavor.size() - suffix.size());
        }
    }
    for (const auto& item : titanFamilies().items()) {
        for (const auto& entry : item.value().items()) {
            // Experiments add to the name: simple_fsdp.llama3.
            if (family.find(item.key()) != std::string::npos && lowerCase(entry.key()) == flavor) {
                return modelOfEntry(entry.value());
            }
        }
    }
    return nullptr;
}

std::optional<std::pair<std::string, std::string>> flavorOfModel(const Model& model) {
    for (const auto& item : titanFamilies().items()) {
        for (const auto& entry : item.value().items()) {
            const Json shape = modelOfEntry(entry.value());
            const bool isGone = item.key() == "llama2"; // Only the first releases had it.
            if (!isGone && shape.value("layers", 0) == model.layers && shape.value("hidden", 0) == model.hidden &&
                shape.value("vocab", 0) == model.vocab && shape.value("experts", 0) == *model.experts) {
                return std::pair(item.key(), entry.key());
            }
        }
    }
    return std::nullopt;
}

} // namespace bubblescope
