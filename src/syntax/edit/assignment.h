#pragma once

#include "base/json.h"

#include <nlohmann/json.hpp>

#include <span>
#include <string>

namespace bubblescope {

enum class Written {
    Always,
    UnlessSilent, ///< The value holds where a file is silent, so it is written only over another.
    InPlaceOnly,  ///< It belongs to the launcher, so only a file that has it gets it.
};

/// One setting to write into a file.
struct Assignment {   // NOLINT(bugprone-exception-escape): Json's destructor allocates.
    std::string name; ///< A dotted key, a flag, or $NAME for an environment variable.
    Json value; ///< Null takes it out; with UnlessSilent, YAML keeps the key as null. For a flag, true is one without a
                ///< value, and a list is its words.
    Written written = Written::Always;

    bool operator==(const Assignment&) const = default;
};

using Assignments = std::span<const Assignment>;

} // namespace bubblescope
