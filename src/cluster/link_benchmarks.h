#pragma once

#include "cluster/topology.h"

namespace bubblescope {

/// The topology with the rates at which it takes as long as the benchmarks did. Each benchmark sets the outermost level
/// that it crossed, and the levels outside that follow it. Refuses one without a size or a time.
Topology matchedTo(Topology topology, const LinkBenchmarks& benchmarks, const Device& device);

} // namespace bubblescope
