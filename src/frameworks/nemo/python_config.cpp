#include "frameworks/nemo/python_config.h"

namespace bubblescope {

std::string classOf(const ConfigValue& object) {
    const std::string target = object["_target_"].text();
    return target.substr(target.rfind('.') + 1);
}

void addAdapters(const ConfigValue& peft, PythonSettings& settings) {
    if (!peft.isOn()) {
        return;
    }
    settings.set("peft", peft.json().is_object() ? Json(classOf(peft)) : peft.json(), peft.name());
    settings.set("lora_r", peft["dim"].integerOr(32, 1), peft["dim"].name());
    const ConfigValue modules = peft["target_modules"];
    settings.set("lora_target_modules", modules ? modules.json() : Json("all-linear"), modules.name());
}

void dropImpossibleOverlaps(PythonSettings& settings) {
    if (const ConfigValue degree = settings["tensor_model_parallel_size"];
        degree.integerOr(1) == 1 || !settings["sequence_parallel"].isOn()) {
        settings.imply("tp_comm_overlap", false, degree);
    }
}

} // namespace bubblescope
