#pragma once

#include "base/json.h"
#include "scenario/scenario.h"

#include <QStringList>

namespace bubblescope {

struct EditedScenario {
    Scenario scenario;
    QStringList consequences; ///< A sentence for each other setting that had to follow.
};

/// withSetting(), and whatever must follow it: a schedule gets the chunks that it needs, and values by stage are cut
/// anew for another pipeline, just as a comparison or a sweep cuts them.
EditedScenario editedScenario(const Scenario& base, const std::string& key, const Json& value);

} // namespace bubblescope
