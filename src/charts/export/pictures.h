#pragma once

#include "base/progress.h"
#include "charts/common/palette.h"
#include "charts/plots/scatter_plot.h"
#include "charts/timeline/view_state.h"
#include "evaluate/evaluation.h"

#include <QImage>

#include <filesystem>

class QCPPainter;

namespace bubblescope {

namespace charts {
struct Scene;
}

enum class PictureFormat { Png, Svg, Pdf };

/// By the extension, in any letter case. Refuses any other.
PictureFormat pictureFormatOf(const std::filesystem::path& path);

struct ChartOptions {
    ViewState view;
    Palette palette = Palette::of(Theme::Light);
    bool titled = true; ///< With the title and the headline figures.
    int width = 1400;
    int height = 0;    ///< 0 suits the number of ranks.
    Progress progress; ///< Of painting, which throws Cancelled when it is stopped.
};

/// A drawing that is ready for any device. Its size is in pixels at 96 to the inch.
/// A worker may make and paint one, as long as the GUI thread takes its events.
struct Picture {
    QSize size;
    /// `pixelRatio` is that of the image, or of the images inside a vector file.
    std::function<void(QCPPainter&, double pixelRatio)> paint;
    /// Of a timeline, as it was arranged when last painted.
    std::shared_ptr<const charts::Scene> scene;
};

Picture timelinePicture(const std::vector<std::shared_ptr<const Evaluation>>& evaluations, const ChartOptions& options);
/// Plots side by side, under a title if there is one.
Picture plotsPicture(const QString& title, const std::vector<PlotData>& plots, const Palette& palette,
                     const QSize& size);

/// Refuses more pixels than a program could open.
QImage imageOf(const Picture& picture, double pixelRatio);
/// Draws it as vectors, from the painter's origin.
void paintAsVectors(const Picture& picture, QCPPainter& painter);
/// The bytes of a PDF with one page for each; all are the size of the first. `dpi` sets the paper's size.
std::string pdfOf(const std::vector<Picture>& pages, const QString& title, int dpi);
/// The bytes of its file. Only PNG has a resolution.
std::string fileOf(const Picture& picture, PictureFormat format, double pixelRatio = 2);

} // namespace bubblescope
