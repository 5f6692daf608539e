#pragma once

#include "syntax/document_builder.h"

#include <filesystem>
#include <string_view>

namespace bubblescope {

/// What a web page or a word processor indents with.
inline constexpr std::string_view noBreakSpace = "\u00A0";

/// Takes comments, no-break spaces, and Python's bare Infinity and NaN, which become strings. Refuses with the line.
ParsedText parseJsonDocument(std::string_view text);

/// Also refuses a repeated key.
Json parseJson(std::string_view text);

/// parseJson() of a file within the size limit. A refusal names the file.
Json readJsonFile(const std::filesystem::path& path);

/// A whole number is written without ".0", as people type it.
Json numberAsTyped(double value);

/// Indented, with each list of numbers on one line.
std::string readableJson(const Json& json);

} // namespace bubblescope
