#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Nothing here depends on the locale.
namespace bubblescope {

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);

/// The pieces between any of the separators, empty ones included.
std::vector<std::string_view> splitAt(std::string_view text, std::string_view separators);

/// The whole text as a number, or nothing.
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<double> parseNumber(std::string_view text);

/// The text cut to a length that suits a message, at a character boundary.
std::string excerpt(std::string_view text);

/// "Did you mean 'x'? Choose from: ...", for a word that is none of the choices.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

/// "1 rank", "4 ranks". The plural defaults to the singular with an s.
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural = {});

/// The text with every byte that is not UTF-8 replaced, which JSON needs.
std::string validUtf8(std::string_view text);

/// The fewest letters to add, drop or change.
std::size_t editDistance(std::string_view from, std::string_view to);

} // namespace bubblescope
