#include "frameworks/launch_rules.h"

#include "frameworks/launch_check.h"
#include "frameworks/registry.h"

namespace bubblescope {

Diagnostics launchProblems(const Scenario& scenario, const Framework* framework) {
    if (framework == nullptr && !scenario.parallel.zeroEngine) {
        return {};
    }
    LaunchCheck check(scenario, framework);
    checkSizes(check);
    checkBatchAndSchedule(check);
    for (const FrameworkFolder* folder : frameworkFolders()) {
        if (folder->checkEngine != nullptr) {
            folder->checkEngine(check);
        }
    }
    if (framework != nullptr && framework->checkLaunch != nullptr) {
        framework->checkLaunch(check);
    }
    return std::move(check.problems);
}

} // namespace bubblescope
