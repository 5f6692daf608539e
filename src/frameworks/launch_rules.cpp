#include "frameworks/launch_rules.h"

#include "frameworks/launch_check.h"
#include "frameworks/registry.h"
#include "schedule/layer_plan.h"

#include <algorithm>

namespace bubblescope {

namespace {

Diagnostics checkedLaunch(const Scenario& scenario, const Framework* framework, bool wordsProblems) {
    if (framework == nullptr && !scenario.parallel.zeroEngine) {
        return {};
    }
    LaunchCheck check(scenario, framework);
    check.wordsProblems = wordsProblems;
    checkSizes(check);
    checkBatchAndSchedule(check);
    for (const FrameworkFolder* folder : frameworkFolders()) {
        if (folder->checkEngine != nullptr) {
            folder->checkEngine(check);
        }
    }
    if (framework != nullptr) {
        checkAbilities(check);
    }
    if (framework != nullptr && framework->checkLaunch != nullptr) {
        framework->checkLaunch(check);
    }
    return std::move(check.problems);
}

Diagnostics errorsAmong(Diagnostics problems) {
    std::erase_if(problems, [](const Diagnostic& problem) { return problem.severity != Severity::Error; });
    return problems;
}

} // namespace

Diagnostics launchProblems(const Scenario& scenario, const Framework* framework) {
    return checkedLaunch(scenario, framework, true);
}

Diagnostics launchErrors(const Scenario& scenario) {
    return errorsAmong(launchProblems(scenario, frameworkOf(scenario)));
}

std::vector<std::string> keysAgainstLaunch(const Scenario& scenario) {
    std::vector<std::string> keys;
    std::ranges::transform(errorsAmong(checkedLaunch(scenario, frameworkOf(scenario), false)), std::back_inserter(keys),
                           &Diagnostic::key);
    return keys;
}

void mendLaunch(Scenario& scenario, const Framework* framework) {
    if (framework != nullptr && framework->mendLaunch != nullptr) {
        framework->mendLaunch(scenario);
    }
}

std::vector<int> ownSplitOf(const Scenario& scenario, const Framework* framework) {
    const bool chooses = framework != nullptr && framework->ownSplit != nullptr &&
                         costSourceOf(scenario) == CostSource::Model && scenario.model->layers &&
                         *scenario.parallel.pp > 1 && *scenario.parallel.vpp == 1;
    return chooses ? framework->ownSplit(*scenario.model, *scenario.parallel.pp) : std::vector<int>();
}

Scenario withOwnSplit(Scenario scenario, const Framework* framework) {
    if (const std::vector<int> split = ownSplitOf(scenario, framework);
        !split.empty() && !scenario.parallel.layersPerStage && !scenario.parallel.layerOffsets) {
        scenario.parallel.layersPerStage = matrixByRank(split, {PlacementKind::Loop, *scenario.parallel.pp, 1});
    }
    return scenario;
}

} // namespace bubblescope
