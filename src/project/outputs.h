#pragma once

#include "base/json.h"

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace bubblescope {

enum class OutputKind { Project, Chart, Report, Trace, Order, Table, Settings, Profile, Constants };

/// Why writing this kind to the path would lose something, as a clause after the file's name. Nothing where the path
/// is free, or Bubblescope wrote the file as that kind. `inputs` are the files and folders that the output comes from.
std::optional<std::string> objectionToReplacing(const std::filesystem::path& path, OutputKind kind,
                                                std::span<const std::filesystem::path> inputs = {});

/// The text with a last comment by which a later export knows that it is still as it was written.
std::string markedSettings(std::string_view text);
/// The text of a profile or of constants, led by a "$comment" that names the kind.
std::string markedJson(const Json& json, OutputKind kind);

} // namespace bubblescope
