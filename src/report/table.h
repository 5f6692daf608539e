#pragma once

#include "base/units.h"

#include <optional>
#include <string>
#include <vector>

namespace bubblescope {

/// Text for people and, for a figure, the number behind it, for CSV and for sorting.
struct TableCell {
    std::string text;
    std::optional<double> number;
    std::string_view unit; ///< Of `number`; it joins the column's title in CSV.

    static TableCell count(double value);
    static TableCell time(double value, Units units);
    static TableCell memory(double value, Units units);
    static TableCell percent(double share);
};

/// One table for the terminal, the window, reports and CSV.
struct Table {
    std::vector<std::string> columns;
    std::vector<std::vector<TableCell>> rows; ///< Each as long as `columns`.

    /// Whether the column holds figures, which are aligned right.
    [[nodiscard]] bool isNumeric(std::size_t column) const;
    /// The titles, then the rows.
    [[nodiscard]] std::vector<std::vector<std::string>> textRows() const;
};

/// RFC 4180, with figures unrounded. Text that a spreadsheet would run as a formula gets a leading apostrophe.
/// Spreadsheets take a paste between tabs.
std::string csvText(const Table& table, char separator = ',');

} // namespace bubblescope
