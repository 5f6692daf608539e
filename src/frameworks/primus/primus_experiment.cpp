#include "frameworks/primus/primus_experiment.h"

#include "base/limits.h"
#include "base/text.h"
#include "syntax/files.h"
#include "syntax/files_nearby.h"
#include "syntax/shell/unknown_value.h"
#include "syntax/yaml/yaml_text.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

ConfigValue trainerOf(const Source& source) {
    const ConfigValue modules = source.root()["modules"];
    for (const auto& item : modules.json().items()) {
        if (modules.json().is_object() && item.key().ends_with("trainer")) {
            return modules[item.key()];
        }
    }
    return {};
}

/// Unlike a merge patch, a null is a value here.
void layOver(Json& below, const Json& above) {
    if (!below.is_object() || !above.is_object()) {
        below = above;
        return;
    }
    for (const auto& item : above.items()) {
        layOver(below[item.key()], item.value());
    }
}

class PresetReader {
public:
    PresetReader(const Environment& variables, SourcedTexts& presets) : m_variables(variables), m_presets(presets) {}

    /// Fills in ${NAME} and ${NAME:default}.
    [[nodiscard]] Json filled(Json value) const {
        if (value.is_structured()) {
            for (Json& item : value) {
                item = filled(std::move(item));
            }
            return value;
        }
        const std::string text = value.is_string() ? value.get<std::string>() : "";
        std::string result;
        std::size_t done = 0;
        for (std::size_t start = text.find("${"); start != std::string::npos; start = text.find("${", done)) {
            const std::size_t end = std::min(text.find('}', start), text.size());
            const std::string inside = text.substr(start + 2, end - start - 2);
            const std::string name = inside.substr(0, inside.find(':'));
            const std::string byDefault = name == inside ? unsetMark(name) : inside.substr(name.size() + 1);
            result += text.substr(done, start - done) + (m_variables.contains(name) ? m_variables.at(name) : byDefault);
            done = std::min(end + 1, text.size());
        }
        return done == 0 ? value : plainScalar(result + text.substr(done));
    }

    /// With all that it extends.
    Json presetAt(const std::filesystem::path& path) {
        if (++m_reads > limits::nesting) {
            refuse("", "its presets extend each other in a circle, or more than {} of them are needed.",
                   limits::nesting);
        }
        const std::string& text = m_presets[path] = readTextFile(path);
        Json own;
        try {
            own = filled(parseYamlDocument(text).root);
        } catch (const Refusal& refusal) {
            refuse("", "in {}: {}", path.filename().string(), refusal.what());
        }
        Json merged = Json::object();
        for (const ConfigValue& base : ConfigValue(&own, "")["extends"].items()) {
            layOver(merged, presetAt((path.parent_path() / base.text()).lexically_normal()));
        }
        if (own.is_object()) {
            own.erase("extends");
            layOver(merged, own);
        }
        return merged;
    }

private:
    const Environment& m_variables;
    SourcedTexts& m_presets;
    int m_reads = 0;
};

} // namespace

std::string primusFrameworkOf(const Source& source) {
    return trainerOf(source)["framework"].word();
}

PrimusExperiment readPrimusExperiment(const Source& source, const Environment& variables) {
    const ConfigValue written = trainerOf(source);
    PrimusExperiment experiment{.settings = Json::object(), .overridesKey = written["overrides"].name()};
    PresetReader reader(variables, experiment.presets);
    const Json filled = reader.filled(written.json());
    const ConfigValue trainer(&filled, written.name());
    for (const auto& [key, folder] : {std::pair{"config", "modules"}, {"model", "models"}}) {
        const std::string name = fmt::format("primus/configs/{}/{}/{}", folder, primusFrameworkOf(source),
                                             withoutMarks(trainer[key].text()));
        const auto found = findNearby(source.path(), name);
        if (trainer[key] && (!found || std::filesystem::equivalent(*found, source.path()))) {
            refuse("",
                   "{} names the preset {}, which is missing. Open the file inside its checkout of Primus, or give the "
                   "log of a run.",
                   trainer[key].name(), excerpt(name));
        }
        if (trainer[key]) {
            layOver(experiment.settings, reader.presetAt(*found));
        }
    }
    experiment.modelName = std::filesystem::path(trainer["model"].text()).stem().string();
    experiment.overrides = trainer["overrides"].json().is_object() ? trainer["overrides"].json() : Json::object();
    layOver(experiment.settings, experiment.overrides);
    return experiment;
}

} // namespace bubblescope
