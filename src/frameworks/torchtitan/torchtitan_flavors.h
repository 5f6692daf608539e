#pragma once

#include "base/json.h"
#include "scenario/model.h"

#include <optional>
#include <string>
#include <utility>

namespace bubblescope {

/// A flavour's `model` section, or null. A suffix such as _flex or _irope changes only the attention kernel.
Json modelOfFlavor(const std::string& family, std::string flavor);

/// The family and the flavour that have the model's sizes.
std::optional<std::pair<std::string, std::string>> flavorOfModel(const Model& model);

} // namespace bubblescope
