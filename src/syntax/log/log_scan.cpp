#include "syntax/log/log_scan.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"
#include "syntax/log/log_lines.h"
#include "syntax/plain_spaces.h"
#include "syntax/unpacked_file.h"

#include <algorithm>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::size_t longestLogLine = 1 << 16;
/// A file that shows nothing of a log in so many bytes is none, so that it is refused quickly.
constexpr std::int64_t bytesThatTellALog = 256 << 20;

void addFigure(LogFigures& figures, Logged meaning, double value) {
    switch (meaning) {
    case Logged::StepSeconds:
        figures.outOfMemoryLine.clear();
        return figures.stepSeconds.push_back(value);
    case Logged::TokensPerSecond:
        figures.outOfMemoryLine.clear();
        return figures.tokensPerSecond.push_back(value);
    case Logged::AllocatedGib:
        figures.allocatedGib = std::max(figures.allocatedGib, value);
        return;
    case Logged::ReservedGib:
        figures.reservedGib = std::max(figures.reservedGib, value);
        return;
    case Logged::GlobalBatch:
        if (std::exchange(figures.globalBatch, value) != value) {
            figures.stepSeconds.clear();
        }
        return;
    case Logged::Shards:
        figures.shards = value;
        return;
    case Logged::Replicas:
        figures.replicas = value;
        return;
    }
}

class LogScanner {
public:
    explicit LogScanner(LogFormats formats) : m_formats(formats) {}

    void addBytes(std::string_view bytes) {
        for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
            keep(bytes.substr(0, end));
            endLine();
            bytes.remove_prefix(end + 1);
        }
        keep(bytes);
    }

    [[nodiscard]] bool isALog() const { return m_earlier || !m_run.settings.empty() || m_run.figures.hasSteps(); }

    std::optional<LoggedRun> finish() && {
        endLine();
        endRun();
        return std::move(m_earlier);
    }

private:
    /// A shared file system leaves runs of zero bytes. A progress bar ends its lines with a return alone.
    void keep(std::string_view bytes) {
        for (std::size_t end = bytes.find('\r');; end = bytes.find('\r')) {
            const std::string_view piece = bytes.substr(0, end);
            if (piece.find('\0') == std::string_view::npos) {
                m_line.append(piece.substr(0, longestLogLine - m_line.size()));
            } else {
                std::ranges::remove_copy(piece, std::back_inserter(m_line), '\0');
                m_line.resize(std::min(m_line.size(), longestLogLine));
            }
            if (end == std::string_view::npos) {
                return;
            }
            endLine();
            bytes.remove_prefix(end + 1);
        }
    }

    void endLine() {
        if (m_line.find('\x1b') != std::string::npos) {
            m_line = withoutColours(m_line);
        }
        makeSpacesPlain(m_line);
        // What a script only quotes in a comment is no output.
        if (!m_line.empty() && !trimmed(m_line).starts_with('#')) {
            readLine(m_line);
        }
        m_line.clear();
    }

    void readLine(std::string_view line) {
        const auto holds = [line](std::string_view text) {
            return !text.empty() && line.find(text) != std::string_view::npos;
        };
        if (holds("Tried to allocate")) {
            m_run.figures.outOfMemoryLine = line;
        }
        for (const LogFormat* format : m_formats) {
            if (holds(format->opening) && !isOfAnotherRank(line)) {
                endRun();
                m_format = format;
                m_isOpen = true;
                return;
            }
            for (const LogMark& mark : format->marks) {
                const std::size_t at = line.find(mark.before);
                if (at != std::string_view::npos && (mark.beside.empty() || holds(mark.beside))) {
                    if (const auto number = leadingNumber(line.substr(at + mark.before.size())); number > 0) {
                        addFigure(m_run.figures, mark.meaning, *number * mark.scale);
                    }
                }
            }
        }
        if (std::ssize(m_run.settings) > limits::configBytes) {
            return;
        }
        if (m_isOpen && !m_run.figures.hasSteps()) {
            readSetting(line);
        } else if (m_format != nullptr && holds(m_format->laterSetting)) {
            m_run.settings.append(line.substr(line.find(m_format->laterSetting))) += '\n';
        }
    }

    [[nodiscard]] bool isOfAnotherRank(std::string_view line) const {
        return m_isOpen && m_prefix && withTimesMasked(line.substr(0, m_prefix->size())) != *m_prefix;
    }

    void readSetting(std::string_view line) {
        if (m_format->firstLines.empty()) {
            m_prefix = "";
        }
        for (const std::string_view start : m_format->firstLines) {
            if (const std::size_t at = line.find(start); !m_prefix && at != std::string_view::npos) {
                m_prefix = withTimesMasked(line.substr(0, at));
                m_run.settings = m_format->preamble;
            }
        }
        if (!m_prefix || isOfAnotherRank(line)) {
            return;
        }
        line.remove_prefix(m_prefix->size());
        if (const std::string setting = m_format->settingIn(line); !setting.empty()) {
            m_run.settings += setting + '\n';
        }
        m_run.isWhole = m_format->isLast(line) && !m_run.settings.empty();
        m_isOpen = !m_run.isWhole;
    }

    void endRun() {
        LoggedRun run = std::exchange(m_run, {});
        m_prefix.reset();
        const bool repeats = m_earlier && m_earlier->settings == run.settings;
        const bool isBetter = !m_earlier || (repeats ? run.figures.hasSteps() : run.isWhole || !m_earlier->isWhole);
        if (isBetter && (!run.settings.empty() || run.figures.hasSteps())) {
            m_earlier = std::move(run);
        }
    }

    LogFormats m_formats;
    std::string m_line;
    LoggedRun m_run;
    std::optional<LoggedRun> m_earlier;
    const LogFormat* m_format = nullptr;
    std::optional<std::string> m_prefix;
    bool m_isOpen = false;
};

} // namespace

std::optional<LoggedRun> scanLogFile(const std::filesystem::path& path, LogFormats formats, const Progress& progress) {
    UnpackedFile file(path);
    LogScanner scanner(formats);
    std::error_code unreadable;
    const bool isPastLimit = std::filesystem::file_size(path, unreadable) > limits::traceBytes;
    std::int64_t bytes = 0;
    for (std::string_view block = file.next(); !block.empty(); block = file.next()) {
        progress.throwIfCancelled();
        scanner.addBytes(block);
        bytes += std::ssize(block);
        if (!scanner.isALog() && bytes > bytesThatTellALog) {
            return std::nullopt;
        }
        if (bytes > limits::traceBytes || (isPastLimit && scanner.isALog())) {
            refuse("", "{}: the log is past the limit of 4 GiB unpacked. Keep its first few hundred steps.",
                   path.string());
        }
        if (bytes > limits::configBytes) {
            progress.report(file.shareRead(), "Reading " + path.filename().string());
        }
    }
    return std::move(scanner).finish();
}

std::optional<LoggedRun> scanLogText(std::string_view text, LogFormats formats) {
    LogScanner scanner(formats);
    scanner.addBytes(text);
    return std::move(scanner).finish();
}

} // namespace bubblescope
