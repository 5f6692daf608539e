#pragma once

#include "scenario/field.h"

#include <string>

namespace bubblescope {

/// A setting or a part of the model that moves time or memory, and that the estimator does not model.
struct Unpriced {
    std::string name;
    std::string reason;
    std::string key;
    std::string needs;

    static constexpr void fields(auto& self, auto& field) {
        field("name", self.name, "As its file spells it.");
        field("reason", self.reason, "What it does.");
        field("key", self.key,
              "It lapses when this key changes; with 'model', when another model replaces the file's.");
        field("needs", self.needs, "It has no effect while this size is 1.");
    }
    bool operator==(const Unpriced&) const = default;
};

} // namespace bubblescope
