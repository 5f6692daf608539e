#pragma once

#include "base/progress.h"

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// What a number in a log stands for.
enum class Logged { StepSeconds, TokensPerSecond, AllocatedGib, ReservedGib, GlobalBatch, Shards, Replicas };

/// Where a framework prints such a number.
struct LogMark {
    std::string_view before;
    Logged meaning = Logged::StepSeconds;
    double scale = 1;
    std::string_view beside; ///< Text that the line must hold too.
};

/// How a framework prints its settings and its steps.
struct LogFormat {
    std::string_view opening; ///< On the line before the settings. Empty where they cannot be read.
    /// How the first of those lines may start. What stands before it there is the launcher's, on every line.
    std::vector<std::string_view> firstLines;
    std::string_view preamble; ///< What the settings lack to be a file, as the opening line holds it.
    /// The line as a file would have it; empty for other output.
    std::string (*settingIn)(std::string_view line) = nullptr;
    bool (*isLast)(std::string_view line) = nullptr;
    std::string_view laterSetting; ///< Marks a line after the last that belongs to the settings.
    std::vector<LogMark> marks;
};

/// The numbers of one run.
struct LogFigures {
    std::vector<double> stepSeconds;     ///< Since the batch last changed.
    std::vector<double> tokensPerSecond; ///< Of one device.
    double allocatedGib = 0;
    double reservedGib = 0;
    double globalBatch = 0;
    double shards = 0;
    double replicas = 1;
    std::string outOfMemoryLine; ///< PyTorch's message, unless a step followed it.

    [[nodiscard]] bool hasSteps() const { return !stepSeconds.empty() || !tokensPerSecond.empty(); }
};

/// The last run in a log whose settings are whole, or else the last of any.
struct LoggedRun {
    std::string settings; ///< Empty if the log has none.
    bool isWhole = false;
    LogFigures figures;
};

using LogFormats = std::span<const LogFormat* const>;

/// Nothing for a file that has neither settings nor steps. It may be gzip, and is read in constant memory but for
/// its steps.
std::optional<LoggedRun> scanLogFile(const std::filesystem::path& path, LogFormats formats,
                                     const Progress& progress = {});
std::optional<LoggedRun> scanLogText(std::string_view text, LogFormats formats);

} // namespace bubblescope
