#include "base/resources.h"
#include "charts/common/drawing.h"
#include "charts/export/report_files.h"
#include "charts/export/timeline_data.h"

namespace bubblescope {
namespace {

constexpr QSize htmlChartRoom(1280, 2400);

QString reportStyle() {
    const Palette colours = Palette::of(Theme::Light);
    return QStringLiteral(
               "body { font: 14px/1.5 Inter, system-ui, sans-serif; color: %1; background: %2; max-width: 1280px;\n"
               "  margin: 32px auto; padding: 0 24px; overflow-wrap: break-word; }\n"
               "h1 { font-size: 24px; font-weight: 600; margin: 0; }\n"
               "h2 { font-size: 16px; font-weight: 600; margin: 36px 0 6px; break-after: avoid; }\n"
               "p { margin: 6px 0; } .muted, footer, th, dt, small { color: %3; }\n"
               "p.alarming { border-left: 2px solid %4; padding-left: 10px; }\n"
               "dl { display: flex; flex-wrap: wrap; gap: 14px 36px; margin: 18px 0; }\n"
               "dl div { border-left: 2px solid %5; padding-left: 10px; }\n"
               "dl .alarming { border-color: %4; color: %4; }\n"
               "dt, small, footer { font-size: 12px; } small { display: block; font-weight: 400; }\n"
               "dd { margin: 0; font-size: 22px; font-weight: 600; line-height: 1.3; }\n"
               "figure { margin: 18px 0; } svg { display: block; width: 100%; height: auto; }\n"
               "figure div { position: relative; } figure canvas { position: absolute; inset: 0; width: 100%; height: "
               "100%; }\n"
               "figure output { position: absolute; pointer-events: none; white-space: pre; padding: 4px 8px;\n"
               "  font-size: 12px; background: %2; border: 1px solid %3; border-radius: 4px; }\n"
               "figcaption { font-size: 12px; color: %3; } figcaption button { margin-right: 6px; font: inherit; }\n"
               "@media print { figcaption { display: none; } }\n"
               ".table { overflow-x: auto; margin: 10px 0; }\n"
               "table { border-collapse: collapse; min-width: 60%; font-size: 13px; }\n"
               "th, td { padding: 3px 10px; text-align: left; vertical-align: top; }\n"
               "th { font-weight: 500; border-bottom: 1px solid %3; } tbody tr:nth-child(even) { background: %6; }\n"
               ".number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }\n"
               "footer { margin-top: 40px; }\n")
        .arg(colours.text.name(), colours.background.name(), colours.mutedText.name(), colours.danger.name(),
             colours.grid.name(), colours.lane.name());
}

QString htmlText(std::string_view text) {
    return charts::oneLine(text).toHtmlEscaped();
}

/// The text is escaped; the attributes are the caller's own.
QString htmlElement(const QString& tag, std::string_view text, const QString& attributes = {}) {
    return QStringLiteral("<%1%2>%3</%1>").arg(tag, attributes, htmlText(text));
}

QString alarmClass(bool alarming) {
    return alarming ? QStringLiteral(" class=\"alarming\"") : QString();
}

QString partHtml(const Heading& heading, const ChartOptions& /*options*/) {
    return htmlElement("h2", heading.text);
}

QString partHtml(const Paragraph& paragraph, const ChartOptions& /*options*/) {
    return htmlElement("p", paragraph.text(), alarmClass(paragraph.alarming()));
}

QString partHtml(const Figures& figures, const ChartOptions& /*options*/) {
    QString html = "<dl>";
    for (const Figure& figure : figures.tiles) {
        html += QStringLiteral("<div%1>%2<dd>%3%4</dd></div>")
                    .arg(alarmClass(figure.alarming), htmlElement("dt", figure.label), htmlText(figure.value),
                         htmlElement("small", figure.note));
    }
    return html + "</dl>";
}

QString partHtml(const ChartSlot& chart, const ChartOptions& options) {
    const Picture picture = pictureOf(chart, options, htmlChartRoom);
    const QString svg = QString::fromStdString(fileOf(picture, PictureFormat::Svg));
    QString drawing = svg.mid(svg.indexOf("<svg"));
    // A browser would show the file's title as a tooltip over the whole chart.
    drawing.remove(drawing.indexOf("<title>"), drawing.indexOf("<desc>") - drawing.indexOf("<title>"));
    const std::optional<QString> data = picture.scene ? charts::timelineData(*picture.scene) : std::nullopt;
    return QStringLiteral("<figure><div role=\"img\" aria-label=\"%1\">%2</div>%3</figure>")
        .arg(htmlText(chart.description), drawing,
             data ? "<script type=\"application/json\">" + *data + "</script>" : QString());
}

QString partHtml(const Table& table, const ChartOptions& /*options*/) {
    QStringList classes;
    QString html = "<div class=\"table\"><table><thead><tr>";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        classes << (table.isNumeric(column) ? " class=\"number\"" : "");
        html += htmlElement("th", table.columns[column], classes.back());
    }
    html += "</tr></thead><tbody>\n";
    for (const auto& row : table.rows) {
        html += "<tr>";
        for (qsizetype column = 0; column < classes.size(); ++column) {
            html += htmlElement("td", row[column].text, classes[column]);
        }
        html += "</tr>\n";
    }
    return html + "</tbody></table></div>";
}

} // namespace

std::string htmlOf(const Report& report, const ChartOptions& options) {
    QStringList lines{"<!DOCTYPE html>",
                      R"(<html lang="en"><head><meta charset="utf-8">)",
                      R"(<meta name="viewport" content="width=device-width, initial-scale=1">)",
                      htmlElement("title", report.title),
                      "<style>\n" + reportStyle() + "</style></head><body>",
                      htmlElement("h1", report.title),
                      htmlElement("p", report.subtitle, " class=\"muted\"")};
    for (const Report::Part& part : report.parts) {
        options.progress.throwIfCancelled();
        lines << std::visit([&](const auto& each) { return partHtml(each, options); }, part);
    }
    lines << htmlElement("footer", fmt::format("Bubblescope {}", productVersion())) << "<script>"
          << QString::fromUtf8(resource("report", "timeline", ".js").value_or("")) << "</script></body></html>\n";
    return lines.join('\n').toStdString();
}

} // namespace bubblescope
