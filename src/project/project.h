#pragma once

#include "base/json.h"
#include "optimize/compare/sweep.h"
#include "optimize/search/search.h"
#include "scenario/scenario.h"

#include <filesystem>

namespace bubblescope {

inline constexpr int projectFormatVersion = 2;
/// A project holds several scenarios, each with perhaps a whole order, so it may be larger than a config.
inline constexpr std::int64_t mostProjectBytes = 16 * limits::configBytes;
inline constexpr std::size_t mostScenarios = 10'000;

/// The last search, and the last sweep or comparison of schedules.
struct Studies {
    std::optional<SavedSearch> search;
    std::optional<ComparisonRequest> comparison;

    bool operator==(const Studies&) const = default;
};

struct Project {
    std::vector<Scenario> scenarios;
    int current = 0;         ///< The scenario that is shown, and that commands act on.
    std::string view = "{}"; ///< The window's view of the project, as the text of a JSON object.
    Studies studies;

    bool operator==(const Project&) const = default;
};

/// The text of a project file that is to be written to `path`: readable and self-contained. load() reads it.
std::string projectText(const Project& project, const std::filesystem::path& path);

/// Refuses a project of a newer format, and names the scenario that a bad key is in.
Project readProject(const Json& json, const std::filesystem::path& path);

/// Visits the scenarios of the tabs, and those that the studies started from.
void forEachScenario(Project& project, const std::function<void(Scenario&)>& visit);

/// The key of a note that tells of a changed source file. It is made anew on opening, and never saved.
inline constexpr std::string_view staleSourceKey = "provenance.files";

} // namespace bubblescope
