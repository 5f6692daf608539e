#include "estimate/costs.h"

#include "estimate/estimate.h"
#include "estimate/graph_profile.h"
#include "model/transformer.h"

namespace bubblescope {
namespace {

LayerKind kindOf(const MeasuredLayer& layer, const std::string& key) {
    const double backward = layer.backward.value_or(2 * layer.forward);
    const double weight = layer.backwardWeight.value_or(backward / 2);
    if (weight > backward) {
        refuse(key + ".backward_weight",
               "is {}, more than the whole backward of {}. Give only its weight-gradient part.", weight, backward);
    }
    auto modes = layer.modes;
    if (modes == decltype(modes)()) {
        modes[RecomputeMode::None].emplace();
    }
    LayerKind kind{.name = layer.name, .staticMemory = {.other = layer.parameterMemory}};
    for (const RecomputeMode mode : recomputeModes) {
        if (const auto& given = modes[mode]) {
            kind.modes[mode] = PassCosts{{layer.forward},
                                         {backward - weight, given->extraTime},
                                         {weight},
                                         given->activationMemory,
                                         given->activationMemory};
        }
    }
    return kind;
}

LayerProfile measuredProfile(const MeasuredLayers& measured) {
    LayerProfile profile{.constantMemory = {.other = *measured.constantMemory}};
    for (const MeasuredLayer& layer : measured.body) {
        profile.body.insert(profile.body.end(), *layer.count, static_cast<int>(profile.kinds.size()));
        profile.kinds.push_back(kindOf(layer, "layer_profile.body"));
    }
    if (measured.head) {
        profile.head = kindOf(*measured.head, "layer_profile.head");
    }
    if (measured.tail) {
        profile.tail = kindOf(*measured.tail, "layer_profile.tail");
    }
    return profile;
}

void warnOfUnusedOptions(const EstimatorOptions& options, Diagnostics& diagnostics) {
    const EstimatorOptions usual;
    for (const auto& [key, changed] : {std::pair{"metric", *options.metric != *usual.metric},
                                       {"ratio", *options.ratio != *usual.ratio},
                                       {"recompute_cost", *options.recomputeCost != *usual.recomputeCost},
                                       {"placements", !options.placements.empty()}}) {
        if (changed) {
            diagnostics.push_back(
                warning(fmt::format("estimator.{}", key), "has no effect on a measured layer profile."));
        }
    }
}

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

} // namespace

ModelFacts modelFactsOf(const Scenario& scenario, Diagnostics& diagnostics) {
    ModelFacts facts;
    try {
        if (scenario.layerProfile) {
            facts.layers = measuredLayerCount(*scenario.layerProfile);
        } else if (scenario.graph) {
            return graphFactsOf(*scenario.graph, diagnostics);
        } else if (scenario.model) {
            facts.layers = scenario.model->layers;
        }
        if (scenario.model) {
            facts.parameters = parametersOf(ModelShape(*scenario.model));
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

LayerProfile layerProfileOf(const Scenario& scenario, const Layout& layout, Diagnostics& diagnostics,
                            const Constants& constants) {
    if (scenario.layerProfile) {
        measuredLayerCount(*scenario.layerProfile);
        warnOfUnusedOptions(scenario.estimator, diagnostics);
        LayerProfile profile = measuredProfile(*scenario.layerProfile);
        profile.units = scenario.measured && scenario.measured->hasPhysicalCosts() ? Units::Physical : Units::UsersOwn;
        return profile;
    }
    if (scenario.graph) {
        return graphProfile(scenario, layout, constants, diagnostics);
    }
    if (!scenario.model) {
        refuse("model", "is missing. Give a model, a graph, a layer_profile or stages.");
    }
    return transformerProfile(scenario, layout, constants, diagnostics);
}

} // namespace bubblescope
