#pragma once

#include "trace/recording.h"

namespace bubblescope {

/// Joins one device's operators, sorted by start, into forward and backward blocks. A block ends where the direction
/// changes, at a send or receive, or where the layer numbers turn back. Recompute becomes part of its backward.
std::vector<TraceEvent> blocksOfOperators(const std::vector<TraceEvent>& operators);

/// Likewise for the top spans of the Scope Layer track, where each Default span is a forward of its own.
std::vector<TraceEvent> blocksOfScopes(const std::vector<TraceEvent>& scopes);

} // namespace bubblescope
