#pragma once

#include "scenario/training.h"

#include <string_view>
#include <vector>

namespace bubblescope {

/// The blocks and training methods that a framework has built in. The defaults allow all of them.
struct Abilities {
    std::vector<std::string_view> blocks; ///< Kinds of block, and "sparse" for attention with an indexer.
    std::vector<Fp8Recipe> fp8Recipes;    ///< The usual one first.
    bool fp4 = true;
    bool muon = true;
    bool offloadsOptimizer = true;
    bool offloadsActivations = true;
};

/// The given recipe, else the framework's usual one among those that take the run's recompute.
Fp8Recipe fp8RecipeOf(const Training& training, const Abilities& abilities);

} // namespace bubblescope
