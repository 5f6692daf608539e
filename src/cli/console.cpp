#include "cli/console.h"

#include "base/text.h"
#include "report/report.h"
#include "syntax/json/json_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// A Chinese character takes two columns. fmt knows the widths, but tells them only by how much it pads.
std::size_t columnsOf(std::string_view text) {
    const std::size_t field = 2 * text.size();
    return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

void printPart(const Paragraph& paragraph, const Console& console) {
    constexpr std::array codesOfTones{"", "1", "1;31", "34", "33", "36", "35"};
    for (const auto& [text, tone] : paragraph.phrases) {
        console.out << (tone == Tone::Plain
                            ? printable(text)
                            : console.styled(printable(text), codesOfTones[static_cast<std::size_t>(tone)]));
    }
    console.out << '\n';
}

void printPart(const Heading& heading, const Console& console) {
    console.out << '\n' << printable(heading.text) << '\n';
}

void printPart(const Figures& figures, const Console& console) {
    for (const Paragraph& line : figures.lines) {
        printPart(line, console);
    }
}

/// The columns before the first figure, or else the first column, name the row.
void printPart(const Table& table, const Console& console) {
    std::size_t names = 1;
    while (names < table.columns.size() && !table.isNumeric(names)) {
        ++names;
    }
    console.printTable(table.textRows(), names);
}

void printPart(const ChartSlot& /*chart*/, const Console& /*console*/) {}

} // namespace

std::string printable(std::string_view text) {
    std::string shown(text);
    std::ranges::replace_if(
        shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    return shown;
}

void Console::print(const Json& json) const {
    out << trimmed(readableJson(json)) << '\n';
}

void Console::printTable(const std::vector<std::vector<std::string>>& rows, std::size_t leftAligned) const {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], columnsOf(row[column]));
        }
    }
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - columnsOf(row[column]), ' ');
            line += (column < leftAligned ? printable(row[column]) + padding : padding + printable(row[column])) + "  ";
        }
        out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
    }
}

void Console::printReport(const Report& report) const {
    out << styled(printable(report.title), "1") << '\n' << printable(report.subtitle) << "\n\n";
    for (const Report::Part& part : report.parts) {
        std::visit([this](const auto& each) { printPart(each, *this); }, part);
    }
}

void Console::printDiagnostics(const Diagnostics& diagnostics) const {
    if (!diagnostics.empty()) {
        out << '\n';
    }
    for (const Diagnostic& diagnostic : diagnostics) {
        const bool isError = diagnostic.severity == Severity::Error;
        out << (isError ? styled("error: ", "1;31") : styled("warning: ", "1;33")) << printable(diagnostic.text())
            << '\n';
    }
}

std::string Console::styled(std::string_view text, std::string_view codes) const {
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", codes, text) : std::string(text);
}

} // namespace bubblescope
