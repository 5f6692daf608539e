#include "base/text.h"
#include "frameworks/megatron/megatron_flags.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_patch.h"
#include "scenario/importer.h"
#include "syntax/log/log_lines.h"
#include "syntax/shell/unknown_value.h"
#include "syntax/yaml/yaml_text.h"

namespace bubblescope {
namespace {

bool isMegatronLog(const Source& source) {
    const auto holds = [&](std::string_view part) { return source.text().find(part) != std::string::npos; };
    return source.syntax() != Syntax::JsonText && (holds("hidden_size ....") || holds("bf16 ...."));
}

constexpr std::string_view unpaddedVocabulary = "padded vocab (size: ";

bool endsArguments(std::string_view line) {
    return line.find("end of arguments") != std::string_view::npos;
}

/// The name and the value of "name ..... value", after whatever a launcher put before it.
std::pair<std::string_view, std::string_view> argumentIn(std::string_view line) {
    const std::size_t dots = std::min(line.find(" .."), line.size());
    const std::string_view before = line.substr(0, dots);
    const std::string_view value = line.substr(std::min(line.find_first_not_of('.', dots + 1), line.size()));
    return {value.starts_with(' ') ? before.substr(before.find_last_of(" \t:]") + 1) : "", trimmed(value)};
}

std::string argumentLine(std::string_view line) {
    const auto [name, value] = argumentIn(line);
    return !name.empty() ? fmt::format("{} .... {}", name, value) : endsArguments(line) ? "end of arguments" : "";
}

MegatronArgs dumpedArgs(std::string_view text) {
    MegatronArgs args;
    bool hasEnded = false; // DeepSpeed goes on to print settings of its own in the same form.
    for (const std::string_view line : splitAt(text, "\n")) {
        hasEnded = hasEnded || endsArguments(line);
        if (const std::size_t vocabulary = line.find(unpaddedVocabulary); vocabulary != std::string_view::npos) {
            const std::string_view rest = line.substr(vocabulary + unpaddedVocabulary.size());
            args.set("--vocab-size", plainScalar(rest.substr(0, rest.find(')'))), "padded vocab (size)");
        } else if (const auto [name, printed] = argumentIn(line); !name.empty() && !hasEnded) {
            const auto value = withoutGluedOutput(printed);
            args.addSetting(name, value ? plainScalar(*value) : Json(unknownResult()), std::string(name));
        }
    }
    return args;
}

std::vector<Patch> readMegatronLog(const Source& source, const ImportContext& context) {
    MegatronArgs args = dumpedArgs(source.text());
    dropDerivedArgs(args);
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
    // The arguments stand in the order of their names.
    if (!endsArguments(source.text()) && !args.has("--world-size")) {
        patch.unpriced(
            "later-arguments",
            "The log is cut off before 'end of arguments', so the later ones are not known. Give the whole log.");
    }
    return {patch};
}

} // namespace

const Importer& megatronLogImporter() {
    static constexpr Importer importer{"Megatron-LM log", isMegatronLog, readMegatronLog, true};
    return importer;
}

const LogFormat& megatronLog() {
    constexpr double gibInMib = 1.0 / 1024;
    // The batch comes first, as a change of it sets the earlier steps aside.
    static const LogFormat format{.opening = "- arguments -",
                                  .settingIn = argumentLine,
                                  .isLast = endsArguments,
                                  .laterSetting = unpaddedVocabulary,
                                  .marks = {{"global batch size:", Logged::GlobalBatch, 1, "elapsed time"},
                                            {"elapsed time per iteration (ms):", Logged::StepSeconds, 1e-3},
                                            {"elapsed time per iteration (s):", Logged::StepSeconds},
                                            {"max allocated:", Logged::AllocatedGib, gibInMib, "(MB)"},
                                            {"max reserved:", Logged::ReservedGib, gibInMib, "(MB)"}}};
    return format;
}

} // namespace bubblescope
