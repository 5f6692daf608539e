#include "project/outputs.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "project/loader.h"
#include "project/sources.h"
#include "scenario/importer.h"
#include "syntax/file_identity.h"
#include "syntax/files.h"
#include "syntax/json/json_text.h"

#include <algorithm>
#include <array>

namespace bubblescope {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t bytesThatHoldAMark = 1 << 16;
constexpr std::string_view settingsMark =
    "# Written by Bubblescope, which replaces this file only while it is unedited";

std::string_view kindInWords(OutputKind kind) {
    constexpr auto words =
        std::to_array<std::string_view>({"a project", "a chart", "a report", "a trace", "an order", "a table",
                                         "a framework's settings", "a profile", "the estimator's constants"});
    return words[static_cast<std::size_t>(kind)];
}

std::string jsonMark(OutputKind kind) {
    return fmt::format("Written by Bubblescope as {}.", kindInWords(kind));
}

std::string settingsMarkAfter(std::string_view text) {
    return fmt::format("{} ({}).\n", settingsMark, digestOfText(text));
}

bool isUneditedSettings(std::string_view text) {
    const std::size_t mark = text.rfind(settingsMark);
    return mark != std::string_view::npos &&
           trimmed(text.substr(mark)) == trimmed(settingsMarkAfter(text.substr(0, mark)));
}

/// Every table that is exported has a column of times or of memory, under a title of its own.
bool isResultTable(std::string_view start) {
    constexpr auto titles = std::to_array<std::string_view>({"Step time", "Lost in all", "forward"});
    const auto header = splitAt(start.substr(0, start.find_first_of("\r\n")), ",");
    return header.size() > 3 && std::ranges::any_of(header, [&](std::string_view column) {
               return std::ranges::find(titles, column.substr(0, column.find(" ("))) != titles.end();
           });
}

bool isOfKind(const fs::path& path, OutputKind kind) {
    const std::string start = readFileStart(path, bytesThatHoldAMark);
    const auto holds = [&](std::string_view part) { return start.find(part) != std::string::npos; };
    std::string plain = start; // A PDF has its title and creator in UTF-16.
    std::erase_if(plain, [](char byte) { return static_cast<signed char>(byte) <= 0; });
    const bool isOwnPdf = start.starts_with("%PDF") && plain.find("/Creator (Bubblescope)") != std::string::npos;
    const bool isTitledAsChart = plain.find("/Title (Bubblescope chart)") != std::string::npos;
    switch (kind) {
    case OutputKind::Project:
        return isProjectFile(path) && holds("\"scenarios\"");
    case OutputKind::Chart:
        return (isOwnPdf && isTitledAsChart) || (start.starts_with("\x89PNG") && holds("Bubblescope chart")) ||
               (start.starts_with("<?xml") && holds("<title>Bubblescope chart</title>"));
    case OutputKind::Report:
        return (isOwnPdf && !isTitledAsChart) ||
               (start.starts_with("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n") &&
                holds("<desc>Pipeline simulation</desc>"));
    case OutputKind::Trace:
        return start.starts_with(R"({"displayTimeUnit":"ms","traceEvents":[)") && holds(R"("cat":"bubblescope")");
    case OutputKind::Order:
        return !start.starts_with('#') && orderCsvImporter().recognises(Source(path, start));
    case OutputKind::Table:
        return isResultTable(start);
    case OutputKind::Settings:
        return isUneditedSettings(readTextFile(path));
    case OutputKind::Profile:
    case OutputKind::Constants:
        return start.starts_with(fmt::format("{{\n  \"$comment\": \"{}\"", jsonMark(kind)));
    }
    return false;
}

bool isAmong(const fs::path& path, std::span<const fs::path> inputs, bool insideFolders) {
    std::error_code missing;
    for (fs::path place = fs::canonical(path, missing); place.has_filename(); place = place.parent_path()) {
        if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(input, place, missing); })) {
            return true;
        }
        if (!insideFolders) {
            break;
        }
    }
    return false;
}

} // namespace

std::optional<std::string> objectionToReplacing(const fs::path& path, OutputKind kind,
                                                std::span<const fs::path> inputs) {
    if (std::error_code unreadable; !fs::is_regular_file(path, unreadable) || fs::is_empty(path, unreadable)) {
        return std::nullopt;
    }
    bool isOwn = false;
    try {
        isOwn = isOfKind(path, kind);
    } catch (const Refusal&) { // What cannot be read cannot be vouched for.
    }
    const bool updates = isOwn && (kind == OutputKind::Project || kind == OutputKind::Profile);
    // Only traces are read from a folder.
    if (!updates && isAmong(path, inputs, kind == OutputKind::Trace)) {
        return "is an input";
    }
    if (isOwn) {
        return std::nullopt;
    }
    if (kind == OutputKind::Order) {
        return "is not an order";
    }
    return fmt::format("was not written by Bubblescope as {}{}", kindInWords(kind),
                       kind == OutputKind::Settings ? ", or has been edited since" : "");
}

std::string markedSettings(std::string_view text) {
    std::string body(text.substr(0, text.rfind(settingsMark)));
    if (const std::size_t earlier = body.size(); earlier < text.size()) {
        body += text.substr(std::min(text.find('\n', earlier), text.size() - 1) + 1);
    }
    return body + settingsMarkAfter(body);
}

std::string markedJson(const Json& json, OutputKind kind) {
    Json marked{{"$comment", jsonMark(kind)}};
    marked.update(json);
    return readableJson(marked);
}

} // namespace bubblescope
