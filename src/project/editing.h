#pragma once

#include "base/json.h"
#include "scenario/scenario.h"

namespace bubblescope {

struct EditedScenario {
    Scenario scenario;
    std::vector<std::string> consequences; ///< A sentence for each other setting that had to follow.
};

/// withSetting(), and whatever must follow it: a schedule gets the chunks that it needs, and values by stage are cut
/// anew for another pipeline, just as a comparison or a sweep cuts them.
EditedScenario editedScenario(const Scenario& base, const std::string& key, const Json& value);

/// One layer of a stage goes to another and keeps its recompute mode. Refuses a stage that has none.
Scenario withLayerMoved(const Scenario& scenario, int layers, int fromStage, int toStage);

} // namespace bubblescope
