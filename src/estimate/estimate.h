#pragma once

#include "estimate/layer_profile.h"
#include "estimate/priced_graph.h"

namespace bubblescope {

/// The operators and the job behind an estimated profile.
struct Estimate {
    Job job;
    std::vector<PricedGraph> graphs;
    double tiedElements = 0;       ///< Of a table that the first and the last rank both hold.
    double itemsPerMicrobatch = 0; ///< Tokens of a model, samples of a graph.
};

LayerProfile transformerProfile(const Setup& setup, const Pricing& pricing, Diagnostics& diagnostics);
LayerProfile graphProfile(const Setup& setup, const Pricing& pricing, Diagnostics& diagnostics);

/// Pins the user's placements on a graph, and adds the names that it has to `pinned`.
Graph withPins(Graph graph, const Setup& setup, std::vector<std::string>& pinned);

/// What both kinds of profile end with: units, buffers and limits, and the checks of pins, buckets and groups.
void finishProfile(LayerProfile& profile, Estimate estimate, const Setup& setup, const std::vector<std::string>& pinned,
                   Diagnostics& diagnostics);

/// The measured runs that stand behind a device; none once the user has changed its figures.
int measuredRunsBehind(const Device& device);

} // namespace bubblescope
