#pragma once

#include "base/progress.h"
#include "project/project.h"

#include <map>

namespace bubblescope {

struct LoadRequest {
    std::vector<std::filesystem::path> files;     ///< Layered left to right, each told by its content.
    std::vector<std::string> settings;            ///< "dotted.key=VALUE" on top; the value is JSON, else a string.
    std::map<std::string, std::string> variables; ///< For launch scripts.
    Scenario base;                                ///< What the first file is laid over.
    Progress progress;
    bool reloadsSources = false;      ///< A project's scenarios are read again from their own files.
    std::vector<std::string> ignored; ///< Unpriced names to estimate without.
    std::optional<std::string> text;  ///< What the only file is taken to hold, whatever is on the disk.
};

/// One scenario, unless a project file or a file of several plans gives more; later layers then apply to each.
/// Refuses a file that cannot be read, naming it. An incomplete scenario loads.
Project load(const LoadRequest& request);

/// Whether load() would take this file for a project. Never refuses.
bool isProjectFile(const std::filesystem::path& path);

/// The launch-script variables whose values the scenario still lacks. Load provenance.files again with them.
std::vector<std::string> neededVariables(const Scenario& scenario);

} // namespace bubblescope
