#pragma once

#include <QString>

#include <optional>
#include <vector>

// Numbers as people type them and as spreadsheets copy them, whatever the locale.
namespace bubblescope {

enum class NumberKind { Any, Whole };

/// Takes a decimal point or comma, and separators of thousands. Refuses other text, and "1,234" where it could be
/// either.
double typedNumber(const QString& text, NumberKind kind = NumberKind::Any);

/// Rows of cells; an empty cell has no value.
using NumberRows = std::vector<std::vector<std::optional<double>>>;

/// Cells copied from a spreadsheet, a CSV file or a list in a config. Titles above and labels to the left are
/// skipped, as are empty rows and trailing empty cells. Refuses anything else that is no number, by row and cell.
NumberRows pastedNumbers(const QString& text, NumberKind kind = NumberKind::Any);

/// The shortest text that typedNumber() reads back as the same value.
QString numberText(double value);

} // namespace bubblescope
