#include "frameworks/megatron/megatron_args.h"

#include "base/text.h"
#include "syntax/shell/unknown_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace bubblescope {
namespace {

constexpr auto flagsThatShapeARun = std::to_array<std::string_view>(
    {"--num-layers", "--hidden-size", "--num-attention-heads", "--seq-length", "--micro-batch-size",
     "--global-batch-size", "--tensor-model-parallel-size", "--pipeline-model-parallel-size",
     "--pipeline-model-parallel-layout", "--expert-model-parallel-size", "--recompute-granularity"});

struct FlagOfSetting {
    std::string_view name;
    std::string_view flag;
    bool isOpposite = false;
};

/// The settings of a log, of NeMo and of Megatron's YAML whose flag is not their own name with dashes.
constexpr auto flagsOfSettings = std::to_array<FlagOfSetting>({
    {"add_bias_linear", "--disable-bias-linear", true},
    {"bias", "--disable-bias-linear", true},
    {"add_position_embedding", "--no-position-embedding", true},
    {"share_embeddings_and_output_weights", "--untie-embeddings-and-output-weights", true},
    {"overlap_p2p_comm", "--no-overlap-p2p-communication", true},
    {"virtual_pipeline_model_parallel_size", "--num-virtual-stages-per-pipeline-rank"},
    {"num_layers_in_first_pipeline_stage", "--decoder-first-pipeline-num-layers"},
    {"num_layers_in_last_pipeline_stage", "--decoder-last-pipeline-num-layers"},
    {"microbatch_group_size_per_vp_stage", "--microbatch-group-size-per-virtual-pipeline-stage"},
    {"activations_checkpoint_granularity", "--recompute-granularity"},
    {"activations_checkpoint_method", "--recompute-method"},
    {"activations_checkpoint_num_layers", "--recompute-num-layers"},
    {"num_moe_experts", "--num-experts"},
    {"qkv_bias", "--add-qkv-bias"},
    {"override_vocab_size", "--vocab-size"},
    {"ub_tp_comm_overlap", "--tp-comm-overlap"},
    {"use_flash_attention", "--use-flash-attn"},
    {"gated_linear_unit", "--glu-activation"},
    {"fp8", "--fp8-format"},
});

std::string withDashes(std::string_view name) {
    std::string flag(name);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

/// A value that passed through a string keeps the quotes and escapes that were meant for a second shell.
std::string bareValue(std::string_view word) {
    std::string value(word);
    std::erase_if(value, [](char character) { return character == '"' || character == '\'' || character == '\\'; });
    return value;
}

/// Such as MODEL_ARGS. One for extras is mostly left unset on purpose.
bool isNamedForFlags(std::string_view variable) {
    const std::string name = lowerCase(variable);
    const auto holds = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    return (name.ends_with("args") || name.ends_with("opts") || holds("option") || name.ends_with("flags")) &&
           !holds("extra");
}

} // namespace

void MegatronArgs::set(const std::string& flag, Json value, std::string theirName) {
    std::vector<std::string> lacking;
    if (value.is_string()) {
        lacking = markedVariables(value.get_ref<const std::string&>());
        value = bareValue(value.get_ref<const std::string&>());
    }
    Argument& argument = m_arguments[flag] = {{}, std::move(theirName), std::move(lacking)};
    argument.values.push_back(std::move(value));
}

void MegatronArgs::noteStrayWord(std::string_view word, bool isAValue) {
    for (const std::string& name :
         withoutMarks(word).size() <= 1 ? markedVariables(word) : std::vector<std::string>()) {
        if (isNamedForFlags(name) || (!isAValue && name.empty() && isUnknownResult(word))) {
            m_flagSources.insert(name);
        }
    }
    for (const std::string_view dash : {"-", "\u2013", "\u2014", "\u2212"}) {
        if (word.starts_with(dash) && mentionsMegatronFlag(fmt::format("--{}", word.substr(dash.size())))) {
            m_misdashed = word;
        }
    }
}

std::set<std::string> MegatronArgs::unknownFlagSources() const {
    std::set<std::string> sources = m_flagSources;
    for (const auto& [flag, argument] : m_arguments) {
        // What follows a flag that takes no value.
        if (m_switches.contains(flag) && !m_asked.contains(flag) && argument.lacking == std::vector<std::string>{""} &&
            isUnknownResult(ConfigValue(argument.values.data(), "").text())) {
            sources.emplace();
        }
    }
    return sources;
}

void MegatronArgs::addCommandLine(std::string_view line) {
    std::string flag;
    bool hasValue = false;
    bool followsProgram = false;
    for (const std::string_view piece : splitAt(line, " \t\n")) {
        const std::string word = bareValue(piece);
        // An optional variable that is not set, next to a flag, adds nothing.
        if (const std::size_t start = word.find("--");
            start != std::string::npos && withoutMarks(word.substr(0, start)).empty()) {
            const std::size_t equals = word.find('=', start);
            hasValue = equals != std::string::npos;
            const std::string written = withoutMarks(word.substr(start, equals - start));
            flag = withDashes(written);
            set(flag, hasValue ? word.substr(equals + 1) : "", written);
        } else if (!word.empty()) {
            noteStrayWord(word, flag.empty() ? !followsProgram : !hasValue);
            followsProgram = followsProgram || word.ends_with(".py");
            if (!flag.empty() && !std::exchange(hasValue, true)) {
                set(flag, word, m_arguments[flag].theirName);
            } else if (!flag.empty() && markedVariables(word).empty()) {
                m_arguments[flag].values.emplace_back(word);
            }
        }
    }
}

void MegatronArgs::addSetting(std::string_view name, const Json& value, const std::string& theirName) {
    const auto* special = std::ranges::find(flagsOfSettings, name, &FlagOfSetting::name);
    const bool isSpecial = special != flagsOfSettings.end();
    const std::string flag = isSpecial ? std::string(special->flag) : "--" + withDashes(name);
    if (isSpecial && special->isOpposite ? value == false : !value.is_null() && value != false) {
        set(flag, value, theirName);
    }
}

bool MegatronArgs::has(std::string_view flag) const {
    m_lookedAt.emplace(flag);
    return m_arguments.contains(flag);
}

ConfigValue MegatronArgs::optional(std::string_view flag) const {
    m_lookedAt.emplace(flag);
    const auto found = m_arguments.find(flag);
    if (found == m_arguments.end()) {
        return {nullptr, std::string(flag)};
    }
    const Argument& argument = found->second;
    return {argument.lacking.empty() ? argument.values.data() : nullptr, argument.theirName};
}

ConfigValue MegatronArgs::firstOf(std::initializer_list<std::string_view> flags) const {
    const auto* found = std::ranges::find_if(flags, [&](std::string_view flag) { return has(flag); });
    const std::string_view flag = found == flags.end() ? *flags.begin() : *found;
    m_asked.emplace(flag);
    return optional(flag);
}

ConfigValue MegatronArgs::anyOf(std::initializer_list<std::string_view> flags) const {
    static const Json present = true;
    for (const std::string_view flag : flags) {
        if (has(flag)) {
            m_switches.emplace(flag);
            return {&present, optional(flag).name()};
        }
    }
    return {nullptr, std::string(*flags.begin())};
}

std::string MegatronArgs::joined(std::string_view flag) const {
    std::string text;
    if (firstOf({flag})) {
        for (const Json& value : m_arguments.find(flag)->second.values) {
            text += (text.empty() ? "" : " ") + ConfigValue(&value, "").text();
        }
    }
    return text;
}

std::vector<MegatronArgs::Unknown> MegatronArgs::unknownNeeded() const {
    std::vector<Unknown> unknown;
    for (const auto& [flag, argument] : m_arguments) {
        if (!argument.lacking.empty() && m_asked.contains(flag)) {
            unknown.push_back({flag, argument.theirName, argument.lacking});
        }
    }
    return unknown;
}

std::vector<std::string> MegatronArgs::unreadFlags() const {
    std::vector<std::string> flags;
    for (const auto& [flag, argument] : m_arguments) {
        const auto mentions = [name = lowerCase(flag)](std::initializer_list<std::string_view> parts) {
            return std::ranges::any_of(parts,
                                       [&](std::string_view part) { return name.find(part) != std::string::npos; });
        };
        if (!m_lookedAt.contains(flag) && mentions({"paral", "pipel", "recomp", "num-layer", "-batch-size"}) &&
            !mentions({"ckpt", "eval", "valid", "rampup", "schedule", "init", "split-rank", "allreduce"})) {
            flags.push_back(argument.theirName);
        }
    }
    return flags;
}

std::string MegatronArgs::outline() const {
    std::string text;
    for (const auto& [flag, argument] : m_arguments) {
        const std::string value = ConfigValue(argument.values.data(), "").text();
        if (flag != "--node-rank" && value.find('/') == std::string::npos) {
            text += fmt::format("{} {} ", flag, value);
        }
    }
    return text;
}

int MegatronArgs::shapingFlags() const {
    return static_cast<int>(
        std::ranges::count_if(flagsThatShapeARun, [&](std::string_view flag) { return has(flag); }));
}

bool mentionsMegatronFlag(std::string_view text) {
    return std::ranges::any_of(flagsThatShapeARun,
                               [&](std::string_view flag) { return text.find(flag) != std::string_view::npos; });
}

} // namespace bubblescope
