#include "project/project.h"

#include "base/text.h"
#include "project/project_migration.h"
#include "project/sources.h"
#include "project/studies_json.h"
#include "scenario/scenario_json.h"
#include "syntax/config_value.h"
#include "syntax/file_identity.h"
#include "syntax/json/json_text.h"

#include <algorithm>

namespace bubblescope {
namespace {

namespace fs = std::filesystem;

/// A project that goes through a pipe has no folder of its own.
fs::path folderOfProject(const fs::path& path) {
    std::error_code unreadable;
    if (fs::is_other(path, unreadable)) {
        return fs::current_path();
    }
    return fs::weakly_canonical(fs::absolute(path), unreadable).parent_path();
}

/// A way out of the folder is followed on disk, not in the text, so it has to avoid symbolic links.
std::string relativeSource(const fs::path& source, const fs::path& folder) {
    const fs::path inside = fs::absolute(source).lexically_relative(folder);
    std::error_code unreadable;
    const fs::path real = fs::weakly_canonical(fs::absolute(source).parent_path(), unreadable) / source.filename();
    return validUtf8((*inside.begin() != ".." || unreadable ? inside : real.lexically_relative(folder)).string());
}

void makePortable(Scenario& scenario, const fs::path& folder) {
    renameSources(scenario, [&](const std::string& source) { return relativeSource(source, folder); });
    std::erase_if(scenario.provenance.notes, [](const ImportNote& note) { return note.key == staleSourceKey; });
}

} // namespace

void forEachScenario(Project& project, const std::function<void(Scenario&)>& visit) {
    std::ranges::for_each(project.scenarios, visit);
    if (project.studies.search) {
        visit(project.studies.search->of);
    }
    if (project.studies.comparison) {
        visit(project.studies.comparison->of);
    }
}

std::string projectText(const Project& project, const fs::path& path) {
    Project portable = project;
    forEachScenario(portable, [folder = folderOfProject(path)](Scenario& scenario) { makePortable(scenario, folder); });
    Json json{{"format_version", projectFormatVersion}, {"current", project.current}, {"scenarios", Json::array()}};
    for (const Scenario& scenario : portable.scenarios) {
        json["scenarios"].push_back(writeScenario(scenario));
    }
    json.update(writeStudies(portable.studies));
    if (Json view = parseJson(project.view); !view.empty()) {
        json["view"] = std::move(view);
    }
    std::string text = readableJson(json);
    if (std::ssize(text) > mostProjectBytes) {
        refuse("", "the project is past the size limit of {} MiB and would not open again. Save fewer scenarios in it.",
               mostProjectBytes >> 20);
    }
    return text;
}

Project readProject(const Json& json, const fs::path& path) {
    const ConfigValue root(&json, "");
    const int version = root["format_version"].integer(1);
    if (version > projectFormatVersion) {
        refuse("format_version", "is {}, but this release reads up to {}. Open the project with a newer Bubblescope.",
               version, projectFormatVersion);
    }
    const std::vector<std::string> known{"format_version", "current", "scenarios", "search",
                                         "comparison",     "view",    "$schema"};
    for (const auto& item : json.items()) {
        if (std::ranges::find(known, item.key()) == known.end()) {
            refuse(excerpt(item.key()), "unknown key of a project. {}", suggestion(item.key(), known));
        }
    }
    const ConfigValue scenarios = root["scenarios"];
    if (!scenarios.json().is_array() || scenarios.json().empty()) {
        scenarios.refuseAsNot("a list of at least one scenario");
    }
    Project project;
    for (const Json& scenario : scenarios.json()) {
        try {
            project.scenarios.push_back(readScenario(scenario));
        } catch (const Refusal& refusal) {
            refuse("", "scenario {}: {}", project.scenarios.size() + 1, refusal.what());
        }
        if (project.scenarios.size() > mostScenarios) {
            refuse("scenarios", "holds more than the limit of {}. Split the project.", mostScenarios);
        }
    }
    project.current = root["current"].integerOr(0, 0, static_cast<int>(project.scenarios.size()) - 1);
    if (const ConfigValue view = root["view"]) {
        if (!view.json().is_object()) {
            view.refuseAsNot("an object in braces");
        }
        project.view = view.text();
    }
    project.studies = readStudies(root);
    forEachScenario(project, [&, folder = folderOfProject(path)](Scenario& scenario) {
        renameSources(scenario, [&](const std::string& source) { return sourceName(folder / source); });
        if (version < 2) {
            migrateFromVersion1(scenario, folder);
        }
    });
    return project;
}

} // namespace bubblescope
