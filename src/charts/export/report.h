#pragma once

#include "charts/common/figures.h"
#include "charts/export/pictures.h"
#include "optimize/compare/compare.h"
#include "report/table.h"

#include <variant>

namespace bubblescope {

enum class ReportFormat { Html, Pdf };

/// By the extension, in any letter case. Refuses any other.
ReportFormat reportFormatOf(const std::filesystem::path& path);

/// What a report says, apart from its format. All text is plain.
struct Report {
    struct Heading {
        QString text;
    };
    struct Paragraph {
        QString text;
        bool alarming = false;
    };
    struct Chart {
        QString description;
        /// Takes the most room that there is.
        std::function<Picture(const QSize&)> picture;
    };
    using Part = std::variant<Heading, Paragraph, std::vector<Figure>, Chart, Table>;

    QString title;
    QString subtitle;
    std::vector<Part> parts;
    Progress progress; ///< Of laying it out and writing it, which throw Cancelled when it is stopped.
};

/// On the first evaluation. The others' timelines are stacked below a comparison of two or more variants.
/// Of the options, the view, the palette and the progress apply.
Report reportOf(const std::vector<std::shared_ptr<const Evaluation>>& evaluations, const Comparison& comparison,
                const ChartOptions& options);

/// A4 pages, on their side.
std::vector<Picture> pagesOf(const Report& report);
/// One file that needs no other.
std::string htmlOf(const Report& report);
std::string fileOf(const Report& report, ReportFormat format);

} // namespace bubblescope
