#include "base/text.h"
#include "model/huggingface/config_shape.h"
#include "scenario/importer.h"

namespace bubblescope {
namespace {

ModelConfig languageModelOf(const Source& source) {
    const ConfigValue root = source.root();
    const ConfigValue nested =
        root.firstOf({"text_config", "llm_config", "language_config", "thinker_config.text_config"});
    const ConfigValue text = nested ? nested : root;
    return {{text, text["attn_config"], text["ffn_config"], text["moe"], root},
            text["model_type"]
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
    for (const ConfigValue& tower : {root.firstOf({"vision_config", "visual", "thinker_config.vision_config"}),
                                     root.firstOf({"audio_config", "thinker_config.audio_config"})}) {
        patch.unpriced(tower,
                       fmt::format("It adds {} tower to the language model.",
                                   tower.name().ends_with("audio_config") ? "an audio" : "a vision"),
                       "model");
    }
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
