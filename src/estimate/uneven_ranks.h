#pragma once

#include "estimate/job.h"
#include "estimate/layer_profile.h"

namespace bubblescope {

/// Adds the profiles of ranks that have a device or a speed of their own.
void addRankProfiles(LayerProfile& profile, const Setup& setup, const Pricing& pricing);

/// Typed stage times have no layers, so their cells are slowed.
void slowCells(StageCosts& costs, const Setup& setup);

/// Applies cluster.link_slowdown to the transfers between stages.
void slowLinks(StageCosts& costs, const Setup& setup);

/// The factor on transfers between two pipeline ranks.
double linkFactorOf(const Setup& setup, int rank, int other);

} // namespace bubblescope
