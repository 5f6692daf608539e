#pragma once

#include "base/diagnostic.h"
#include "scenario/cluster.h"

#include <functional>
#include <span>

namespace bubblescope {

inline constexpr int mostFusionBuckets = 8;

/// HCCL's own split: 96.54% and 3.46%.
GradientFusion defaultHcclFusion();

/// Refuses what HCCL refuses. Warns of indices that are overridden, or that lie past the last of `gradients`.
void checkFusion(const GradientFusion& fusion, std::int64_t gradients, Diagnostics& diagnostics);

/// The last gradient of each bucket, for gradients of these sizes in the order they become ready. Indices past the
/// end are skipped and a missing last bucket is added. By size, a bucket ends with the gradient that fills it.
std::vector<int> bucketEnds(const GradientFusion& fusion, std::span<const double> bytes);

struct FusionSplit {
    std::vector<int> ends;
    double finish = 0; ///< When the last bucket has been reduced.
};

/// The split into at most eight buckets that finishes first, when buckets run one at a time and
/// `timeOf(first, last)` is the time of one that holds those gradients. `readyAt` ascends.
FusionSplit bestFusion(std::span<const double> readyAt, const std::function<double(int, int)>& timeOf);

/// The call that sets this split in HCCL.
std::string fusionExport(std::span<const int> ends);

} // namespace bubblescope
