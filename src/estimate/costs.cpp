#include "estimate/costs.h"

#include "estimate/estimate.h"
#include "estimate/uneven_ranks.h"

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

} // namespace

LayerProfile layerProfileOf(const Setup& setup, Diagnostics& diagnostics, const Pricing& pricing) {
    LayerProfile profile;
    if (const auto* measured = std::get_if<MeasuredLayers>(&setup.work)) {
        warnOfUnusedOptions(setup.estimator, diagnostics);
        profile = measuredProfile(*measured);
        profile.units = setup.givenUnits;
    } else if (std::holds_alternative<GraphInput>(setup.work)) {
        profile = graphProfile(setup, pricing, diagnostics);
    } else {
        profile = transformerProfile(setup, pricing, diagnostics);
    }
    if (setup.ranksDiffer()) {
        addRankProfiles(profile, setup, pricing);
    }
    return profile;
}

} // namespace bubblescope
