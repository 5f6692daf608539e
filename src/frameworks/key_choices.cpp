#include "frameworks/key_choices.h"

#include "base/resources.h"
#include "frameworks/registry.h"
#include "scenario/schema.h"
#include "schedule/schedules.h"

namespace bubblescope {

std::vector<std::string> choicesOfKey(std::string_view key) {
    if (key == "model" || key == "cluster.device") {
        return resourceNames(key == "model" ? "models" : "devices");
    }
    if (key == "parallel.schedule" || key == "training.framework") {
        return key == "parallel.schedule" ? scheduleNames() : frameworkNames();
    }
    return choicesIn(schemaOf(key));
}

} // namespace bubblescope
