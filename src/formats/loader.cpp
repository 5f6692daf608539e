#include "formats/loader.h"

#include "formats/files.h"
#include "formats/importer.h"
#include "formats/settings.h"
#include "formats/text/json_text.h"
#include "formats/trace/trace_import.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::int64_t bytesThatTellAFormat = 1 << 16;
constexpr std::string_view defaultOrigin = "default";

struct FileLayer {
    Source source;
    const Importer* importer = nullptr; ///< Null for a project.
    std::vector<Patch> patches;
    std::optional<Project> project;
};

template <class Work>
void namingFile(const std::filesystem::path& path, const Work& work) {
    try {
        work();
    } catch (const Refusal& refusal) {
        refuse("", "{}: {}", validUtf8(path.string()), refusal.what());
    }
}

void importLayer(FileLayer& layer, const ImportContext& context) {
    layer.patches = layer.importer->read(layer.source, context);
    if (!layer.source.isParsed()) {
        return;
    }
    for (const RepeatedKey& repeated : layer.source.document().repeatedKeys) {
        for (Patch& patch : layer.patches) {
            if (!repeated.sameValue) {
                patch.warn("", "line {}: the key {} is given twice, and the later value counts. Remove the duplicate.",
                           repeated.line, repeated.key);
            }
        }
    }
}

bool isProject(const Source& source) {
    return source.syntax() == Syntax::JsonText && source.root()["format_version"].isWritten();
}

/// A project may be larger than a config. What only looks like one is read again, under a config's limit.
Source sourceAt(const std::filesystem::path& path, std::string_view start) {
    if (start.find("\"format_version\"") != std::string_view::npos) {
        Source source(path, readTextFile(path, mostProjectBytes));
        bool isOne = false;
        namingFile(path, [&] { isOne = isProject(source); });
        if (isOne) {
            return source;
        }
    }
    return {path, readTextFile(path)};
}

FileLayer openLayer(const std::filesystem::path& path, std::string_view start, const ImportContext& context) {
    FileLayer layer{sourceAt(path, start)};
    namingFile(path, [&] {
        if (isProject(layer.source)) {
            layer.source.document().refuseRepeatedKeys();
            layer.project = readProject(layer.source.document().root);
        } else {
            layer.importer = &importerOf(layer.source);
            importLayer(layer, context);
        }
    });
    return layer;
}

Project withLayer(const Project& below, const FileLayer& layer) {
    const std::size_t count = layer.project ? layer.project->scenarios.size() : layer.patches.size();
    if (count > 1 && below.scenarios.size() > 1) {
        refuse("", "holds several scenarios, and so does an earlier file. Give only one such file at a time.");
    }
    if (layer.project && below.scenarios.size() == 1 && below.scenarios[0] == Scenario()) {
        return *layer.project;
    }
    Project project = layer.project && below.scenarios.size() == 1 ? *layer.project : below;
    project.scenarios.clear();
    for (const Scenario& base : below.scenarios) {
        for (std::size_t index = 0; index < count; ++index) {
            project.scenarios.push_back(
                layer.project ? Patch(layer.source.name(), writeScenario(layer.project->scenarios[index])).over(base)
                              : layer.patches[index].over(base));
            project.scenarios.back().provenance.files.push_back(
                validUtf8(std::filesystem::absolute(layer.source.path()).lexically_normal().string()));
        }
    }
    return project;
}

Project stacked(const std::vector<FileLayer>& layers, const Scenario& base) {
    Project project{{base}};
    for (const FileLayer& layer : layers) {
        namingFile(layer.source.path(), [&] { project = withLayer(project, layer); });
    }
    return project;
}

/// Reads again the files that need something of the others.
Project stackedInContext(std::vector<FileLayer>& layers, const LoadRequest& request) {
    const auto usesOtherLayers = [](const FileLayer& layer) {
        return !layer.project && layer.importer->usesOtherLayers;
    };
    Project project = stacked(layers, request.base);
    if (std::ranges::none_of(layers, usesOtherLayers)) {
        return project;
    }
    const ImportContext context{withTypedSettings(project.scenarios[project.current], request.settings),
                                request.variables};
    for (FileLayer& layer : layers) {
        if (usesOtherLayers(layer)) {
            namingFile(layer.source.path(), [&] { importLayer(layer, context); });
        }
    }
    return stacked(layers, request.base);
}

/// A trace goes over the other files, and the settings over it, so that they ask "what if".
Scenario withTracesAndSettings(const Scenario& ofFiles, std::span<const std::filesystem::path> traces,
                               const LoadRequest& request) {
    const Scenario withSettings = withTypedSettings(ofFiles, request.settings);
    if (traces.empty()) {
        return withTraceRefreshed(withSettings, request.progress);
    }
    const Json replay = importTrace(traces, withSettings, request.progress);
    return withTypedSettings(layered(ofFiles, replay, validUtf8(traces[0].filename().string())), request.settings);
}

/// A name that nobody chose follows the model, or else is the first file's.
void giveDefaultName(Scenario& scenario, const std::vector<FileLayer>& layers) {
    auto& origins = scenario.provenance.origins;
    const bool isChosen = !scenario.name.empty() && !(origins.contains("name") && origins["name"] == defaultOrigin);
    if (isChosen || (!layers.empty() && layers[0].project)) {
        return;
    }
    if (scenario.model && !scenario.model->name.empty()) {
        scenario.name = scenario.model->name;
    } else if (scenario.name.empty() && !layers.empty() && layers[0].source.title() != "scenario") {
        scenario.name = layers[0].source.title();
    }
    if (!scenario.name.empty()) {
        origins["name"] = defaultOrigin;
    }
}

} // namespace

Project load(const LoadRequest& request) {
    std::vector<FileLayer> layers;
    std::vector<std::filesystem::path> traces;
    for (const std::filesystem::path& path : request.files) {
        request.progress.throwIfCancelled();
        // Looking into a pipe would use up its content.
        std::error_code unreadable;
        const std::string start =
            std::filesystem::is_regular_file(path, unreadable) ? readFileStart(path, bytesThatTellAFormat) : "";
        if (isTrace(path, start)) {
            traces.push_back(path);
        } else {
            layers.push_back(openLayer(path, start, {{}, request.variables}));
        }
    }
    Project project = stackedInContext(layers, request);
    for (Scenario& scenario : project.scenarios) {
        scenario = withTracesAndSettings(scenario, traces, request);
        for (const auto& [name, value] : request.variables) {
            scenario.provenance.variables[validUtf8(name)] = validUtf8(value);
        }
        giveDefaultName(scenario, layers);
    }
    return project;
}

bool isProjectFile(const std::filesystem::path& path) {
    try {
        return isProject(sourceAt(path, readFileStart(path, bytesThatTellAFormat)));
    } catch (const Refusal&) {
        return false;
    }
}

std::vector<std::string> neededVariables(const Scenario& scenario) {
    std::vector<std::string> names;
    for (const ImportNote& note : scenario.provenance.notes) {
        std::string_view rest = note.message;
        for (auto at = rest.find(variableOption); at != std::string_view::npos; at = rest.find(variableOption)) {
            rest.remove_prefix(at + variableOption.size());
            const std::string name(rest.substr(0, rest.find('=')));
            if (std::ranges::find(names, name) == names.end()) {
                names.push_back(name);
            }
        }
    }
    return names;
}

} // namespace bubblescope
