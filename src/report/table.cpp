#include "report/table.h"

#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

std::string csvTextField(std::string_view text) {
    const std::string_view start = trimmed(text).substr(0, 1);
    const bool formula = start.find_first_of("=+-@") == 0 && !parseNumber(text);
    std::string field = formula ? "'" : "";
    for (const char character : text) {
        field.append(character == '"' ? 2 : 1, character);
    }
    return field.find_first_of(",;\t\"\r\n") == std::string::npos ? field : '"' + field + '"';
}

/// The unit of all the column's figures; nothing when they differ.
std::optional<std::string_view> commonUnit(const Table& table, std::size_t column) {
    std::set<std::string_view> units;
    for (const auto& row : table.rows) {
        if (row[column].number) {
            units.insert(row[column].unit);
        }
    }
    if (units.size() > 1) {
        return std::nullopt;
    }
    return units.empty() ? "" : *units.begin();
}

} // namespace

TableCell TableCell::count(double value) {
    return {formatNumber(value), value};
}

TableCell TableCell::time(double value, Units units) {
    return {formatTime(value, units), value, units == Units::Physical ? "s" : ""};
}

TableCell TableCell::memory(double value, Units units) {
    return {formatMemory(value, units), value, units == Units::Physical ? "GiB" : ""};
}

TableCell TableCell::percent(double share) {
    return {formatPercent(share), share * 100, "%"};
}

bool Table::isNumeric(std::size_t column) const {
    return std::ranges::any_of(rows, [column](const auto& row) { return row[column].number.has_value(); });
}

std::vector<std::vector<std::string>> Table::textRows() const {
    std::vector<std::vector<std::string>> texts{columns};
    for (const auto& row : rows) {
        std::ranges::transform(row, std::back_inserter(texts.emplace_back()), &TableCell::text);
    }
    return texts;
}

std::string csvText(const Table& table, char separator) {
    const std::string between(1, separator);
    std::vector<std::string> fields;
    std::vector<bool> oneUnit;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const auto unit = commonUnit(table, column);
        const std::string& title = table.columns[column];
        oneUnit.push_back(unit.has_value());
        fields.push_back(csvTextField(unit && !unit->empty() ? fmt::format("{} ({})", title, *unit) : title));
    }
    std::string csv = fmt::format("{}\r\n", fmt::join(fields, between));
    for (const auto& row : table.rows) {
        for (std::size_t column = 0; column < fields.size(); ++column) {
            const TableCell& cell = row[column];
            fields[column] =
                cell.number && oneUnit[column] ? fmt::format("{:.12g}", *cell.number) : csvTextField(cell.text);
        }
        csv += fmt::format("{}\r\n", fmt::join(fields, between));
    }
    return csv;
}

} // namespace bubblescope
