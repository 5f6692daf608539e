#include "gui/setup/typed_numbers.h"

#include "base/diagnostic.h"
#include "base/text.h"

#include <QLocale>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

enum class DecimalMark { Unknown, Point, Comma };

/// Without quotes, and without the spaces and apostrophes that some locales put between thousands.
QString bareCell(const QString& cell) {
    static const QRegularExpression groupingOrQuote(QStringLiteral("(?<=\\d)[ '\u2019](?=\\d{3}(?!\\d))|\""));
    return cell.normalized(QString::NormalizationForm_KC)
        .remove(QChar::ByteOrderMark)
        .replace(QChar(0x2212), '-')
        .replace(QChar(0x3002), '.')
        .remove(groupingOrQuote)
        .trimmed();
}

std::optional<double> readWithMark(QString cell, DecimalMark mark) {
    static const QRegularExpression byCommas(R"(^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$)");
    static const QRegularExpression byPoints(R"(^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$)");
    const bool comma = mark == DecimalMark::Comma;
    if (const QChar grouping = comma ? '.' : ','; cell.contains(grouping)) {
        if (!(comma ? byPoints : byCommas).match(cell).hasMatch()) {
            return std::nullopt;
        }
        cell.remove(grouping);
    }
    const auto value = parseNumber(cell.replace(',', '.').toStdString());
    return value && std::isfinite(*value) ? value : std::nullopt;
}

/// The mark that a cell proves, by being a number under it alone.
DecimalMark markShownBy(const QString& cell) {
    const bool byPoint = readWithMark(cell, DecimalMark::Point).has_value();
    if (byPoint == readWithMark(cell, DecimalMark::Comma).has_value()) {
        return DecimalMark::Unknown;
    }
    return byPoint ? DecimalMark::Point : DecimalMark::Comma;
}

bool isNumberCell(const QString& cell) {
    return readWithMark(cell, DecimalMark::Point) || readWithMark(cell, DecimalMark::Comma);
}

double readCell(const QString& cell, DecimalMark usual, NumberKind kind, const std::string& place) {
    const std::string shown = excerpt(cell.toStdString());
    const auto byPoint = readWithMark(cell, DecimalMark::Point);
    const auto byComma = readWithMark(cell, DecimalMark::Comma);
    if (!byPoint && !byComma) {
        refuse("", "{}'{}' is not a number.", place, shown);
    }
    // Of a count, "32.000" and "32,000" can only be thousands.
    if (byPoint && byComma && kind == NumberKind::Whole && usual == DecimalMark::Unknown) {
        return std::abs(*byPoint) > std::abs(*byComma) ? *byPoint : *byComma;
    }
    if (!byPoint || (byComma && usual == DecimalMark::Comma)) {
        return *byComma;
    }
    if (byComma && usual == DecimalMark::Unknown && cell.contains(',')) {
        refuse("", "{}'{}' could mean {} or {}. Write one of those.", place, shown, *byComma, *byPoint);
    }
    return *byPoint;
}

/// The commas of a Chinese keyboard part items or thousands, and are never decimal marks.
const QRegularExpression& wideCommas() {
    static const QRegularExpression commas(QStringLiteral("[\uff0c\u3001]"));
    return commas;
}

/// Tabs or semicolons where there are any. Else commas, unless they can all be decimal marks; and then spaces.
QRegularExpression separatorOf(const QString& text, NumberKind kind) {
    static const QRegularExpression wordWithComma(R"(\S*,\S*)");
    if (text.contains('\t') || text.contains(';')) {
        return QRegularExpression(text.contains('\t') ? "\t" : ";");
    }
    for (const QRegularExpressionMatch& word : wordWithComma.globalMatch(text)) {
        if (kind == NumberKind::Whole || !readWithMark(bareCell(word.captured()), DecimalMark::Comma)) {
            // A quoted decimal comma separates nothing.
            return QRegularExpression(R"(,(?!\d+"))");
        }
    }
    return QRegularExpression(R"((?<=\S) +)");
}

std::vector<QStringList> cellsOf(QString text, NumberKind kind) {
    static const QRegularExpression lineBreak(R"(\r\n|\r|\n)");
    static const QRegularExpression betweenLists(R"(\]\s*,?\s*-?\s*\[)");
    static const QRegularExpression outsideLists(R"(^[^\[]*\[|\][^\]]*$|[\[\]\r])");
    text.replace(QChar(0xff1b), ';').replace(QChar(0xff3b), '[').replace(QChar(0xff3d), ']');
    if (!text.contains('\t')) {
        text.replace(wideCommas(), text.contains('[') ? "," : ";");
    }
    if (text.contains('[') && !text.contains('\t')) {
        // In a config's list a comma is never a decimal mark.
        text = text.simplified().replace(betweenLists, "\n").remove(outsideLists).replace(',', '\t');
    }
    const QRegularExpression separator = separatorOf(text, kind);
    std::vector<QStringList> rows;
    for (const QString& line : text.split(lineBreak)) {
        QStringList cells = line.split(separator);
        std::ranges::transform(cells, cells.begin(), bareCell);
        while (!cells.isEmpty() && cells.back().isEmpty()) {
            cells.removeLast();
        }
        rows.push_back(cells);
    }
    return rows;
}

DecimalMark markOf(const std::vector<QStringList>& rows) {
    for (const QStringList& cells : rows) {
        for (const QString& cell : cells) {
            if (const DecimalMark mark = markShownBy(cell); mark != DecimalMark::Unknown) {
                return mark;
            }
        }
    }
    return DecimalMark::Unknown;
}

} // namespace

double typedNumber(const QString& text, NumberKind kind) {
    if (text.contains(wideCommas()) && !readWithMark(bareCell(text), DecimalMark::Point)) {
        refuse("", "'{}' is not one number. Write decimals with a point.", excerpt(text.toStdString()));
    }
    return readCell(bareCell(text), DecimalMark::Unknown, kind, "");
}

NumberRows pastedNumbers(const QString& text, NumberKind kind) {
    constexpr qsizetype longestPaste = 4 << 20;
    if (text.size() > longestPaste) {
        refuse("", "the clipboard holds more text than any grid of stages. Copy only the cells to paste.");
    }
    const std::vector<QStringList> rows = cellsOf(text, kind);
    const DecimalMark mark = markOf(rows);
    const auto first =
        std::ranges::find_if(rows, [](const auto& row) { return std::ranges::any_of(row, isNumberCell); });
    if (first == rows.end()) {
        refuse("", "'{}' holds no numbers.", excerpt(text.simplified().toStdString()));
    }
    // Only a column of words alone is one of labels: a mistyped number must not shift its row.
    static const QRegularExpression word(R"(^\p{L}{2}|^\p{Han})");
    const bool labelled = std::all_of(first, rows.end(), [](const QStringList& cells) {
        return cells.isEmpty() || word.match(cells.front()).hasMatch();
    });
    NumberRows numbers;
    for (auto row = first; row != rows.end(); ++row) {
        if (row->isEmpty()) {
            continue;
        }
        auto& values = numbers.emplace_back();
        for (qsizetype column = labelled ? 1 : 0; column < row->size(); ++column) {
            const std::string place = fmt::format("row {}, cell {}: ", row - rows.begin() + 1, column + 1);
            const QString& cell = row->at(column);
            values.push_back(cell.isEmpty() ? std::nullopt : std::optional(readCell(cell, mark, kind, place)));
        }
    }
    return numbers;
}

QString numberText(double value) {
    const bool plain = value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e11);
    return QString::number(value, plain ? 'f' : 'g', QLocale::FloatingPointShortest);
}

} // namespace bubblescope
