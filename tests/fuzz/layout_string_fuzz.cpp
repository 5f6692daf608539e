#include "frameworks/megatron/layout_string.h"
#include "harness.h"

#include <algorithm>
#include <cstdlib>

// What is read must be written and read again as the same layers.
void bubblescope::fuzzing::tryText(std::string_view text) {
    requireText(text);
    if (text.starts_with("([") || text.starts_with('[')) {
        layerPattern(text);
        return;
    }
    const auto layersOf = [](std::string_view layout) {
        std::vector<int> layers;
        for (const std::string& stage : layoutStages(layout)) {
            layers.push_back(static_cast<int>(std::ranges::count(stage, 't')));
        }
        return layers;
    };
    if (const std::vector<int> layers = layersOf(text); layersOf(layoutString(layers, 0)) != layers) {
        std::abort();
    }
}
