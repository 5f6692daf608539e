#pragma once

#include "schedule/action.h"
#include "simulate/lanes.h"

#include <QColor>
#include <QFont>

namespace bubblescope {

enum class Theme { Light, Dark };

/// The colours of every chart. Those of the timeline, of lost time and of memory can share a screen, so no hue means
/// two things.
struct Palette {
    static Palette of(Theme theme, bool colourBlindSafe = false);

    Theme theme = Theme::Light;
    bool colourBlindSafe = false;

    QColor background;
    QColor lane; ///< Behind a rank's blocks, so the colour of idle time.
    QColor grid;
    QColor text;
    QColor mutedText;
    QColor accent;
    QColor danger;
    QColor criticalPath;

    QColor forward;
    QColor backward;
    QColor backwardInput;
    QColor backwardWeight;
    QColor recompute;
    QColor communication; ///< Exposed collectives, and time lost to communication of any kind.
    QColor transfer;
    QColor reduction;
    QColor optimizer;

    QColor warmup;
    QColor steady;
    QColor cooldown;
    QColor ideal;
    QColor imbalance;
    QColor unexplained;

    QColor weights;
    QColor gradients;
    QColor optimizerState;
    QColor otherMemory;
    QColor activations;

    /// The kind's colour, blended with a tint that grows with the chunk.
    [[nodiscard]] QColor block(ActionKind kind, int chunk) const;
    [[nodiscard]] QColor span(LaneColour colour) const;
    [[nodiscard]] QColor microbatch(int index) const;
    /// From no slack at 0 to much at 1.
    [[nodiscard]] QColor slack(double share) const;
    /// From the first rank at 0 to the last at 1.
    [[nodiscard]] QColor rank(double share) const;
    /// For the lines and points of a plot.
    [[nodiscard]] QColor series(int index) const;

    bool operator==(const Palette&) const = default;
};

/// The weighted mean of two colours; `share` is the second's weight.
QColor blend(const QColor& first, const QColor& second, double share);

/// Inter where it is installed, else DejaVu Sans.
QFont chartFont(int pixelSize = 12, QFont::Weight weight = QFont::Normal);

} // namespace bubblescope
