#include "frameworks/sapp/sapp_modes.h"
#include "scenario/importer.h"

namespace bubblescope {
namespace {

bool isSappLayers(const Source& source) {
    return source.root()["layers_description"].isWritten();
}

double nonNegative(const ConfigValue& value) {
    if (value.number() < 0) {
        value.refuseAsNot("zero or more");
    }
    return value.number();
}

double sappForward(const ConfigValue& layer) {
    return nonNegative(layer["forward_time"] ? layer["forward_time"] : layer["time"]);
}

/// The whole backward in a mode. SAPP takes a time of 0 for none, and spells recompute_time with a space after it.
double sappBackward(const ConfigValue& layer, const SappMode& mode) {
    const ConfigValue measured = layer.firstOf({mode.timeKey, std::string(mode.timeKey) + ' '});
    if (measured.isOn()) {
        return nonNegative(measured);
    }
    const double plain = layer["backward_time"].isOn() ? nonNegative(layer["backward_time"])
                                                       : 2 * nonNegative(layer.firstOf({"time", "forward_time"}));
    return plain * (1 + layer[mode.coefficientKey].numberOr(mode.usualCoefficient));
}

Json sappBody(const ConfigValue& layer, Patch& patch) {
    const double backward = sappBackward(layer, sappModes[0]);
    Json body{{"name", layer["name"].text()},
              {"count", layer["nb_layer"].integer(1, limits::layers)},
              {"forward", sappForward(layer)},
              {"backward", backward},
              {"parameter_memory", layer["memory_parameter"].numberOr(0)}};
    if (const ConfigValue weights = layer["memory_parameter"]; weights.numberOr(0) < 0) {
        patch.warn("layer_profile.body", "{} is negative, so each layer frees memory. Check its sign.", weights.name());
    }
    for (const SappMode& mode : sappModes) {
        if (const ConfigValue memory = layer[mode.memoryKey]) {
            const double extra = sappBackward(layer, mode) - backward;
            if (extra < 0) {
                patch.warn("layer_profile.body",
                           "{} is less than the plain backward, which is used instead. It should be "
                           "the whole backward, recompute included.",
                           layer[mode.timeKey].name());
            }
            body[std::string(nameOf(mode.mode))] = {{"extra_time", std::max(extra, 0.0)},
                                                    {"activation_memory", nonNegative(memory)}};
        }
    }
    return body;
}

/// All the HEAD entries join the first stage, and all the TAIL entries the last.
void addToEnd(const ConfigValue& layer, Json& end) {
    const int count = layer["nb_layer"].integerOr(1, 0, limits::layers);
    if (end.is_null()) {
        end["name"] = layer["name"].text();
    }
    const auto add = [&](const char* key, double value) { end[key] = end.value(key, 0.0) + count * value; };
    add("forward", sappForward(layer));
    add("backward", sappBackward(layer, sappModes[0]));
    add("parameter_memory", layer["memory_parameter"].numberOr(0));
}

std::vector<Patch> readSappLayers(const Source& source, const ImportContext& /*context*/) {
    const ConfigValue list = source.root()["layers_description"];
    Patch patch(source.name());
    Json head;
    Json body;
    Json tail;
    int index = 0;
    for (const Json& entry : list.json()) {
        const ConfigValue layer(&entry, fmt::format("{}[{}]", list.name(), index++));
        const std::string type = layer["type"].word();
        if (type == "body") {
            body.push_back(sappBody(layer, patch));
        } else if (type == "head" || type == "tail") {
            addToEnd(layer, type == "head" ? head : tail);
        } else {
            layer["type"].refuseAsNot("HEAD, BODY or TAIL");
        }
    }
    if (body.is_null()) {
        refuse("", "layers_description has no entry of type BODY. Add the layers to place.");
    }
    patch.set("layer_profile.head", head, list);
    patch.set("layer_profile.body", body, list);
    patch.set("layer_profile.tail", tail, list);
    const ConfigValue constant = source.root()["stage_const_mem"];
    patch.set("layer_profile.constant_memory", constant.numberOr(0), constant);
    return {patch};
}

} // namespace

const Importer& sappLayersImporter() {
    static constexpr Importer importer{"SAPP layer profile", isSappLayers, readSappLayers};
    return importer;
}

} // namespace bubblescope
