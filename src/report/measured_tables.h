#pragma once

#include "base/json.h"
#include "replay/waterfall.h"
#include "report/table.h"

namespace bubblescope {

Table waterfallTable(const Waterfall& waterfall);
/// The passes of each stage. Like every part, each counts as a share of the mean rank.
Table waterfallStageTable(const Waterfall& waterfall);
Json waterfallJson(const Waterfall& waterfall);

Table kernelTable(const std::vector<KernelSum>& kernels);

} // namespace bubblescope
