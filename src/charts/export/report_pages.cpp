#include "base/resources.h"
#include "charts/common/captions.h"
#include "charts/common/plot_canvas.h"
#include "charts/export/report_files.h"

#include <numeric>

namespace bubblescope {
namespace {

constexpr QSize pageSize(1286, 909); ///< A4 at the report's resolution.
constexpr QRectF pageBody(56, 48, 1174, 800);
constexpr double cellPadding = 12;
constexpr int leastChartHeight = 330;

/// The titles, in row 0, have the widest one.
QFont cellFont(std::size_t row) {
    return chartFont(12, row == 0 ? QFont::Medium : QFont::Normal);
}

/// Columns take what they need; where that is too much, the widest give way and wrap.
std::vector<double> columnWidths(const Table& table) {
    const QFontMetricsF metrics(cellFont(0));
    std::vector<double> widths(table.columns.size());
    for (const auto& row : table.textRows()) {
        for (std::size_t column = 0; column < widths.size(); ++column) {
            const double text = metrics.horizontalAdvance(charts::oneLine(row[column]));
            widths[column] =
                std::max(widths[column], std::ceil(std::min(text + 2, pageBody.width())) + 2 * cellPadding);
        }
    }
    const auto total = [&] { return std::accumulate(widths.begin(), widths.end(), 0.0); };
    while (total() > pageBody.width()) {
        *std::ranges::max_element(widths) -= 4;
    }
    const double spare = (pageBody.width() - total()) / static_cast<double>(widths.size());
    std::ranges::for_each(widths, [spare](double& width) { width += spare; });
    return widths;
}

/// Flows a report's parts down pages.
class PageFlow {
public:
    PageFlow(const Report& report, const ChartOptions& options) : m_options(options) {
        addText(report.title, chartFont(22, QFont::DemiBold), m_colours.text, 2);
        addText(report.subtitle, chartFont(12), m_colours.mutedText, 14);
        for (const Report::Part& part : report.parts) {
            options.progress.throwIfCancelled();
            std::visit([this](const auto& each) { add(each); }, part);
        }
    }

    using Mark = std::function<void(QCPPainter&, double pixelRatio)>;
    [[nodiscard]] const std::vector<std::vector<Mark>>& pages() const { return m_pages; }

private:
    [[nodiscard]] double room() const { return pageBody.bottom() - m_y; }

    /// Starts a page unless this much is left. Returns whether it did.
    bool makeRoom(double height) {
        if (height <= room() || m_y == pageBody.top()) {
            return false;
        }
        m_pages.emplace_back();
        m_y = pageBody.top();
        return true;
    }

    void fill(const QRectF& rect, const QColor& colour) {
        m_pages.back().emplace_back([=](QPainter& painter, double) { painter.fillRect(rect, colour); });
    }

    void place(const charts::WrappedText& text, const QPointF& at, const QColor& colour) {
        m_pages.back().emplace_back([=](QPainter& painter, double) { text.draw(painter, at, colour); });
    }

    void addText(std::string_view text, const QFont& font, const QColor& colour, double after, bool alarming = false) {
        const double indent = alarming ? 12 : 0;
        const charts::WrappedText wrapped(charts::oneLine(text), font, pageBody.width() - indent);
        makeRoom(wrapped.height());
        if (alarming) {
            fill({pageBody.left(), m_y, 2, wrapped.height()}, m_colours.danger);
        }
        place(wrapped, {pageBody.left() + indent, m_y}, colour);
        m_y += wrapped.height() + after;
    }

    void add(const Heading& heading) {
        // A heading takes the start of what follows along.
        makeRoom(190);
        m_y += m_y > pageBody.top() ? 16 : 0;
        addText(heading.text, chartFont(16, QFont::DemiBold), m_colours.text, 6);
    }

    void add(const Paragraph& paragraph) {
        addText(paragraph.text(), chartFont(13), m_colours.text, 8, paragraph.alarming());
    }

    void add(const Figures& figures) {
        const QRectF rect(pageBody.left(), m_y, pageBody.width(), 0);
        m_pages.back().emplace_back([=, colours = m_colours](QPainter& painter, double) {
            charts::flowFigures(&painter, figures, rect, colours);
        });
        m_y += charts::flowFigures(nullptr, figures, rect, m_colours);
    }

    void add(const ChartSlot& chart) {
        // The first chart shrinks to stay with the headline; a later one would rather have a new page.
        const int natural = pictureOf(chart, m_options, pageBody.size().toSize()).size.height();
        makeRoom(m_hasChart ? natural * 0.85 : leastChartHeight);
        m_hasChart = true;
        const Picture picture = pictureOf(chart, m_options, QSizeF(pageBody.width(), room() - 4).toSize());
        const QPointF at(pageBody.left(), m_y + 4);
        m_pages.back().emplace_back([=](QCPPainter& painter, double pixelRatio) {
            painter.translate(at);
            picture.paint(painter, pixelRatio);
            painter.translate(-at);
        });
        m_y += picture.size.height() + 12;
    }

    void add(const Table& table) {
        const std::vector<double> widths = columnWidths(table);
        const auto texts = table.textRows();
        std::vector<Qt::Alignment> alignments(widths.size());
        for (std::size_t column = 0; column < widths.size(); ++column) {
            alignments[column] = table.isNumeric(column) ? Qt::AlignRight : Qt::AlignLeft;
        }
        const auto cellsOf = [&](std::size_t row) {
            std::vector<charts::WrappedText> cells;
            cells.reserve(widths.size());
            for (std::size_t column = 0; column < widths.size(); ++column) {
                cells.emplace_back(charts::oneLine(texts[row][column]), cellFont(row), widths[column] - 2 * cellPadding,
                                   alignments[column]);
            }
            return cells;
        };
        makeRoom(90);
        for (std::size_t row = 1; row < texts.size(); ++row) {
            const auto cells = cellsOf(row);
            if (makeRoom(rowHeight(cells)) || row == 1) {
                addRow(cellsOf(0), widths, m_colours.mutedText);
                fill({pageBody.left(), m_y - 1, pageBody.width(), 0.75}, m_colours.mutedText);
            }
            if (row % 2 == 0) {
                fill({pageBody.left(), m_y, pageBody.width(), rowHeight(cells)}, m_colours.lane);
            }
            addRow(cells, widths, m_colours.text);
        }
        m_y += 12;
    }

    static double rowHeight(const std::vector<charts::WrappedText>& cells) {
        return std::ranges::max_element(cells, {}, &charts::WrappedText::height)->height() + 6;
    }

    void addRow(const std::vector<charts::WrappedText>& cells, const std::vector<double>& widths,
                const QColor& colour) {
        double x = pageBody.left();
        for (std::size_t column = 0; column < cells.size(); ++column) {
            place(cells[column], {x + cellPadding, m_y + 3}, colour);
            x += widths[column];
        }
        m_y += rowHeight(cells);
    }

    const ChartOptions& m_options;
    Palette m_colours = Palette::of(Theme::Light);
    std::vector<std::vector<Mark>> m_pages{1};
    bool m_hasChart = false;
    double m_y = pageBody.top();
};

} // namespace

std::vector<Picture> pagesOf(const Report& report, const ChartOptions& options) {
    const PageFlow flow(report, options);
    std::vector<Picture> pages;
    for (const auto& marks : flow.pages()) {
        const QString number = QObject::tr("Bubblescope %1 · page %2 of %3")
                                   .arg(charts::oneLine(productVersion()))
                                   .arg(pages.size() + 1)
                                   .arg(flow.pages().size());
        const double share = static_cast<double>(pages.size()) / static_cast<double>(flow.pages().size());
        pages.push_back({pageSize, [marks, number, share, title = charts::oneLine(report.title),
                                    progress = options.progress](QCPPainter& painter, double pixelRatio) {
                             progress.throwIfCancelled();
                             progress.report(share, "drawing the pages");
                             for (const PageFlow::Mark& mark : marks) {
                                 mark(painter, pixelRatio);
                             }
                             const QRectF foot(pageBody.left(), pageBody.bottom() + 16, pageBody.width(), 16);
                             const QColor colour = Palette::of(Theme::Light).mutedText;
                             charts::drawLabel(painter, foot.adjusted(0, 0, -260, 0), title, chartFont(10), colour);
                             charts::drawLabel(painter, foot, number, chartFont(10), colour, Qt::AlignRight);
                         }});
    }
    return pages;
}

} // namespace bubblescope
