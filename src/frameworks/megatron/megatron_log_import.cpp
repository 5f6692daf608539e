#include "base/text.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_patch.h"
#include "scenario/importer.h"
#include "syntax/yaml/yaml_text.h"

namespace bubblescope {
namespace {

bool isMegatronLog(const Source& source) {
    const auto holds = [&](std::string_view part) { return source.text().find(part) != std::string::npos; };
    return source.syntax() != Syntax::JsonText && holds("hidden_size ....") && holds("num_attention_heads ....");
}

/// Reads "name ..... value", after whatever a launcher put before it. A restarted job's last dump counts.
MegatronArgs dumpedArgs(std::string_view text) {
    constexpr std::string_view unpadded = "padded vocab (size: ";
    MegatronArgs args;
    bool hasEnded = false; // DeepSpeed goes on to print settings of its own in the same form.
    for (const std::string_view line : splitAt(text, "\n")) {
        if (line.find("---- arguments ----") != std::string_view::npos) {
            args = {};
            hasEnded = false;
        } else if (line.find("end of arguments") != std::string_view::npos) {
            hasEnded = true;
        } else if (const std::size_t vocabulary = line.find(unpadded); vocabulary != std::string_view::npos) {
            const std::string_view rest = line.substr(vocabulary + unpadded.size());
            args.set("--vocab-size", plainScalar(rest.substr(0, rest.find(')'))), "padded vocab (size)");
        } else if (const std::size_t dots = line.find(" ."); dots != std::string_view::npos && !hasEnded) {
            const std::string_view before = line.substr(0, dots);
            const std::string_view name = before.substr(before.find_last_of(" \t:]") + 1);
            const std::string_view value = line.substr(std::min(line.find_first_not_of('.', dots + 1), line.size()));
            if (value.starts_with(' ')) {
                args.addSetting(name, plainScalar(trimmed(value)), std::string(name));
            }
        }
    }
    return args;
}

std::vector<Patch> readMegatronLog(const Source& source, const ImportContext& context) {
    MegatronArgs args = dumpedArgs(source.text());
    // The dump shows what Megatron derived beside what it was given, and the defaults of features that are off.
    if (args.has("--pipeline-model-parallel-layout")) {
        args.erase("--num-virtual-stages-per-pipeline-rank");
    } else if (args.has("--num-virtual-stages-per-pipeline-rank")) {
        args.erase("--num-layers-per-virtual-pipeline-stage");
    }
    if (!args.has("--num-virtual-stages-per-pipeline-rank") && !args.has("--pipeline-model-parallel-layout")) {
        args.erase("--no-overlap-p2p-communication");
    }
    if (const std::string experts = args["--num-experts"].text();
        experts.starts_with('[')) { // Megatron-DeepSpeed's list.
        args.set("--num-experts", experts.substr(1, experts.find_first_of(",]") - 1), "num_experts");
    }
    if (!args.has("--transformer-impl")) {
        args.set("--transformer-impl", "local", "no transformer_impl");
    }
    // Before recompute_granularity existed, a method alone meant full recompute.
    if (const ConfigValue method = args["--recompute-method"];
        method.name() == "activations_checkpoint_method" && !args.has("--recompute-granularity")) {
        args.set("--recompute-granularity", "full", method.name());
    }
    Patch patch = megatronPatch(source, args, context.whole);
    markAsOfOtherRelease(patch);
    megatronOptions().judge(args.options(), Strangers::PassedOver, patch);
    return {patch};
}

} // namespace

const Importer& megatronLogImporter() {
    static constexpr Importer importer{"Megatron-LM log", isMegatronLog, readMegatronLog, true};
    return importer;
}

} // namespace bubblescope
