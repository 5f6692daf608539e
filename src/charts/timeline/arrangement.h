#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Lays the scene out in this size, into its frame.
void arrange(Scene& scene, const QSizeF& size);

/// The height that suits a document of this width. It arranges the scene on the way.
int naturalHeight(Scene& scene, int width);

/// A rank's position among the rows that scroll.
int scrollIndexOf(const Scene& scene, int track, int rank);

} // namespace bubblescope::charts
