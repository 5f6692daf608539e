#include "charts/timeline/merged_strip.h"

#include "charts/timeline/block_painter.h"
#include "charts/timeline/gantt_chart.h"

#include <numeric>

namespace bubblescope::charts {
namespace {

QSize deviceSize(const Scene& scene, const QRectF& rect) {
    return (rect.size() * scene.surface.pixelRatio).toSize().expandedTo({1, 1});
}

/// Cuts the range into columns, and calls visit(column, share covered, first span, first span of the next column)
/// for those that are not empty.
void sweepColumns(const Coverage& spans, const Interval& range, int columns, const auto& visit) {
    const double step = range.length() / columns;
    Coverage::Cursor cursor(spans, range.start);
    for (int column = 0; column < columns; ++column) {
        const int first = cursor.index();
        const double share = cursor.advanceTo(range.start + step * (column + 1)) / step;
        if (share > 1e-4) {
            visit(column, share > 0.999 ? 1.0 : share, first, cursor.index());
        }
    }
}

/// A pixel column from top to bottom: the row at which each colour ends.
struct Bands {
    std::array<QRgb, WorkKinds> colours{};
    std::array<int, WorkKinds> ends{};
    std::size_t count = 0;

    void add(QRgb colour, int end) {
        if (end > (count == 0 ? 0 : ends[count - 1])) {
            colours[count] = colour;
            ends[count++] = end;
        }
    }
};

/// The mean colour of a run of blocks, darkened so that it is no one kind's, and so that idle time stands out from it.
QRgb colourOfMix(const RankIndex& index, std::pair<int, int> window, const Palette& palette) {
    QRgb mean = 0;
    double total = 0;
    for (std::size_t work = 0; work < WorkKinds; ++work) {
        const double time = index.mix[window.second][work] - index.mix[window.first][work];
        total += time;
        mean = time > 0 ? mixRgb(mean, workColour(palette, static_cast<Work>(work)).rgb(), time / total) : mean;
    }
    return mergedColour(palette, mean).rgb();
}

/// How busy a run of blocks is, if each of its gaps is shorter than `visibleGap`. Such gaps, drawn one by one, would
/// beat against the pixels and make stripes.
std::optional<double> evenShareOf(const RankIndex& index, const std::vector<Block>& blocks, std::pair<int, int> window,
                                  double visibleGap) {
    const auto after = static_cast<std::size_t>(window.second) * RankIndex::mixStride;
    if (window.first == 0 || after >= blocks.size() ||
        *std::max_element(index.longestGaps.begin() + window.first - 1, index.longestGaps.begin() + window.second) >=
            visibleGap) {
        return std::nullopt;
    }
    const auto workBefore = [&](int stride) { return std::reduce(index.mix[stride].begin(), index.mix[stride].end()); };
    return (workBefore(window.second) - workBefore(window.first)) /
           (blocks[after].start - blocks[static_cast<std::size_t>(window.first) * RankIndex::mixStride].start);
}

/// The column of one block at a time inside it, as BlockPainter would draw it.
Bands bandsOfBlock(const Scene& scene, const Track& track, const BlockColours& colours, BlockRef where, double time,
                   int height) {
    const RankLanes& lanes = track.lanes(where.rank);
    const Block& block = lanes.blocks[where.index];
    Bands bands;
    QRgb colour = colours.of(where, block.action);
    if (block.action.fused) {
        bands.add(colour, height / 2);
        colour = colours.of(where, lanes.fusedBackwards[block.partner]);
    }
    if (block.parts >= 0 && scene.view.colouring == Colouring::Kind) {
        const BlockCost& parts = track.timeline().parts[block.parts];
        const bool recomputing = parts.recompute > 0 && time < block.start + parts.recompute;
        if (recomputing || (parts.communication > 0 && time > block.end - parts.communication)) {
            bands.add(colour, height * 3 / 4);
            colour = (recomputing ? scene.palette.recompute : scene.palette.communication).rgb();
        }
    }
    bands.add(colour, height);
    return bands;
}

void drawMergedPiece(QPainter& painter, const Scene& scene, const GanttRow& row, const Scale& piece) {
    const Track& track = scene.tracks[row.track];
    const RankIndex& index = track.index(row.rank);
    const std::vector<Block>& blocks = track.lanes(row.rank).blocks;
    const Interval range = piece.values;
    const QRectF rect = scene.pieceRect(piece, row.compute);
    const BlockColours colours(scene, row.track, false);
    QImage image(deviceSize(scene, rect), QImage::Format_RGB32);
    const int width = image.width();
    const int height = image.height();
    const QRgb idle = scene.palette.lane.rgb();
    image.fill(idle);
    auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
    const double step = range.length() / width;
    const double pixelsPerUnit = scene.frame.time.pixelsPerUnit();
    const bool mixes = isMixed(scene, track);

    std::pair<int, int> window{-1, -1};
    std::optional<double> evenShare;
    Bands mixed;
    Bands single;
    sweepColumns(index.blocks, range, width, [&](int column, double busy, int first, int next) {
        const int last = std::min(next, index.blocks.size() - 1);
        const Bands* bands = &mixed;
        if (mixes && (last - first > 1 || blocks[first].length() * pixelsPerUnit < 6)) {
            const std::pair around{first / RankIndex::mixStride, last / RankIndex::mixStride + 1};
            if (around != window) {
                window = around;
                mixed = {};
                mixed.add(colourOfMix(index, window, scene.palette), height);
                evenShare = evenShareOf(index, blocks, window, step);
            }
            busy = evenShare.value_or(busy);
        } else {
            const double time = range.start + step * (column + 0.5);
            const bool laterIsNearer = blocks[last].start - time < time - blocks[first].end;
            single = bandsOfBlock(scene, track, colours, {row.rank, laterIsNearer ? last : first}, time, height);
            bands = &single;
        }
        int y = 0;
        for (std::size_t band = 0; band < bands->count; ++band) {
            const QRgb colour = mixRgb(idle, bands->colours[band], busy * busy);
            for (; y < bands->ends[band]; ++y) {
                pixels[y * width + column] = colour;
            }
        }
    });
    image.setDevicePixelRatio(scene.surface.pixelRatio);
    painter.drawImage(rect, image);
}

} // namespace

bool isMixed(const Scene& scene, const Track& track) {
    return scene.view.colouring == Colouring::Kind && track.contents().meanBlock * scene.frame.time.pixelsPerUnit() < 2;
}

QColor mergedColour(const Palette& palette, const QColor& mean) {
    return blend(mean, palette.theme == Theme::Light ? QColor(0x747fbd) : QColor(0x6670ad), 0.68);
}

void drawMergedRow(QPainter& painter, const Scene& scene, const GanttRow& row) {
    for (const Scale& piece : scene.frame.time.pieces()) {
        drawMergedPiece(painter, scene, row, piece);
    }
}

void drawCoverage(QPainter& painter, const Scene& scene, const QRectF& lane, const Coverage& spans,
                  const QColor& colour, double faintest) {
    if (spans.size() == 0 || lane.isEmpty()) {
        return;
    }
    const QRgb rgb = colour.rgb() & RGB_MASK;
    const int alpha = colour.alpha();
    for (const Scale& piece : scene.frame.time.pieces()) {
        const QRectF rect = scene.pieceRect(piece, lane);
        QImage image(deviceSize(scene, rect).width(), 1, QImage::Format_ARGB32_Premultiplied);
        image.fill(0);
        auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
        sweepColumns(spans, piece.values, image.width(), [&](int column, double share, int, int) {
            pixels[column] = qPremultiply(rgb | static_cast<QRgb>(std::max(share, faintest) * alpha) << 24);
        });
        // SVG and PDF viewers blur the edges of an image that they stretch.
        painter.drawImage(rect, scene.surface.vector ? image.scaled(deviceSize(scene, rect)) : image);
    }
}

QImage overviewImage(const Scene& scene) {
    std::vector<std::pair<const Track*, int>> ranks;
    for (const Track& track : scene.tracks) {
        for (int rank = 0; rank < track.ranks(); ++rank) {
            ranks.emplace_back(&track, rank);
        }
    }
    const QSize size = deviceSize(scene, scene.frame.overview);
    QImage image(size.width(), std::min(size.height(), static_cast<int>(ranks.size())), QImage::Format_RGB32);
    const QRgb idle = scene.palette.lane.rgb();
    const QRgb busy = blend(scene.palette.lane, scene.palette.ideal, 0.6).rgb();
    image.fill(idle);
    for (int y = 0; y < image.height(); ++y) {
        const auto& [track, rank] = ranks[y * ranks.size() / image.height()];
        auto* const pixels = reinterpret_cast<QRgb*>(image.scanLine(y));
        sweepColumns(track->index(rank).blocks, scene.extent(), image.width(),
                     [&](int column, double share, int, int) { pixels[column] = mixRgb(idle, busy, share); });
    }
    return image.scaled(size);
}

} // namespace bubblescope::charts
