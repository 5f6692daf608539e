#include "setup/model_facts.h"

#include "graph/flexflow/flexflow_graph.h"
#include "graph/graph_layers.h"
#include "model/transformer.h"

#include <cmath>

namespace bubblescope {
namespace {

std::int64_t countedExactly(double count, std::string_view what) {
    if (count > 0x1p62) {
        refuse("graph", "has {:.3g} {}, past the limit of 2^62. Check its sizes.", count, what);
    }
    return std::llround(count);
}

ModelFacts graphFactsOf(const GraphInput& input, Diagnostics& diagnostics) {
    const auto [graph, outputShape] = importedGraphOf(input, DataType::Half, false, diagnostics);
    double flops = 0;
    for (const Operator& op : graph.operators()) {
        flops += graph.flopsOf(op);
    }
    return {static_cast<int>(layersOfGraph(graph).size()), countedExactly(graph.parameters(), "parameters"),
            countedExactly(flops, "FLOPs"), std::vector<std::int64_t>(outputShape.begin(), outputShape.end())};
}

} // namespace

int measuredLayerCount(const MeasuredLayers& measured) {
    std::int64_t layers = 0;
    for (const MeasuredLayer& layer : measured.body) {
        layers += *layer.count;
    }
    if (layers > limits::layers) {
        refuse("layer_profile.body", "has {} layers, past the limit of {}. Merge some.", layers, limits::layers);
    }
    return static_cast<int>(layers);
}

ModelFacts modelFactsOf(const Scenario& scenario, Diagnostics& diagnostics) {
    ModelFacts facts;
    try {
        if (scenario.layerProfile) {
            facts.layers = measuredLayerCount(*scenario.layerProfile);
        } else if (scenario.graph) {
            return graphFactsOf(*scenario.graph, diagnostics);
        } else if (scenario.model) {
            const Model& model = *scenario.model;
            facts.encoderLayers =
                *model.encoderLayers + (model.vision && *scenario.parallel.splitsVision ? *model.vision->layers : 0);
            facts.layers = model.layers ? std::optional(*model.layers + facts.encoderLayers) : std::nullopt;
        }
        if (scenario.model) {
            facts.parameters = parametersOf(Architecture(*scenario.model));
        }
    } catch (const Refusal& refusal) {
        // A model that is only kept beside measured costs need not be complete.
        const CostSource source = costSourceOf(scenario);
        if (source == CostSource::Model || source == CostSource::Graph || (scenario.layerProfile && !facts.layers)) {
            diagnostics.push_back(refusal.diagnostic());
        }
    }
    return facts;
}

} // namespace bubblescope
