#include "base/limits.h"
#include "base/text.h"
#include "frameworks/megatron/launch_script.h"
#include "frameworks/nemo/nemo_files.h"
#include "syntax/files.h"
#include "syntax/files_nearby.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"
#include "syntax/yaml/yaml_text.h"

#include <algorithm>

namespace bubblescope {
namespace {

// A script that starts NeMo 1 or its launcher names a YAML file, and overrides keys of it as `a.b=value`.

constexpr auto launcherStages = std::to_array<std::string_view>({"peft", "fine_tuning", "training"});

bool isHydraCommand(std::string_view command) {
    const auto holds = [command](std::string_view part) { return command.find(part) != std::string_view::npos; };
    return (holds("main.py") &&
            std::ranges::any_of(launcherStages,
                                [&](std::string_view stage) { return holds(fmt::format(" {}=", stage)); })) ||
           (holds("megatron_") && holds(".py ") && holds(" model.") && holds("="));
}

bool isHydraLaunch(const Source& source) {
    const auto holds = [&](std::string_view part) { return source.text().find(part) != std::string::npos; };
    return (holds("model.") || holds("trainer.") || holds(".sh")) && startsCommand(source, isHydraCommand);
}

struct HydraJob { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
    FoundCommand command;
    std::string prefix; ///< The launcher mounts the file under its stage's name.
    Json config;
};

/// The value of `name=value` or, for an option, of `name value`.
std::string valueAmong(const std::vector<std::string_view>& words, std::string_view name) {
    std::string value;
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (words[at].starts_with(name) && words[at].substr(name.size()).starts_with('=')) {
            value = words[at].substr(name.size() + 1);
        } else if (words[at] == name && name.starts_with("--") && at + 1 < words.size()) {
            value = words[at + 1];
        }
    }
    return value;
}

/// Where the command's YAML file lies in its checkout. Sets the job's prefix.
std::string configNamedBy(const std::vector<std::string_view>& words, HydraJob& job) {
    const std::string stages = valueAmong(words, "stages");
    for (const std::string_view stage : launcherStages) {
        if (const std::string name = valueAmong(words, stage);
            !name.empty() && (stages.empty() || stages.find(stage) != std::string::npos)) {
            job.prefix = fmt::format("{}.", stage);
            return fmt::format("launcher_scripts/conf/{}/{}.yaml", stage, name);
        }
    }
    const std::string folder = valueAmong(words, "--config-path");
    const std::string name = valueAmong(words, "--config-name");
    return (std::filesystem::path(folder.empty() ? "examples/nlp/language_modeling/conf" : folder) /
            (name.empty() ? "megatron_gpt_config" : name))
        .replace_extension(".yaml")
        .string();
}

void applyOverride(std::string_view word, HydraJob& job) {
    const bool deletes = word.starts_with('~');
    word.remove_prefix(std::min(word.find_first_not_of("+~"), word.size()));
    const std::size_t equals = std::min(word.find('='), word.size());
    if (!word.starts_with(job.prefix) || word.starts_with('-') || (equals == word.size() && !deletes) ||
        equals <= job.prefix.size()) {
        return;
    }
    const auto parts = splitAt(word.substr(job.prefix.size(), equals - job.prefix.size()), ".");
    if (parts.size() < 2 || std::ssize(parts) > limits::nesting || !isOneOf(parts[0], {"model", "trainer", "run"})) {
        return;
    }
    Json* node = &job.config;
    for (const std::string_view part : parts) {
        *node = node->is_object() ? std::move(*node) : Json::object();
        node = &(*node)[std::string(part)];
    }
    *node = deletes ? Json() : plainScalar(word.substr(equals + 1));
}

HydraJob hydraJobOf(const Source& source, const Environment& variables) {
    HydraJob job{findCommand(source.text(), source.path(), variables, isHydraCommand)};
    const std::vector<std::string_view> words = splitAt(job.command.text, " \t\n");
    const std::string name = withoutMarks(configNamedBy(words, job));
    const auto found = findNearby(source.path(), name);
    if (!found) {
        refuse("",
               "it overrides {}, which is missing. Put that file beside the script, or open the script inside its "
               "checkout.",
               excerpt(std::filesystem::path(name).filename().string()));
    }
    job.config = parseYamlDocument(job.command.sourced[*found] = readTextFile(*found)).root;
    for (const std::string_view word : words) {
        applyOverride(word, job);
    }
    if (!ConfigValue(&job.config, "")["model"].json().is_object()) {
        refuse("", "{} has no section 'model'. Give a config of NeMo 1.", excerpt(found->filename().string()));
    }
    return job;
}

std::vector<Patch> readHydraLaunch(const Source& source, const ImportContext& context) {
    HydraJob job = hydraJobOf(source, context.variables);
    Patch patch = nemoPatch(source, {&job.config, ""}, context);
    job.command.reading.unusedVariables.clear(); // The YAML may take them.
    job.command.addTo(patch);
    return {patch};
}

/// The last word of the script that starts so, after any + or ~ and an opening quote.
std::optional<std::string_view> lastOverrideIn(std::string_view script, const std::string& start) {
    std::optional<std::string_view> last;
    for (const std::string_view word : shellWords(script)) {
        if (word.substr(std::min(word.find_first_not_of("+~\"'"), word.size())).starts_with(start) &&
            word.find('=') != std::string_view::npos) {
            last = word;
        }
    }
    return last;
}

} // namespace

const Importer& hydraLaunchImporter() {
    static constexpr Importer importer{"NeMo launch script with Hydra overrides", isHydraLaunch, readHydraLaunch, true};
    return importer;
}

std::string editedHydraLaunch(const Source& source, Assignments flags, const Environment& variables) {
    const HydraJob job = hydraJobOf(source, variables);
    const ConfigValue root(&job.config, "");
    std::string text = source.text();
    for (const auto& [key, value, written] : asNemoKeys(flags, root)) {
        const ConfigValue wanted(&value, key);
        if (root[key].word() == wanted.word() || (written != Written::Always && !root[key]) ||
            (!wanted.isOn() && !root[key].isOn() && value != false)) {
            continue;
        }
        std::string spelt = value.is_null() ? "null" : wanted.text();
        std::erase(spelt, '"');
        const bool needsQuotes = spelt.find_first_of("|*()[] ") != std::string::npos;
        const std::string word =
            fmt::format("{0}{1}{2}{3}={4}{0}", needsQuotes ? "\"" : "", root[key].isWritten() ? "" : "++", job.prefix,
                        key, value.is_string() && needsQuotes ? "'" + spelt + "'" : spelt);
        const auto own = lastOverrideIn(text, job.prefix + key + '=');
        const auto neighbour = own ? own : lastOverrideIn(text, job.prefix.empty() ? "model." : job.prefix);
        if (!neighbour) {
            refuse("", "its overrides are not written in this file, so nothing was changed. Give the script that holds "
                       "them to --into.");
        }
        const auto at = static_cast<std::size_t>(neighbour->data() - text.data());
        const bool addsKey = own && own->starts_with('+') && !needsQuotes;
        own ? text.replace(at, own->size(), (addsKey ? "++" : "") + word)
            : text.insert(at + neighbour->size(), " \\\n" + word);
    }
    return text;
}

} // namespace bubblescope
