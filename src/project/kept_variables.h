#pragma once

#include "scenario/provenance.h"

#include <functional>

namespace bubblescope {

using Variables = std::map<std::string, std::string>;

/// What a project may keep of a launch script's variables. People pass secrets the same way as sizes.
struct KeptVariables {
    Variables values;
    std::vector<std::string> withheld; ///< It matters that these are set, but not to what.
};

/// Leaves out each variable, value and word that the reading does not depend on. `readsTheSame` reads the files with
/// other variables, and says whether that gives the same settings and asks for nothing more.
KeptVariables variablesToKeep(const Variables& given, const std::function<bool(const Variables&)>& readsTheSame);

/// The variables to read a scenario's files with again. A withheld one is asked for if its value is now needed.
Variables variablesOf(const Provenance& provenance);

} // namespace bubblescope
