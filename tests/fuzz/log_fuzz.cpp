#include "frameworks/registry.h"
#include "harness.h"

void bubblescope::fuzzing::tryText(std::string_view text) {
    if (auto run = scanLogText(text, logFormats())) {
        importText(std::move(run->settings));
    }
}
