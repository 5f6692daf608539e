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
/// for those that are not empty. That returns how many columns it has dealt with.
void sweepColumns(const Coverage& spans, const Interval& range, int columns, const auto& visit) {
    const double step = range.length() / columns;
    Coverage::Cursor cursor(spans, range.start);
    for (int column = 0; column < columns;) {
        const int first = cursor.index();
        const double share = cursor.advanceTo(range.start + step * (column + 1)) / step;
        const int done = share > 1e-4 ? visit(column, share > 0.999 ? 1.0 : share, first, cursor.index()) : 1;
        column += done;
        if (done > 1) {
            cursor.advanceTo(range.start + step * column);
        }
    }
}

/// A pixel column from top to bottom: the row at which each colour ends.
struct Bands {
    std::array<QRgb, 3> colours{};
    std::array<int, 3> ends{};
    std::size_t count = 0;

    void add(QRgb colour, int end) {
        if (end > (count == 0 ? 0 : ends[count - 1])) {
            colours[count] = colour;
            ends[count++] = end;
        }
    }
};

/// The mean colour of a run of blocks.
QRgb colourOfMix(const RankIndex& index, std::pair<int, int> window, const std::array<QRgb, WorkKinds>& colours) {
    QRgb mean = 0;
    double total = 0;
    for (std::size_t work = 0; work < WorkKinds; ++work) {
        if (const double time = index.mix[window.second][work] - index.mix[window.first][work]; time > 0) {
            total += time;
            mean = mixRgb(mean, colours[work], time / total);
        }
    }
    return mean;
}

/// How busy a run of blocks is, if each of its gaps is shorter than `visibleGap`. Such gaps, drawn one by one, would
/// beat against the pixels and make stripes.
std::optional<double> evenShareOf(const RankIndex& index, const std::vector<Block>& blocks, std::pair<int, int> window,
                                  double visibleGap) {
    const auto after = static_cast<std::size_t>(window.second) * RankIndex::mixStride;
    if (window.first == 0 || after >= blocks.size() ||
        *std::max_element(index.longestGaps.begin() + window.first - 1,
                          index.longestGaps.begin() + window.second + 1) >= visibleGap) {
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

/// A row's pixel columns. Most have one colour, and are copied down from the first line.
class ColumnImage {
public:
    ColumnImage(QSize size, QRgb idle) : m_size(size), m_idle(idle), m_top(size.width(), idle) {}

    void set(int column, const Bands& bands, double busy) {
        m_top[column] = shaded(bands.colours[0], busy);
        if (bands.count > 1) {
            m_banded.push_back({column, bands, busy});
        }
    }
    void fill(int from, int to, QRgb colour, double busy) {
        std::fill(m_top.begin() + from, m_top.begin() + to, shaded(colour, busy));
    }

    [[nodiscard]] QImage image() const {
        QImage image(m_size, QImage::Format_RGB32);
        auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
        const std::ptrdiff_t width = m_size.width();
        for (int y = 0; y < m_size.height(); ++y) {
            std::ranges::copy(m_top, pixels + y * width);
        }
        for (const auto& [column, bands, busy] : m_banded) {
            for (std::size_t band = 1; band < bands.count; ++band) {
                for (int y = bands.ends[band - 1]; y < bands.ends[band]; ++y) {
                    pixels[y * width + column] = shaded(bands.colours[band], busy);
                }
            }
        }
        return image;
    }

private:
    struct Banded {
        int column;
        Bands bands;
        double busy;
    };

    /// Squared, so that a little idle time already shows.
    [[nodiscard]] QRgb shaded(QRgb colour, double busy) const { return mixRgb(m_idle, colour, busy * busy); }

    QSize m_size;
    QRgb m_idle;
    std::vector<QRgb> m_top;
    std::vector<Banded> m_banded;
};

void drawMergedPiece(QPainter& painter, const Scene& scene, const GanttRow& row, const Scale& piece) {
    const Track& track = scene.tracks[row.track];
    const RankIndex& index = track.index(row.rank);
    const std::vector<Block>& blocks = track.lanes(row.rank).blocks;
    const QRectF rect = scene.pieceRect(piece, row.compute);
    const QSize size = deviceSize(scene, rect);
    const Interval range = piece.values;
    const double step = range.length() / size.width();
    const BlockColours colours(scene, row.track, false);
    std::array<QRgb, WorkKinds> workColours{};
    for (std::size_t work = 0; work < WorkKinds; ++work) {
        workColours[work] = mergedColour(scene.palette, workColour(scene.palette, static_cast<Work>(work))).rgb();
    }
    const bool mixes = isMixed(scene, track);
    // A window of blocks serves several columns, so that a frame reads few of the sums.
    const auto strides = static_cast<int>(
        std::min<double>(1 + 8 * step / track.contents().meanBlock / RankIndex::mixStride, index.blocks.size()));

    ColumnImage columns(size, scene.palette.lane.rgb());
    sweepColumns(index.blocks, range, size.width(), [&](int column, double busy, int first, int next) {
        const int last = std::min(next, index.blocks.size() - 1);
        if (!mixes || (last - first <= 1 && blocks[first].length() * piece.pixelsPerUnit() >= 6)) {
            const double time = range.start + step * (column + 0.5);
            const bool laterIsNearer = blocks[last].start - time < time - blocks[first].end;
            columns.set(
                column,
                bandsOfBlock(scene, track, colours, {row.rank, laterIsNearer ? last : first}, time, size.height()),
                busy);
            return 1;
        }
        const std::pair window(first / RankIndex::mixStride,
                               std::min(last / RankIndex::mixStride + strides, static_cast<int>(index.mix.size()) - 1));
        const std::optional<double> even = evenShareOf(index, blocks, window, step);
        const double until =
            even ? (blocks[static_cast<std::size_t>(window.second) * RankIndex::mixStride].start - range.start) / step
                 : 0;
        const auto end = static_cast<int>(std::clamp<double>(until, column + 1, size.width()));
        columns.fill(column, end, colourOfMix(index, window, workColours), even.value_or(busy));
        return end - column;
    });
    QImage image = columns.image();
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
            return 1;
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
        sweepColumns(track->index(rank).blocks, scene.extent(), image.width(), [&](int column, double share, int, int) {
            pixels[column] = mixRgb(idle, busy, share);
            return 1;
        });
    }
    return image.scaled(size);
}

} // namespace bubblescope::charts
