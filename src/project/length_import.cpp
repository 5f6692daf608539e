#include "base/text.h"
#include "scenario/importer.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace bubblescope {
namespace {

constexpr std::size_t mostLinesAboveHeader = 8;

struct LengthColumns {
    std::size_t line = 0;
    std::string separator;
    std::size_t width = 0;
    std::size_t length = 0;
    std::optional<std::size_t> count;
};

/// Separators between quotes are part of their cell.
std::vector<std::string> cellsOfLine(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char sign : line) {
        if (sign == '"') {
            quoted = !quoted;
        } else if (sign == separator && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += sign;
        }
    }
    std::ranges::for_each(cells, [](std::string& cell) { cell = lowerCase(trimmed(cell)); });
    return cells;
}

std::optional<LengthColumns> columnsOf(const std::vector<std::string_view>& lines) {
    const auto placeOf = [](const std::vector<std::string>& titles, std::initializer_list<std::string_view> names) {
        const auto found = std::ranges::find_first_of(titles, names);
        return found == titles.end() ? std::nullopt : std::optional<std::size_t>(found - titles.begin());
    };
    for (std::size_t line = 0; line < std::min(lines.size(), mostLinesAboveHeader); ++line) {
        for (const char* separator : {",", ";", "\t"}) {
            const std::vector<std::string> titles = cellsOfLine(lines[line], *separator);
            if (const auto length = placeOf(titles, {"length", "lengths", "tokens", "num_tokens", "n_tokens",
                                                     "token_count", "seq_len", "document_length"})) {
                return LengthColumns{line, separator, titles.size(), *length,
                                     placeOf(titles, {"count", "documents", "frequency", "share"})};
            }
        }
    }
    return std::nullopt;
}

/// None for "4.000", which is four thousand in much of the world.
std::optional<double> numberInCell(const std::string& cell, bool mayGroup) {
    const std::size_t point = cell.find('.');
    const bool isGrouped = point >= 1 && point <= 3 && cell.size() == point + 4 && cell.front() != '0' &&
                           cell.find('e') == std::string::npos;
    return mayGroup && isGrouped ? std::nullopt : parseNumber(cell);
}

bool isSumRow(const std::vector<std::string>& cells) {
    return std::ranges::any_of(
        cells, [](const std::string& cell) { return cell == "total" || cell == "sum" || cell == "grand total"; });
}

bool isLengthTable(const Source& source) {
    constexpr std::size_t headerRoom = 1 << 14;
    return source.syntax() == Syntax::Other &&
           columnsOf(splitAt(std::string_view(source.text()).substr(0, headerRoom), "\n"));
}

std::vector<Patch> readLengthTable(const Source& source, const ImportContext& /*context*/) {
    const std::vector<std::string_view> lines = splitAt(source.text(), "\n");
    const LengthColumns columns = columnsOf(lines).value_or(LengthColumns());
    Json rows = Json::array();
    for (std::size_t line = columns.line + 1; line < lines.size(); ++line) {
        std::vector<std::string> cells = cellsOfLine(lines[line], columns.separator.front());
        if (std::ranges::all_of(cells, &std::string::empty) || isSumRow(cells)) {
            continue;
        }
        const std::size_t given = cells.size();
        cells.resize(std::max({given, columns.length + 1, columns.count.value_or(0) + 1}));
        const auto length = numberInCell(cells[columns.length], true);
        const auto count = columns.count ? numberInCell(cells[*columns.count], columns.separator != ",") : 1;
        if (!length || *length < 1 || *length != std::floor(*length) || *length > std::numeric_limits<int>::max() ||
            !count || *count < 0 || given > columns.width) {
            refuse("", "line {}: '{}' must have a whole number of tokens{}, written without separators of thousands.",
                   line + 1, excerpt(trimmed(lines[line])), columns.count ? " and a count with a decimal point" : "");
        }
        if (*count > 0) {
            const int tokens = static_cast<int>(*length);
            rows.push_back(columns.count ? Json{{"length", tokens}, {"count", *count}} : Json(tokens));
        }
    }
    if (rows.empty()) {
        refuse("", "the table has no lengths. Give one on each line below the header.");
    }
    Patch patch(source.name());
    patch.set("training.document_lengths", columns.count ? Json() : rows, "its column of lengths");
    patch.set("training.document_histogram", columns.count ? rows : Json(), "its columns of lengths and counts");
    return {patch};
}

} // namespace

const Importer& lengthTableImporter() {
    static constexpr Importer importer{"CSV of document lengths", isLengthTable, readLengthTable};
    return importer;
}

} // namespace bubblescope
