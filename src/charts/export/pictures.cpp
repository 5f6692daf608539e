#include "charts/export/pictures.h"

#include "base/text.h"
#include "charts/interaction/timeline_plot.h"
#include "charts/plots/memory_charts.h"
#include "charts/plots/scatter_canvas.h"
#include "charts/timeline/arrangement.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <tuple>

namespace bubblescope {
namespace {

constexpr int screenDpi = 96;
constexpr double mostImagePixels = 120e6;

void writeSvg(const Picture& picture, QBuffer& buffer) {
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(screenDpi);
    svg.setSize(picture.size);
    svg.setViewBox(QRect(QPoint(), picture.size));
    svg.setTitle(QStringLiteral("Bubblescope chart"));
    svg.setDescription(QStringLiteral("Pipeline simulation"));
    QCPPainter painter(&svg);
    paintAsVectors(picture, painter);
    painter.end();
    // Qt names one family only, and a viewer without it would fall back on a serif.
    buffer.buffer().replace("font-family=\"Inter\"", "font-family=\"Inter, Helvetica, Arial, sans-serif\"");
}

/// Builds the indices that drawing would, which is the only part whose time grows with the number of blocks.
void indexRanks(const charts::Scene& scene, const Progress& progress) {
    const std::vector<charts::GanttRow>& rows = scene.frame.rows;
    const charts::Track& simulated = scene.tracks[scene.subject()];
    const std::vector<int> curves = scene.frame.memory.isEmpty() ? std::vector<int>() : ranksWithCurves(simulated);
    double done = 0;
    const auto advance = [&] {
        progress.throwIfCancelled();
        progress.report(++done / static_cast<double>(rows.size() + curves.size() + 1), "drawing the ranks");
    };
    for (const charts::GanttRow& row : rows) {
        advance();
        if (row.rank != charts::GanttRow::heading) {
            std::ignore = scene.tracks[row.track].index(row.rank);
        }
    }
    for (const int rank : curves) {
        advance();
        std::ignore = simulated.memory(rank);
    }
}

} // namespace

PictureFormat pictureFormatOf(const std::filesystem::path& path) {
    constexpr std::array extensions{".png", ".svg", ".pdf"};
    const auto found = std::ranges::find(extensions, lowerCase(path.extension().string()));
    if (found == extensions.end()) {
        refuse("", "{}: a chart is written as PNG, SVG or PDF. End the name in .png, .svg or .pdf.", path.string());
    }
    return static_cast<PictureFormat>(found - extensions.begin());
}

Picture timelinePicture(const std::vector<std::shared_ptr<const Evaluation>>& evaluations,
                        const ChartOptions& options) {
    const auto scene = std::make_shared<charts::Scene>(charts::Scene{.tracks = charts::tracksOf(evaluations),
                                                                     .view = options.view,
                                                                     .palette = options.palette,
                                                                     .surface = {.document = true},
                                                                     .titled = options.titled});
    const QSize size(options.width, options.height > 0 ? options.height : naturalHeight(*scene, options.width));
    return {size,
            [scene, size, progress = options.progress](QCPPainter& painter, double pixelRatio) {
                scene->surface = {true, painter.modes().testFlag(QCPPainter::pmVectorized), pixelRatio};
                arrange(*scene, size);
                if (!scene->tracks.empty()) {
                    indexRanks(*scene, progress);
                }
                drawDocument(painter, *scene);
            },
            scene};
}

Picture plotsPicture(const QString& title, const std::vector<PlotData>& plots, const Palette& palette,
                     const QSize& size) {
    return {size, [=](QCPPainter& painter, double /*pixelRatio*/) {
                const int margin = title.isEmpty() ? 0 : 20;
                const int top = title.isEmpty() ? 0 : 56;
                const int width = (size.width() - 2 * margin) / std::max(1, static_cast<int>(plots.size()));
                painter.fillRect(QRect(QPoint(), size), palette.background);
                charts::drawLabel(painter, QRectF(24, 20, size.width() - 48, 28), title, chartFont(20, QFont::DemiBold),
                                  palette.text);
                painter.save();
                painter.translate(margin, top);
                for (const PlotData& plotted : plots) {
                    charts::drawWithWidgets(painter, [&](QCPPainter& plotPainter) {
                        charts::ScatterCanvas canvas;
                        canvas.setColours(palette);
                        canvas.setData(plotted);
                        canvas.toPainter(&plotPainter, width, size.height() - top - margin);
                    });
                    painter.translate(width, 0);
                }
                painter.restore();
            }};
}

QImage imageOf(const Picture& picture, double pixelRatio) {
    const QSizeF pixels = QSizeF(picture.size) * pixelRatio;
    if (pixels.width() * pixels.height() > mostImagePixels) {
        refuse("",
               "An image of {:.0f} x {:.0f} pixels is too large. Choose a smaller size or resolution, or SVG or PDF.",
               pixels.width(), pixels.height());
    }
    QImage image(pixels.toSize(), QImage::Format_RGB32);
    image.setDevicePixelRatio(pixelRatio);
    image.fill(Qt::white);
    QCPPainter painter(&image);
    picture.paint(painter, pixelRatio);
    painter.end();
    const auto dotsPerMetre = static_cast<int>(std::lround(screenDpi * pixelRatio / 0.0254));
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    image.setText(QStringLiteral("Title"), QStringLiteral("Bubblescope chart"));
    return image;
}

void paintAsVectors(const Picture& picture, QCPPainter& painter) {
    painter.setMode(QCPPainter::pmVectorized);
    painter.setRenderHint(QPainter::LosslessImageRendering);
    picture.paint(painter, 2);
}

std::string pdfOf(const std::vector<Picture>& pages, const QString& title, int dpi) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    pdf.setTitle(title);
    pdf.setCreator(QStringLiteral("Bubblescope"));
    pdf.setResolution(dpi);
    pdf.setPageLayout({QPageSize(QSizeF(pages.front().size) / dpi, QPageSize::Inch, {}, QPageSize::ExactMatch),
                       QPageLayout::Portrait,
                       {}});
    QCPPainter painter(&pdf);
    for (const Picture& page : pages) {
        if (&page != &pages.front()) {
            pdf.newPage();
        }
        paintAsVectors(page, painter);
    }
    painter.end();
    // Equal input gives equal bytes. Blanks keep the offsets in the file's index right.
    std::string bytes = buffer.data().toStdString();
    const std::size_t date = bytes.find("\n/CreationDate (") + 1;
    const std::size_t length = bytes.find('\n', date) - date;
    return date == 0 ? bytes : bytes.replace(date, length, length, ' ');
}

std::string fileOf(const Picture& picture, PictureFormat format, double pixelRatio) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    switch (format) {
    case PictureFormat::Png:
        imageOf(picture, pixelRatio).save(&buffer, "PNG");
        break;
    case PictureFormat::Svg:
        writeSvg(picture, buffer);
        break;
    case PictureFormat::Pdf:
        return pdfOf({picture}, QStringLiteral("Bubblescope chart"), screenDpi);
    }
    return buffer.data().toStdString();
}

} // namespace bubblescope
