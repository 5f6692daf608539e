#pragma once

#include "base/diagnostic.h"
#include "base/json.h"

#include <ostream>
#include <string>
#include <vector>

namespace bubblescope {

/// The text without control characters, which a terminal would act on.
std::string printable(std::string_view text);

struct Report;

struct Console {
    std::ostream& out;
    std::ostream& err;
    bool colour = false;      ///< Standard output is a terminal, and NO_COLOR is not set.
    bool interactive = false; ///< Standard error is a terminal, so progress may be shown.

    void print(const Json& json) const;
    /// Columns as wide as their widest cell; those after the first `leftAligned` are right-aligned.
    void printTable(const std::vector<std::vector<std::string>>& rows, std::size_t leftAligned = 1) const;
    /// Without its charts.
    void printReport(const Report& report) const;
    void printDiagnostics(const Diagnostics& diagnostics) const;
    /// The text in these ANSI style codes, where colour is on.
    [[nodiscard]] std::string styled(std::string_view text, std::string_view codes) const;
};

} // namespace bubblescope
