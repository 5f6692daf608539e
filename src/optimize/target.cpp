#include "optimize/target.h"

#include "base/text.h"
#include "base/units.h"
#include "scenario/layering.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::string_view takenByDefault = "default framework";

} // namespace

Scenario withFrameworkNamed(const Scenario& scenario, const Framework* framework) {
    if (scenario.training.framework || costSourceOf(scenario) != CostSource::Model) {
        return scenario;
    }
    if (framework != nullptr) {
        return withSetting(scenario, "training.framework", framework->name);
    }
    if (scenario.parallel.zeroEngine == ZeroEngine::DeepSpeed ||
        scenario.parallel.zeroEngine == ZeroEngine::HyperParallel) {
        return scenario;
    }
    const CollectiveLibrary library = deviceIfKnown(scenario.cluster).library;
    const Framework* usual = *std::ranges::find_if(
        frameworks(), [&](const Framework* each) { return std::ranges::count(each->isDefaultOn, library) > 0; });
    return withSetting(scenario, "training.framework", usual->name, Origin::optimizer(std::string(takenByDefault)));
}

std::string termsOfPlan(const Scenario& scenario, const Framework* target, const Setup& setup) {
    if (costSourceOf(scenario) != CostSource::Model) {
        return {};
    }
    std::string text = " It is held to no framework, so it may not launch.";
    if (target != nullptr) {
        const bool isDefault =
            originOf(scenario, "training.framework") == Origin::optimizer(std::string(takenByDefault));
        text = fmt::format(" It keeps to what {} launches{}.", target->name,
                           isDefault ? ", as no training.framework is given" : "");
    }
    if (setup.memoryMargin > 0 && setup.memoryLimit) {
        text += fmt::format(" The memory_margin is {:g}% of the device's memory.", 100 * setup.memoryMargin);
    }
    return text;
}

} // namespace bubblescope
