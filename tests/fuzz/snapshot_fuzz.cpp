#include "harness.h"
#include "project/memory_figures.h"

#include <nlohmann/json.hpp>

void bubblescope::fuzzing::tryText(std::string_view text) {
    importText(snapshotSettings(text).dump());
}
