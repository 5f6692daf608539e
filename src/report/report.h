#pragma once

#include "optimize/compare/compare.h"
#include "replay/waterfall.h"
#include "report/figures.h"
#include "report/table.h"

#include <variant>

namespace bubblescope {

struct Heading {
    std::string text;
};

/// What a chart shows, for an output that can draw it: timelines on one time axis, a comparison's plots, a
/// waterfall, or the heat map of a trace.
struct ChartSlot {
    std::string description;
    std::variant<std::vector<std::shared_ptr<const Evaluation>>, Comparison, Waterfall, KeptTrace> subject;
};

/// What a report says, apart from its format. All text is plain, and may be a user's.
struct Report {
    using Part = std::variant<Heading, Paragraph, Figures, Table, ChartSlot>;

    std::string title;
    std::string subtitle;
    std::vector<Part> parts;

    void add(std::initializer_list<Part> more) { parts.insert(parts.end(), more); }
};

/// For HTML and PDF, on the first evaluation. The others' timelines are stacked below a comparison of two or more
/// variants.
Report documentReport(const std::vector<std::shared_ptr<const Evaluation>>& evaluations, const Comparison& comparison);

/// The parts of an estimate that are told only on request.
struct EstimateExtras {
    bool operators = false;
    bool fusion = false;
};

/// For the terminal, on a step without a deadlock. It is shorter, and has no charts.
Report terminalReport(const Evaluation& evaluation, const EstimateExtras& extras);

} // namespace bubblescope
