#pragma once

#include "scenario/scenario.h"

#include <filesystem>
#include <functional>
#include <set>

namespace bubblescope {

/// The checksum of a text or a trace. Nothing when it is gone or cannot be read.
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
