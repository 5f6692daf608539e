#pragma once

#include <string_view>
#include <vector>

namespace bubblescope {

/// The length of the escape, quotation or bracketed part that the text starts with; 1 for any other character.
/// It is past the end of the text when the part is not closed. Refuses past the limit on nesting.
std::size_t shellUnitLength(std::string_view text);

/// The length of the word that the text starts with, up to one of the enders outside any such part.
std::size_t shellWordLength(std::string_view text, std::string_view enders);

/// The length of the blanks, joined line ends and comment that the text starts with, short of the line's end.
std::size_t shellGapLength(std::string_view text);

/// The words of a list that may span lines and hold comments, still quoted.
std::vector<std::string_view> shellWords(std::string_view text);

/// The length of the variable name that the text starts with.
std::size_t shellNameLength(std::string_view text);

/// The length of NAME or NAME[index] at the start of the text.
std::size_t shellElementLength(std::string_view text);

/// Takes the quoted or bracketed part that the text starts with, and gives what is inside it.
std::string_view takeShellUnit(std::string_view& rest);

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> choices);

/// Whether the shell would split this word, still quoted, once it is expanded.
bool isSplitWhenExpanded(std::string_view word);

} // namespace bubblescope
