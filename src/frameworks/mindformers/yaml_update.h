#pragma once

#include <string>
#include <string_view>

namespace bubblescope {

/// The user's YAML with the values of `settings`, itself YAML, written in. Comments, anchors and all other lines stay,
/// and missing keys are added. Refuses a file in which a key cannot be changed in place, as inside braces.
/// Keys that the settings leave out as unused go back to their defaults.
std::string updatedMindFormersYaml(std::string_view original, std::string_view settings);

} // namespace bubblescope
