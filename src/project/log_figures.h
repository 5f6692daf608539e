#pragma once

#include "scenario/patch.h"
#include "syntax/log/log_scan.h"

namespace bubblescope {

/// Writes what a log measured into `measured`. `whole` is as in ImportContext.
void addLogFigures(const LogFigures& figures, const Scenario& whole, Patch& patch);

} // namespace bubblescope
