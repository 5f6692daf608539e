#pragma once

#include "charts/common/palette.h"
#include "charts/timeline/track.h"
#include "charts/timeline/view_state.h"

namespace bubblescope::charts {

/// The segments of a bubble bar. Those of either breakdown add up to the step less the rank's compute.
enum class Loss { Warmup, Steady, Cooldown, Held, Ideal, Imbalance, Communication, Recompute, Unexplained };

std::vector<Loss> lossesOf(Breakdown breakdown);
QString nameOf(Loss loss);
QString meaningOf(Loss loss);
QColor colourOf(Loss loss, const Palette& palette);
double amountOf(Loss loss, const RankAnalysis& rank);

/// Where in the rank's step the loss shows. A cause of waiting has no place of its own, so all idle time stands for it.
Coverage placesOf(Loss loss, const Track& track, int rank);

} // namespace bubblescope::charts
