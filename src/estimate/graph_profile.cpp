
#include "estimate/estimate.h"
#include "estimate/layer_costs.h"
#include "graph/flexflow/flexflow_graph.h"

#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

/// For a cut before each operator, the bytes made earlier and needed from there on: skip connections too.
std::vector<double> bytesAcrossCuts(const PricedGraph& priced) {
    const Graph& graph = priced.graph;
    std::vector<int> lastUser(graph.tensors().size(), -1);
    for (int index = 0; index < priced.whole().end; ++index) {
        for (const int input : graph.inputsOf(graph.operators()[index])) {
            lastUser[input] = index;
        }
    }
    std::vector<double> changes(priced.whole().end + 1);
    for (int tensor = 0; tensor < std::ssize(lastUser); ++tensor) {
        if (const int maker = graph.tensor(tensor).owner; lastUser[tensor] > maker) {
            changes[maker + 1] += priced.localBytes(tensor);
            changes[lastUser[tensor] + 1] -= priced.localBytes(tensor);
        }
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
}

} // namespace

LayerProfile graphProfile(const Setup& setup, const Pricing& pricing, Diagnostics& diagnostics) {
    ImportedGraph imported =
        importedGraphOf(std::get<GraphInput>(setup.work), setup.habits.type, setup.habits.training, diagnostics);
    if (imported.graph.parameters() > 0x1p62) {
        refuse("graph", "has more parameters than can be counted. Check its sizes.");
    }
    // A graph has no widths for the dynamic ratio.
    Estimate estimate{.job = Job(setup, pricing, staticTrafficRatio),
                      .itemsPerMicrobatch = static_cast<double>(setup.microBatch)};
    std::vector<std::string> pinned;
    const PricedGraph& priced =
        estimate.graphs.emplace_back("graph", withPins(std::move(imported.graph), setup, pinned), estimate.job, true);
    const std::vector<double> crossing = bytesAcrossCuts(priced);
    const std::vector<GraphLayer> layers = layersOfGraph(priced.graph);
    estimate.job.setLayers(static_cast<int>(layers.size()));
    LayerProfile profile;
    for (const auto& [range, leader] : layers) {
        profile.body.push_back(static_cast<int>(profile.kinds.size()));
        profile.kinds.push_back(
            layerKindOf(priced.graph.operators()[leader].name, priced, range, crossing[range.end], estimate.job));
        profile.kinds.back().detail.sources = {{0, range}};
    }
    finishProfile(profile, std::move(estimate), setup, pinned, diagnostics);
    return profile;
}

} // namespace bubblescope
