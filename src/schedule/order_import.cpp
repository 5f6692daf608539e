#include "base/text.h"
#include "scenario/importer.h"
#include "schedule/notation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

using CsvCells = std::vector<std::string_view>;

std::string_view unquotedCell(std::string_view cell) {
    cell = trimmed(cell);
    while (cell.starts_with('"') || cell.starts_with('\'')) {
        cell.remove_prefix(1);
    }
    while (cell.ends_with('"') || cell.ends_with('\'')) {
        cell.remove_suffix(1);
    }
    return trimmed(cell);
}

/// No cell holds a separator outside the brackets of a fused block, so all three kinds can be taken at once.
CsvCells cellsOfLine(std::string_view line) {
    CsvCells cells;
    std::size_t start = 0;
    bool inBrackets = false;
    for (std::size_t at = 0; at <= line.size(); ++at) {
        const char character = at < line.size() ? line[at] : ',';
        inBrackets = character == '(' || (inBrackets && character != ')');
        if (character == ',' || character == '\t' || (character == ';' && !inBrackets)) {
            cells.push_back(unquotedCell(line.substr(start, at - start)));
            start = at + 1;
            inBrackets = false;
        }
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

bool holdsAnAction(const CsvCells& cells) {
    return std::ranges::any_of(cells, [](std::string_view cell) { return parseAction(cell).has_value(); });
}

/// A first column such as "rank 3" or "3".
bool isRankLabel(std::string_view cell, std::size_t rank) {
    const std::size_t digits = cell.find_first_of("0123456789");
    return digits != std::string_view::npos && parseInteger(cell.substr(digits)) == static_cast<std::int64_t>(rank);
}

bool isOrderCsv(const Source& source) {
    constexpr std::size_t bytesLookedAt = 1 << 20;
    constexpr std::size_t mostTitleLines = 20;
    if (source.syntax() == Syntax::JsonText) {
        return false;
    }
    const auto lines = splitAt(trimmed(source.text()).substr(0, bytesLookedAt), "\n");
    return std::any_of(lines.begin(), lines.begin() + static_cast<int>(std::min(lines.size(), mostTitleLines)),
                       [](std::string_view line) {
                           // A scenario in YAML may hold an order too, as list items or between brackets.
                           return !trimmed(line).starts_with('-') && line.find('[') == std::string_view::npos &&
                                  holdsAnAction(cellsOfLine(line));
                       });
}

std::vector<Patch> readOrderCsv(const Source& source, const ImportContext& /*context*/) {
    std::vector<std::string> rows;
    std::vector<int> lines;
    int number = 0;
    for (const std::string_view line : splitAt(source.text(), "\n")) {
        ++number;
        CsvCells cells = cellsOfLine(line);
        const bool isTitle = rows.empty() && !holdsAnAction(cells);
        if (cells.empty() || cells[0].starts_with('#') || isTitle) {
            continue;
        }
        if (isRankLabel(cells[0], rows.size())) {
            cells[0] = {}; // Left as an empty cell, so that a message counts columns as the spreadsheet does.
        }
        rows.push_back(fmt::format("{}", fmt::join(cells, ",")));
        lines.push_back(number);
    }
    const Order order = readOrderRows(rows, lines);
    Patch patch(source.name());
    patch.set("order", writeOrderRows(order), "rows");
    patch.set("parallel.schedule", "custom", "rows");
    patch.set("parallel.pp", order.shape.placement.ranks(), "rows");
    patch.set("parallel.vpp", order.shape.placement.chunks(), "stages in a row");
    patch.set("parallel.microbatches", order.shape.microbatches, "micro-batch numbers");
    return {patch};
}

} // namespace

const Importer& orderCsvImporter() {
    static constexpr Importer importer{"order CSV", isOrderCsv, readOrderCsv};
    return importer;
}

} // namespace bubblescope
