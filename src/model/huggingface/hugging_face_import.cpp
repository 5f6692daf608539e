#include "base/text.h"
#include "model/huggingface/config_shape.h"
#include "model/huggingface/family_rules.h"
#include "model/huggingface/formula.h"
#include "scenario/importer.h"

namespace bubblescope {
namespace {

ModelConfig languageModelOf(const Source& source) {
    const ConfigValue root = source.root();
    const ConfigValue nested =
        root.firstOf({"text_config", "llm_config", "language_config", "thinker_config.text_config"});
    const ConfigValue text = nested ? nested : root;
    const ConfigValue usualText = ModelConfig({root}, root["model_type"]).family()["vision.usual_text"];
    return {{text, text["attn_config"], text["ffn_config"], text["moe"], root},
            text["model_type"]
                .otherwise(usualText)
                .otherwise(root["model_type"])
                .otherwise(root["architectures"].isOn() ? root["architectures"].items()[0] : ConfigValue())};
}

bool isHuggingFaceConfig(const Source& source) {
    const ModelConfig config = languageModelOf(source);
    return source.syntax() == Syntax::JsonText &&
           (config.type() || source.root()["architectures"] || (layerCountOf(config) && hiddenSizeOf(config)));
}

void nameHuggingFaceModel(const Source& source, Patch& patch) {
    const ConfigValue path = source.root()["_name_or_path"];
    const std::string given = path.text();
    const std::string_view last = splitAt(given, "/\\").back();
    if (last.size() > 2) {
        patch.set("model.name", last, path);
    } else {
        patch.set("model.name", source.title(), "its path");
    }
}

/// The entry of the whole model names its kind of tower, and has the formulas for the projector.
void readVisionTower(const ConfigValue& root, Patch& patch) {
    const ConfigValue section =
        root.firstOf({"vision_config", "visual", "vision_encoder", "thinker_config.vision_config"});
    const ModelConfig whole({section, root}, root["model_type"]);
    const ConfigValue entry = whole.family()["vision"];
    const ConfigValue fixedKind = entry["tower"];
    ModelConfig tower({section}, fixedKind ? fixedKind : section["model_type"].otherwise(entry["usual_tower"]));
    if (!section || !entry || !tower.family()["tower"]) {
        return patch.unpriced(section, "It adds a vision tower of a kind that is not in the table of families.",
                              "model");
    }
    tower.assumeDefaultSizes();
    applyFormulas(tower.family()["tower"], "model.vision.", tower, patch);
    noteUnfollowedKeys(tower, patch);
    for (const Key size : {Key("model.vision.layers"), Key("model.vision.hidden"), Key("model.vision.heads"),
                           Key("model.vision.ffn_hidden")}) {
        if (patch.at(size).is_null()) {
            return patch.unpriced(section, "It does not give the tower's layers, widths and heads.", "model");
        }
    }
    applyFormulas(entry["projector"], "model.vision.", whole, patch);
}

/// A config that holds its language model in a section may add anything around it.
void readWrapper(const ConfigValue& root, const ModelConfig& text, Patch& patch) {
    const ModelConfig whole({root}, root["model_type"]);
    if (!whole.type() || whole.type().text() == text.type().text()) {
        return;
    }
    if (!whole.isKnownFamily()) {
        patch.unpriced(
            "model_type",
            fmt::format("'{}' is not in the table of families, so what it adds to its language model is not known.",
                        excerpt(whole.type().text())),
            "model");
    }
    if (const ConfigValue rule = whole.family()["vision.tied"]) {
        patch.set("model.tied_embeddings", isTruthy(familyValue(rule.json(), whole, patch)), whole.type());
    } else {
        patch.copyFlag("model.tied_embeddings", whole.find({"tie_word_embeddings"}),
                       patch.at("model.tied_embeddings") == true);
    }
}

std::vector<Patch> readHuggingFaceConfig(const Source& source, const ImportContext& /*context*/) {
    ModelConfig config = languageModelOf(source);
    config.assumeDefaultSizes();
    const ConfigValue root = source.root();
    Patch patch(source.name());
    nameHuggingFaceModel(source, patch);
    readModelShape(config, patch);
    patch.replaceModel({"vocab_multiple"});
    if (!config.type() && !root["dim"]) { // Meta's and Mistral's params.json name no family.
        patch.unpriced("model_type", "It is missing, so the layers could only be guessed to be a Llama's.", "model");
    }
    readWrapper(root, config, patch);
    readVisionTower(root, patch);
    patch.unpriced(root.firstOf({"audio_config", "thinker_config.audio_config"}),
                   "It adds an audio tower to the language model.", "model");
    if (!root["text_config"]) {
        patch.warnOfMisspeltKeys(root, {"num_hidden_layers", "hidden_size", "intermediate_size", "num_attention_heads",
                                        "num_key_value_heads", "vocab_size", "tie_word_embeddings"});
    }
    return {patch};
}

} // namespace

const Importer& huggingFaceImporter() {
    static constexpr Importer importer{"Hugging Face config.json", isHuggingFaceConfig, readHuggingFaceConfig, false,
                                       true};
    return importer;
}

} // namespace bubblescope
