#pragma once

#include "scenario/field.h"

#include <map>
#include <string>
#include <vector>

namespace bubblescope {

/// What the job's own file says that changes no figure, but bears on whether the job launches.
struct Launch {
    std::map<std::string, std::string> options;
    std::map<std::string, std::string> environment;
    std::vector<std::string> pricedOptions;
    Setting<bool> otherRelease{false};

    static constexpr void fields(auto& self, auto& field) {
        field("options", self.options, "The framework's options that its launch rules ask for, with their values.");
        field("environment", self.environment, "The environment variables that its launch rules ask for.");
        field("priced_options", self.pricedOptions, "The priced options in the file. An export names those to remove.");
        field("other_release", self.otherRelease,
              "The file is for a fork or another release, so rules that may differ there give warnings.");
    }
    bool operator==(const Launch&) const = default;
};

} // namespace bubblescope
