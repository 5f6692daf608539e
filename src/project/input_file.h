#pragma once

#include "base/progress.h"
#include "scenario/patch.h"
#include "syntax/log/log_scan.h"
#include "syntax/source.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace bubblescope {

/// What is read of a file that is no trace.
struct InputFile {
    Source source; ///< Of a log, its settings. Of a tokenizer, nothing.
    std::string digest;
    std::optional<LogFigures> log;
    std::optional<int> tokens;
};

bool isProject(const Source& source);

/// `firstBytes` are empty for a pipe, which can be read only once.
InputFile readInputFile(const std::filesystem::path& path, std::string_view firstBytes, const Progress& progress = {});

/// The files that describe the model or the run in a model's or a checkpoint's folder. Empty for any other path.
std::vector<std::filesystem::path> modelFilesIn(const std::filesystem::path& folder);

/// Changes when the file does. Of a file that is binary or too large for a config, only the size and the start count.
std::string digestOfFile(const std::filesystem::path& path);

} // namespace bubblescope
