#include "charts/timeline/merged_strip.h"

#include "charts/timeline/block_painter.h"
#include "charts/timeline/gantt_chart.h"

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

Bands bandsOfMix(const RankIndex& index, std::pair<int, int> window, const std::array<QRgb, WorkKinds>& colours,
                 int height) {
    const auto& before = index.mix[window.first];
    const auto& after = index.mix[window.second];
    std::array<double, WorkKinds> sums{};
    double total = 0;
    for (std::size_t work = 0; work < WorkKinds; ++work) {
        sums[work] = total += after[work] - before[work];
    }
    Bands bands;
    for (std::size_t work = 0; work < WorkKinds && total > 0; ++work) {
        // The offset keeps an exact half from rounding up in one column and down in the next.
        bands.add(colours[work], static_cast<int>(sums[work] / total * height + 0.499));
    }
    return bands;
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

} // namespace

void drawMergedRow(QPainter& painter, const Scene& scene, const GanttRow& row) {
    const Track& track = scene.tracks[row.track];
    const RankIndex& index = track.index(row.rank);
    const std::vector<Block>& blocks = track.lanes(row.rank).blocks;
    const Interval range = scene.frame.time.values;
    const BlockColours colours(scene, row.track, false);
    std::array<QRgb, WorkKinds> workColours{};
    for (std::size_t work = 0; work < WorkKinds; ++work) {
        workColours[work] = workColour(scene.palette, static_cast<Work>(work)).rgb();
    }
    QImage image(deviceSize(scene, row.compute), QImage::Format_RGB32);
    const int width = image.width();
    const int height = image.height();
    const QRgb idle = scene.palette.lane.rgb();
    image.fill(idle);
    auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
    const double step = range.length() / width;
    const double pixelsPerUnit = scene.frame.time.pixelsPerUnit();
    const bool banded = scene.view.colouring == Colouring::Kind && track.contents().meanBlock * pixelsPerUnit < 2;

    std::pair<int, int> window{-1, -1};
    Bands mixed;
    Bands single;
    sweepColumns(index.blocks, range, width, [&](int column, double busy, int first, int next) {
        const int last = std::min(next, index.blocks.size() - 1);
        const Bands* bands = &mixed;
        if (banded && (last - first > 1 || blocks[first].length() * pixelsPerUnit < 6)) {
            const std::pair around{first / RankIndex::mixStride, last / RankIndex::mixStride + 1};
            if (around != window) {
                window = around;
                mixed = bandsOfMix(index, window, workColours, height);
            }
        } else {
            const double time = range.start + step * (column + 0.5);
            const bool laterIsNearer = blocks[last].start - time < time - blocks[first].end;
            single = bandsOfBlock(scene, track, colours, {row.rank, laterIsNearer ? last : first}, time, height);
            bands = &single;
        }
        int y = 0;
        for (std::size_t band = 0; band < bands->count; ++band) {
            const QRgb colour = mixRgb(idle, bands->colours[band], busy);
            for (; y < bands->ends[band]; ++y) {
                pixels[y * width + column] = colour;
            }
        }
    });
    image.setDevicePixelRatio(scene.surface.pixelRatio);
    painter.drawImage(row.compute, image);
}

void drawCoverage(QPainter& painter, const Scene& scene, const QRectF& lane, const Coverage& spans,
                  const QColor& colour, double faintest) {
    if (spans.size() == 0 || lane.isEmpty()) {
        return;
    }
    QImage image(deviceSize(scene, lane).width(), 1, QImage::Format_ARGB32_Premultiplied);
    image.fill(0);
    auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
    const QRgb rgb = colour.rgb() & RGB_MASK;
    const int alpha = colour.alpha();
    sweepColumns(spans, scene.frame.time.values, image.width(), [&](int column, double share, int, int) {
        pixels[column] = qPremultiply(rgb | static_cast<QRgb>(std::max(share, faintest) * alpha) << 24);
    });
    // SVG and PDF viewers blur the edges of an image that they stretch.
    painter.drawImage(lane, scene.surface.vector ? image.scaled(deviceSize(scene, lane)) : image);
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
