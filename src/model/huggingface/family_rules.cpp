#include "model/huggingface/family_rules.h"

#include "base/resources.h"
#include "base/text.h"
#include "model/huggingface/formula.h"
#include "model/layer_pattern.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

class BlockReader {
public:
    BlockReader(const ModelConfig& config, const Patch& patch)
        : m_config(config), m_patch(patch), m_specs(config.family()["blocks"].json()) {}

    /// The layer's entry. A block whose sizes differ from its first use gets a name of its own.
    std::string entryOf(const Json& names, int layer) {
        std::string entry;
        for (const std::string_view group : splitAt(names.get_ref<const std::string&>(), " ")) {
            entry += entry.empty() ? "" : " ";
            for (const std::string_view name : splitAt(group, "+")) {
                entry += (entry.empty() || entry.ends_with(' ') ? "" : "+") + nameOf(std::string(name), layer);
            }
        }
        return entry;
    }

    [[nodiscard]] const Json& blocks() const { return m_blocks; }

private:
    std::string nameOf(const std::string& name, int layer) {
        if (!m_specs.contains(name)) {
            return name;
        }
        Json spec = Json::object();
        for (const auto& field : m_specs.at(name).items()) {
            if (Json value = familyValue(field.value(), m_config, m_patch, layer); !value.is_null()) {
                spec[field.key()] = std::move(value);
            }
        }
        for (int variant = 1; !spec.empty(); ++variant) {
            std::string own = variant == 1 ? name : name + '-' + std::to_string(variant);
            if (variant == 2 && !spec.contains("kind")) {
                spec["kind"] = kindNamed(name);
            }
            if (m_blocks.value(own, spec) == spec) {
                m_blocks[own] = spec;
                return own;
            }
        }
        return name;
    }

    const ModelConfig& m_config;
    const Patch& m_patch;
    const Json& m_specs;
    Json m_blocks = Json::object();
};

/// The shortest list that gives this one when it repeats.
std::vector<std::string> shortestPeriod(std::vector<std::string> entries) {
    constexpr std::size_t longestPeriod = 64;
    for (std::size_t period = 1; period <= longestPeriod && 2 * period <= entries.size(); ++period) {
        if (std::equal(entries.begin() + static_cast<std::ptrdiff_t>(period), entries.end(), entries.begin())) {
            entries.resize(period);
        }
    }
    return entries;
}

const Json& shapeKeys() {
    static const Json keys = resourceJson("formats", "shape_keys");
    return keys;
}

} // namespace

Json familyValue(const Json& entry, const ModelConfig& config, const Patch& patch, int layer) {
    return !entry.is_string() ? entry
                              : formulaValue(entry.get_ref<const std::string&>(), [&](std::string_view name) -> Json {
                                    if (name == "i") {
                                        return layer;
                                    }
                                    return name.starts_with("model.") ? patch.at(Key::checked(std::string(name)))
                                                                      : config.find({name}).json();
                                });
}

void applyFormulas(const ConfigValue& formulas, std::string_view prefix, const ModelConfig& config, Patch& patch) {
    for (const auto& item : formulas.json().items()) {
        if (Json value = familyValue(item.value(), config, patch); !value.is_null()) {
            patch.set(Key::checked(std::string(prefix) + item.key()), std::move(value), config.type());
        }
    }
}

void readLayerBlocks(const ModelConfig& config, int layers, Patch& patch) {
    static const Json usual =
        "'attention mlp' if not layer_types or not model.sliding_window else 'full mlp' if layer_types[i] == "
        "'full_attention' else 'sliding mlp' if layer_types[i] in ['sliding_attention', 'chunked_attention'] else null";
    const ConfigValue& family = config.family();
    const ConfigValue types = config.find({"layer_types"});
    BlockReader reader(config, patch);
    const auto entriesBy = [&](const Json& formula, int count) {
        std::vector<std::string> entries;
        for (int layer = 0; layer < count; ++layer) {
            const Json names = familyValue(formula, config, patch, layer);
            if (!names.is_string()) {
                patch.unpriced(types ? types.name() : "model_type",
                               fmt::format("Layer {} is of no kind that this family is known to have.", layer),
                               "model");
                return std::vector<std::string>();
            }
            entries.push_back(reader.entryOf(names, layer));
        }
        return entries;
    };
    const std::vector<std::string> entries =
        shortestPeriod(entriesBy(family["layer"] ? family["layer"].json() : usual, layers));
    const int every = patch.countAt("model.full_attention_every").value_or(0);
    bool isPlain = true;
    for (int layer = 0; layer < layers && !entries.empty(); ++layer) {
        const std::string& entry = entries[layer % entries.size()];
        isPlain = isPlain &&
                  (entry == "attention mlp" || entry == (every > 0 && (layer + 1) % every == 0       ? "full mlp"
                                                         : patch.countAt("model.sliding_window") > 0 ? "sliding mlp"
                                                                                                     : "full mlp"));
    }
    if (!isPlain) {
        patch.set("model.layer_blocks", entries, types.otherwise(config.type()));
    }
    if (const Json count = familyValue(family["mtp_layers"].json(), config, patch);
        count > 0 && count <= 64 && patch.countAt("model.mtp_layers") > 0) {
        patch.set("model.mtp_blocks", entriesBy(family["mtp_layer"].json(), count.get<int>()), config.type());
    }
    if (!reader.blocks().empty()) {
        patch.set("model.blocks", reader.blocks(), config.type());
    }
}

void noteUnfollowedKeys(const ModelConfig& config, Patch& patch) {
    const ConfigValue& family = config.family();
    for (const auto& item : family["unfollowed"].json().items()) {
        if (isTruthy(familyValue(item.value(), config, patch))) {
            patch.unpriced(item.key(), "With this value it changes the model's shape in a way that is not modelled.",
                           "model");
        }
    }
    const std::string formulas = family.json().dump(); // A key that the entry names is understood.
    for (const auto& item : shapeKeys().items()) {
        for (const std::string& key : item.value().get<std::vector<std::string>>()) {
            if (formulas.find(key) == std::string::npos) {
                patch.unpriced(config.find({key}),
                               fmt::format("It describes {}, which this family is not known to have.", item.key()),
                               "model");
            }
        }
    }
}

} // namespace bubblescope
