#include "frameworks/launch_rules.h"

#include "frameworks/launch_check.h"
#include "frameworks/registry.h"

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

} // namespace bubblescope
