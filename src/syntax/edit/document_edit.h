#pragma once

#include "syntax/edit/assignment.h"

#include <string>
#include <string_view>

namespace bubblescope {

// Each of these writes settings into a document. Comments, order, anchors and quoting stay, and so does every line
// whose value is right already. Each refuses a key that it cannot change in place.

std::string editedYaml(std::string_view original, Assignments settings);
std::string editedToml(std::string_view original, Assignments settings);
std::string editedJson(std::string_view original, Assignments settings);

} // namespace bubblescope
