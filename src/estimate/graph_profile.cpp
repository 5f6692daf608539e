#include "estimate/graph_profile.h"

#include "estimate/estimate.h"
#include "estimate/layer_costs.h"
#include "frameworks/registry.h"
#include "graph/flexflow/flexflow_graph.h"

#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

struct GraphLayer {
    OperatorRange range;
    int leader = 0; ///< The operator that names it.
};

std::vector<GraphLayer> layersOfGraph(const Graph& graph) {
    const auto operators = static_cast<int>(graph.operators().size());
    std::vector<GraphLayer> layers;
    for (int index = 0; index < operators; ++index) {
        const OpKind kind = graph.operators()[index].kind;
        if (!isMatrixProduct(kind) && kind != OpKind::Attention && kind != OpKind::Embedding) {
            continue;
        }
        if (!layers.empty()) {
            layers.back().range.end = index;
        }
        layers.push_back({{layers.empty() ? 0 : index, operators}, index});
    }
    return layers.empty() ? std::vector<GraphLayer>{{{0, operators}, operators - 1}} : layers;
}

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

void requireGraphLayout(const Layout& layout) {
    for (const auto& [key, size] : {std::pair{"parallel.cp", layout.cp},
                                    {"parallel.ep", layout.ep},
                                    {"parallel.seq_splits", layout.shape.seqSplits}}) {
        if (size > 1) {
            refuse(key, "is {}, but a graph names no sequence and no experts. Set it to 1.", size);
        }
    }
}

std::int64_t countedExactly(double count, std::string_view what) {
    if (count > 0x1p62) {
        refuse("graph", "has {:.3g} {}, past the limit of 2^62. Check its sizes.", count, what);
    }
    return std::llround(count);
}

} // namespace

ModelFacts graphFactsOf(const GraphInput& input, Diagnostics& diagnostics) {
    const auto [graph, outputShape] = importedGraphOf(input, DataType::Half, false, diagnostics);
    double flops = 0;
    for (const Operator& op : graph.operators()) {
        flops += graph.flopsOf(op);
    }
    return {static_cast<int>(layersOfGraph(graph).size()), countedExactly(graph.parameters(), "parameters"),
            countedExactly(flops, "FLOPs"), std::vector<std::int64_t>(outputShape.begin(), outputShape.end())};
}

LayerProfile graphProfile(const Scenario& scenario, const Layout& layout, const Constants& constants,
                          Diagnostics& diagnostics) {
    requireGraphLayout(layout);
    const Habits habits(scenario, layout, frameworkOf(scenario), true);
    ImportedGraph imported = importedGraphOf(*scenario.graph, habits.type, habits.training, diagnostics);
    countedExactly(imported.graph.parameters(), "parameters");
    const std::vector<std::int64_t>& firstShape = scenario.graph->inputShapes[0];
    const std::int64_t samples = firstShape.empty() ? 1 : firstShape[0];
    if (scenario.training.globalBatch && *scenario.training.microBatch != samples) {
        diagnostics.push_back(
            warning("training.micro_batch",
                    "is {}, but the first input holds {} samples, so a step is not global_batch samples. Set it to {}.",
                    *scenario.training.microBatch, samples, samples));
    }
    if (*scenario.parallel.sequenceParallel) {
        diagnostics.push_back(warning("parallel.sequence_parallel",
                                      "has no effect on a graph. Pin its tensors in estimator.placements instead."));
    }
    // A graph has no widths for the dynamic ratio.
    Estimate estimate{.job = Job(scenario, layout, constants, true, staticTrafficRatio),
                      .itemsPerMicrobatch = static_cast<double>(samples)};
    std::vector<std::string> pinned;
    const PricedGraph& priced = estimate.graphs.emplace_back(
        "graph", withPins(std::move(imported.graph), scenario, pinned), estimate.job, true);
    const std::vector<double> crossing = bytesAcrossCuts(priced);
    const std::vector<GraphLayer> layers = layersOfGraph(priced.graph);
    estimate.job.setLayers(static_cast<int>(layers.size()));
    LayerProfile profile;
    for (const auto& [range, leader] : layers) {
        profile.body.push_back(static_cast<int>(profile.kinds.size()));
        profile.kinds.push_back(
            layerKindOf(priced.graph.operators()[leader].name, priced, range, crossing[range.end], estimate.job));
    }
    finishProfile(profile, std::move(estimate), scenario, pinned, diagnostics);
    return profile;
}

} // namespace bubblescope
