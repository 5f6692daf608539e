#include "base/text.h"
#include "harness.h"
#include "scenario/settings.h"

// One --set on each line.
void bubblescope::fuzzing::tryText(std::string_view text) {
    requireText(text);
    const std::vector<std::string_view> lines = splitAt(text, "\n");
    requireSavable(withTypedSettings({}, std::vector<std::string>(lines.begin(), lines.end())));
}
