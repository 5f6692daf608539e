#include "frameworks/megatron/megatron_flags.h"
#include "frameworks/nemo/nemo_files.h"
#include "syntax/edit/document_edit.h"

#include <map>

namespace bubblescope {

std::vector<Assignment> asNemoKeys(Assignments flags, const ConfigValue& root) {
    static const OptionTable table("nemo");
    static const std::map<std::string, std::string> renamed{{"nnodes", "trainer.num_nodes"},
                                                            {"nproc_per_node", "trainer.devices"},
                                                            {"seq_length", "model.encoder_seq_length"},
                                                            {"overlap_grad_reduce", "model.optim.overlap_grad_sync"},
                                                            {"overlap_param_gather", "model.optim.overlap_param_sync"},
                                                            {"fp8", ""}};
    std::vector<Assignment> settings = asPythonSettings(flags, root, [](const std::string& name) {
        const std::string key = "model." + name;
        if (renamed.contains(name)) {
            return renamed.at(name);
        }
        return table.knows(key) || name == "recompute_modules" ? key : "";
    });
    const bool isSharded = root["model.optim.name"].word().find("distributed") != std::string::npos;
    for (const auto& [flag, value, written] : flags) {
        if (flag == "--seq-length" && root["model.data.seq_length"].json().is_number()) {
            settings.push_back({"model.data.seq_length", value});
        } else if (flag == "--use-distributed-optimizer" && isSharded == value.is_null()) {
            settings.push_back({"model.optim.name", isSharded ? "fused_adam" : "distributed_fused_adam"});
        } else if (flag == "--fp8-format") {
            settings.push_back(withDefault("model.fp8", !value.is_null(), false));
        } else if ((flag == "--bf16" || flag == "--fp16") && !value.is_null() &&
                   root["trainer.precision"].word().starts_with("bf") != (flag == "--bf16")) {
            settings.push_back({"trainer.precision", flag == "--bf16" ? "bf16-mixed" : "16-mixed"});
        }
    }
    return settings;
}

std::string editedNemoConfig(const Source& source, Assignments flags, const Environment& /*variables*/) {
    return editedYaml(source.text(), asNemoKeys(flags, source.root()));
}

} // namespace bubblescope
