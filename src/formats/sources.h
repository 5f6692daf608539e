#pragma once

#include "scenario/scenario.h"

#include <filesystem>
#include <functional>
#include <set>

namespace bubblescope {

/// How a scenario in memory names a source: absolute, and without a slash at its end.
std::string sourceName(const std::filesystem::path& path);

std::string digestOfText(std::string_view text);
/// Of a trace's files or folder. It looks at sizes and beginnings only, as a trace may take minutes to read.
std::string digestOfTrace(const std::filesystem::path& path);
/// The one of those that suits the file. Nothing when it is gone or cannot be read.
std::optional<std::string> digestOfSource(const std::filesystem::path& path);

/// Every file that the scenario was read from, sourced ones included.
std::set<std::string> sourcesOf(const Scenario& scenario);

struct StaleSources {
    std::set<std::string> changed;
    std::set<std::string> gone;
};

/// Holds scenarios against their files as they are now, reading each file once.
class SourceCheck {
public:
    StaleSources of(const Scenario& scenario);

private:
    std::map<std::string, std::optional<std::string>> m_onDisk;
};

/// Gives each source the path that `pathOf` returns for it.
void renameSources(Scenario& scenario, const std::function<std::string(const std::string&)>& pathOf);

/// For a source that is gone and was found again. Other sources that are gone follow, if they moved along with it.
Scenario withSourceMoved(Scenario scenario, const std::string& from, const std::filesystem::path& to);

} // namespace bubblescope
