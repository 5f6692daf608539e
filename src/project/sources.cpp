#include "project/sources.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "project/input_file.h"
#include "project/project.h"
#include "syntax/file_identity.h"
#include "syntax/files.h"
#include "trace/trace_paths.h"

#include <algorithm>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::int64_t sampledBytes = 1 << 16;

std::string fileNameOf(const std::string& source) {
    return std::filesystem::path(source).filename().string();
}

/// Origins and a kept trace name a source without its folder.
void followNewFileName(Scenario& scenario, const std::string& before, const std::string& after) {
    for (auto& [key, origin] : scenario.provenance.origins) {
        if (origin.isFrom(before)) {
            origin = origin.source == before ? Origin{origin.kind, after, origin.spelling, origin.fallback}
                                             : Origin::file(after);
        }
    }
    if (scenario.measured && scenario.measured->trace) {
        std::ranges::replace(scenario.measured->trace->files, before, after);
    }
}

} // namespace

std::optional<std::string> digestOfSource(const std::filesystem::path& path) {
    std::error_code unreadable;
    try {
        if (std::filesystem::is_regular_file(path, unreadable)) {
            return isTrace(path, readFileStart(path, sampledBytes)) ? digestOfTrace(path) : digestOfFile(path);
        }
        return std::filesystem::is_directory(path, unreadable) ? std::optional(digestOfTrace(path)) : std::nullopt;
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

std::set<std::string> sourcesOf(const Scenario& scenario) {
    std::set<std::string> sources(scenario.provenance.files.begin(), scenario.provenance.files.end());
    for (const auto& [source, digest] : scenario.provenance.digests) {
        sources.insert(source);
    }
    return sources;
}

StaleSources SourceCheck::of(const Scenario& scenario) {
    StaleSources stale;
    const auto& asRead = scenario.provenance.digests;
    for (const std::string& source : sourcesOf(scenario)) {
        const auto [now, isNew] = m_onDisk.try_emplace(source);
        if (isNew) {
            now->second = digestOfSource(source);
        }
        if (!now->second) {
            stale.gone.insert(source);
        } else if (!asRead.contains(source) || asRead.at(source) != now->second) {
            stale.changed.insert(source);
        }
    }
    return stale;
}

void renameSources(Scenario& scenario, const std::function<std::string(const std::string&)>& pathOf) {
    Provenance& provenance = scenario.provenance;
    std::ranges::transform(provenance.files, provenance.files.begin(), pathOf);
    for (auto& [source, digest] : std::exchange(provenance.digests, {})) {
        provenance.digests[pathOf(source)] = std::move(digest);
    }
}

Scenario withSourceMoved(Scenario scenario, const std::string& from, const std::filesystem::path& to) {
    if (!sourcesOf(scenario).contains(from)) {
        return scenario;
    }
    renameSources(scenario, [&](const std::filesystem::path& source) {
        const std::string alongside =
            sourceName(to.parent_path() / source.lexically_relative(std::filesystem::path(from).parent_path()));
        std::error_code unreadable;
        const bool follows =
            !std::filesystem::exists(source, unreadable) && std::filesystem::exists(alongside, unreadable);
        if (source == from) {
            return sourceName(to);
        }
        return follows ? alongside : source.string();
    });
    followNewFileName(scenario, fileNameOf(from), fileNameOf(sourceName(to)));
    return scenario;
}

} // namespace bubblescope
