#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace bubblescope {

/// The tokens in a tokenizer.json, a vocab.json or a SentencePiece model, added ones included. Nothing for a file of
/// another kind. Refuses a tokenizer's file that does not tell.
std::optional<int> tokenCountOf(const std::filesystem::path& path, std::string_view firstBytes);

} // namespace bubblescope
