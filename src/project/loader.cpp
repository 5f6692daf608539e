#include "project/loader.h"

#include "base/text.h"
#include "frameworks/registry.h"
#include "project/importers.h"
#include "project/input_file.h"
#include "project/kept_variables.h"
#include "project/log_figures.h"
#include "project/reloading.h"
#include "project/sources.h"
#include "replay/trace_import.h"
#include "scenario/importer.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/settings.h"
#include "setup/pricing_gaps.h"
#include "syntax/file_identity.h"
#include "syntax/files.h"
#include "trace/trace_paths.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::int64_t bytesThatTellAFormat = 1 << 16;

struct FileLayer : InputFile {
    const Importer* importer = nullptr; ///< Null for a project, a tokenizer, and a log without settings.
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
    layer.patches = layer.importer != nullptr ? layer.importer->read(layer.source, context)
                                              : std::vector{Patch(layer.source.name())};
    if (layer.tokens) {
        layer.patches[0].set("model.vocab", *layer.tokens, "its tokens");
    }
    if (layer.log) {
        addLogFigures(*layer.log, context.whole, layer.patches[0]);
    }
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

void noteChangedSources(Project& project, bool hasIdleVariables) {
    SourceCheck check;
    for (Scenario& scenario : project.scenarios) {
        for (const std::filesystem::path source : check.of(scenario).changed) {
            scenario.provenance.notes.push_back(
                {Severity::Warning, std::string(staleSourceKey),
                 fmt::format("{} differs from what the project holds, and the figures are the project's. To take the "
                             "file as it is now, add --reload, or press F5 in the window.",
                             source.filename().string())});
        }
        if (hasIdleVariables) {
            scenario.provenance.notes.push_back({Severity::Warning, std::string(staleSourceKey),
                                                 "--env reaches a project's own scripts only with --reload."});
        }
    }
}

void reloadSources(Project& project, const LoadRequest& request) {
    for (Scenario& scenario : project.scenarios) {
        if (!scenario.provenance.files.empty()) {
            for (const auto& [name, value] : request.variables) {
                scenario.provenance.variables[name] = value;
            }
            scenario = reloaded(scenario, request.progress);
        }
    }
}

FileLayer openLayer(const std::filesystem::path& path, std::string_view start, const LoadRequest& request) {
    FileLayer layer{request.text ? InputFile{{path, *request.text}} : readInputFile(path, start, request.progress)};
    namingFile(path, [&] {
        if (isProject(layer.source)) {
            layer.source.document().refuseRepeatedKeys();
            layer.project = readProject(layer.source.document().root, path);
            request.reloadsSources
                ? reloadSources(*layer.project, request)
                : noteChangedSources(*layer.project, !request.variables.empty() && request.files.size() == 1);
        } else {
            const bool hasOnlyFigures = layer.tokens || (layer.log && layer.source.text().empty());
            layer.importer = hasOnlyFigures ? nullptr : &importerOf(layer.source);
            importLayer(layer, {{}, request.variables});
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
            if (layer.project) { // Its scenarios bring their own sources.
                project.scenarios.push_back(
                    Patch(layer.source.name(), writeScenario(layer.project->scenarios[index])).over(base));
                continue;
            }
            project.scenarios.push_back(layer.patches[index].over(base));
            Provenance& provenance = project.scenarios.back().provenance;
            provenance.files.push_back(sourceName(layer.source.path()));
            provenance.digests[provenance.files.back()] = layer.digest;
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

/// Moves each model config before the first file that only refines a model.
void putModelsBelowRefinements(std::vector<FileLayer>& layers) {
    const auto refining = std::ranges::find_if(
        layers, [](const FileLayer& layer) { return std::ranges::any_of(layer.patches, &Patch::refinesModel); });
    std::stable_partition(refining, layers.end(), [](const FileLayer& layer) {
        return layer.importer != nullptr && layer.importer->givesModelOnly;
    });
}

bool usesOtherLayers(const FileLayer& layer) {
    return layer.log || (layer.importer != nullptr && layer.importer->usesOtherLayers);
}

void importAgain(std::vector<FileLayer>& layers, const ImportContext& context) {
    for (FileLayer& layer : layers) {
        if (usesOtherLayers(layer)) {
            namingFile(layer.source.path(), [&] { importLayer(layer, context); });
        }
    }
}

/// Reads again the files that need something of the others.
Project stackedInContext(std::vector<FileLayer>& layers, const LoadRequest& request, const Variables& variables) {
    Project project = stacked(layers, request.base);
    if (std::ranges::none_of(layers, usesOtherLayers)) {
        return project;
    }
    importAgain(layers, {withTypedSettings(project.scenarios[project.current], request.settings), variables});
    return stacked(layers, request.base);
}

void keepVariables(Project& project, std::vector<FileLayer>& layers, const LoadRequest& request) {
    // What each file gives by itself counts, as the user may later take back a setting that hides it.
    const auto outcomeOf = [&layers](const Project& stack) {
        std::vector<Json> outcome;
        for (const FileLayer& layer : layers) {
            std::ranges::transform(layer.patches, std::back_inserter(outcome), &Patch::settings);
        }
        std::ranges::transform(stack.scenarios, std::back_inserter(outcome), neededVariables);
        return outcome;
    };
    if (request.variables.empty()) {
        return;
    }
    const std::vector<Json> withAll = outcomeOf(project);
    const KeptVariables kept = variablesToKeep(request.variables, [&](const Variables& variables) {
        request.progress.throwIfCancelled();
        try {
            importAgain(layers, {{}, variables});
            return outcomeOf(stackedInContext(layers, request, variables)) == withAll;
        } catch (const Refusal&) {
            return false;
        }
    });
    for (Scenario& scenario : project.scenarios) {
        for (const auto& [name, value] : kept.values) {
            scenario.provenance.variables[validUtf8(name)] = validUtf8(value);
        }
        for (const std::string& name : kept.withheld) {
            std::erase(scenario.provenance.withheld, validUtf8(name));
            scenario.provenance.withheld.push_back(validUtf8(name));
        }
    }
}

/// A trace goes over the other files, and the settings over it, so that they ask "what if".
Scenario withTracesAndSettings(const Scenario& ofFiles, std::span<const std::filesystem::path> traces,
                               const LoadRequest& request) {
    const Scenario withSettings = withTypedSettings(ofFiles, request.settings);
    if (traces.empty()) {
        return withTraceRefreshed(withSettings, request.progress);
    }
    const Json replay = importTrace(traces, withSettings, request.progress);
    return withTypedSettings(layered(ofFiles, replay, Origin::file(validUtf8(traces[0].filename().string()))),
                             request.settings);
}

/// A name that nobody chose follows the model, or else is the first file's.
void giveDefaultName(Scenario& scenario, const std::vector<FileLayer>& layers) {
    auto& origins = scenario.provenance.origins;
    const bool isChosen = !scenario.name.empty() && !(origins.contains("name") && origins["name"] == Origin());
    if (isChosen || (!layers.empty() && layers[0].project)) {
        return;
    }
    if (scenario.model && !scenario.model->name.empty()) {
        scenario.name = scenario.model->name;
    } else if (scenario.name.empty() && !layers.empty() && layers[0].source.title() != "scenario") {
        scenario.name = layers[0].source.title();
    }
    if (!scenario.name.empty()) {
        origins["name"] = Origin();
    }
}

/// A model's folder goes below the files, so that a script keeps its own sizes and takes only what it lacks.
std::vector<std::filesystem::path> withFoldersOpened(const std::vector<std::filesystem::path>& paths) {
    std::vector<std::filesystem::path> ofFolders;
    std::vector<std::filesystem::path> others;
    for (const std::filesystem::path& path : paths) {
        const std::vector<std::filesystem::path> inside = modelFilesIn(path);
        ofFolders.insert(ofFolders.end(), inside.begin(), inside.end());
        if (inside.empty()) {
            others.push_back(path);
        }
    }
    ofFolders.insert(ofFolders.end(), others.begin(), others.end());
    return ofFolders;
}

} // namespace

Project load(const LoadRequest& request) {
    std::vector<FileLayer> layers;
    std::vector<std::filesystem::path> traces;
    for (const std::filesystem::path& path : withFoldersOpened(request.files)) {
        request.progress.throwIfCancelled();
        // Looking into a pipe would use up its content.
        std::error_code unreadable;
        const std::string start =
            std::filesystem::is_regular_file(path, unreadable) ? readFileStart(path, bytesThatTellAFormat) : "";
        if (!request.text && isTrace(path, start)) {
            traces.push_back(path);
        } else {
            layers.push_back(openLayer(path, start, request));
        }
    }
    putModelsBelowRefinements(layers);
    Project project = stackedInContext(layers, request, request.variables);
    keepVariables(project, layers, request);
    for (Scenario& scenario : project.scenarios) {
        scenario = withIgnored(withTracesAndSettings(scenario, traces, request), request.ignored);
        giveDefaultName(scenario, layers);
        if (const Framework* framework = frameworkOf(scenario)) {
            scenario.training.framework = framework->name;
        }
    }
    return project;
}

bool isProjectFile(const std::filesystem::path& path) {
    try {
        const std::string start = readFileStart(path, bytesThatTellAFormat);
        return start.find("\"format_version\"") != std::string::npos && isProject(readInputFile(path, start).source);
    } catch (const Refusal&) {
        return false;
    }
}

std::vector<std::string> neededVariables(const Scenario& scenario) {
    std::vector<std::string> names;
    for (const ImportNote& note : scenario.provenance.notes) {
        for (const std::string& name : note.variables) {
            if (std::ranges::find(names, name) == names.end()) {
                names.push_back(name);
            }
        }
    }
    return names;
}

} // namespace bubblescope
