#include "project/input_file.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"
#include "frameworks/registry.h"
#include "model/huggingface/tokenizer_files.h"
#include "project/memory_figures.h"
#include "project/project.h"
#include "syntax/file_identity.h"
#include "syntax/files.h"
#include "trace/trace_paths.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

InputFile textAt(const std::filesystem::path& path, std::int64_t mostBytes) {
    std::string text = readTextFile(path, mostBytes);
    std::string digest = digestOfText(text);
    return {{path, std::move(text)}, std::move(digest)};
}

InputFile loggedIn(const std::filesystem::path& path, LoggedRun run, std::string digest) {
    InputFile file{{path, std::move(run.settings)}, std::move(digest), std::move(run.figures)};
    if (!run.isWhole && file.source.syntax() != Syntax::Other) {
        refuse("",
               "{}: the settings in this log are cut off. Give the whole log, or the config file that the run saved.",
               validUtf8(path.string()));
    }
    return file;
}

/// A project may be larger than a config. What only looks like one is read again, under a config's limit.
std::optional<InputFile> projectAt(const std::filesystem::path& path) {
    InputFile file = textAt(path, mostProjectBytes);
    try {
        return isProject(file.source) ? std::optional(std::move(file)) : std::nullopt;
    } catch (const Refusal& refusal) {
        refuse("", "{}: {}", validUtf8(path.string()), refusal.what());
    }
}

InputFile snapshotAt(const std::filesystem::path& path, const Progress& progress) {
    constexpr std::int64_t mostSnapshotBytes = std::int64_t{512} << 20;
    try {
        std::error_code unreadable;
        const std::uintmax_t size = std::filesystem::file_size(path, unreadable);
        if (size > mostSnapshotBytes) {
            refuse("", "is past the limit of 512 MiB for a memory snapshot. Record fewer entries.");
        }
        return {{path, snapshotSettings(readFileStart(path, static_cast<std::int64_t>(size)), progress).dump()},
                digestOfFile(path)};
    } catch (const Refusal& refusal) {
        refuse("", "{}: {}", validUtf8(path.string()), refusal.what());
    }
}

} // namespace

bool isProject(const Source& source) {
    return source.syntax() == Syntax::JsonText && source.root()["format_version"].isWritten();
}

InputFile readInputFile(const std::filesystem::path& path, std::string_view firstBytes, const Progress& progress) {
    if (firstBytes.empty()) {
        InputFile file = textAt(path, limits::configBytes);
        auto run = isProject(file.source) ? std::nullopt : scanLogText(file.source.text(), logFormats());
        return run ? loggedIn(path, std::move(*run), file.digest) : file;
    }
    if (firstBytes.find("\"format_version\"") != std::string_view::npos) {
        if (auto project = projectAt(path)) {
            return std::move(*project);
        }
    }
    if (isPickle(firstBytes)) {
        return snapshotAt(path, progress);
    }
    if (const auto tokens = tokenCountOf(path, firstBytes)) {
        return {{path, ""}, digestOfFile(path), std::nullopt, tokens};
    }
    if (auto run = firstBytes.starts_with('{') ? std::nullopt : scanLogFile(path, logFormats(), progress)) {
        return loggedIn(path, std::move(*run), digestOfFile(path));
    }
    if (firstBytes.starts_with("\x1f\x8b")) {
        refuse("", "{}: holds neither a trace nor a training log. If it is a config, unpack it first.",
               validUtf8(path.string()));
    }
    return textAt(path, limits::configBytes);
}

std::vector<std::filesystem::path> modelFilesIn(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files;
    const auto addFirstOf = [&](std::initializer_list<const char*> names) {
        for (const char* name : names) {
            std::error_code unreadable;
            // Primus writes a config.json beside its traces.
            if (std::filesystem::is_regular_file(folder / name, unreadable) &&
                !isTrace(folder / name, readFileStart(folder / name, 1 << 16))) {
                return files.push_back(folder / name);
            }
        }
    };
    addFirstOf({"run_config.yaml", "config.json", "params.json", "tokenizer.json", "tokenizer.model", "vocab.json"});
    addFirstOf({"adapter_config.json"});
    return files;
}

std::string digestOfFile(const std::filesystem::path& path) {
    try {
        return digestOfText(readTextFile(path));
    } catch (const Refusal&) {
        return digestOfTrace(path);
    }
}

} // namespace bubblescope
