#include "frameworks/abilities.h"

#include "frameworks/launch_check.h"
#include "model/layer_pattern.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

void warnOfForeignBlocks(LaunchCheck& check, const Model& model) {
    const std::vector<std::string_view>& own = check.framework->abilities.blocks;
    std::set<std::string> foreign;
    for (const BlockSpec& block : blocksInUse(model)) {
        if (const std::string kind = block.topK && block.kind == "attention" ? "sparse" : block.kind;
            !own.empty() && std::ranges::count(own, kind) == 0) {
            foreign.insert(kind);
        }
    }
    if (!foreign.empty()) {
        check.problems.push_back(warning("model.layer_blocks",
                                         "{} has no blocks of the kind {}, so the model needs code of your own there.",
                                         check.framework->title, fmt::join(foreign, ", ")));
    }
}

} // namespace

Fp8Recipe fp8RecipeOf(const Training& training, const Abilities& abilities) {
    const Fp8Recipe usual = abilities.fp8Recipes.empty() ? Fp8Recipe::Delayed : abilities.fp8Recipes.front();
    // Delayed scaling cannot repeat an operator whose result is cast.
    const bool repeatsCasts = std::ranges::any_of(
        training.recomputeModules, [](const std::string& name) { return name == "layernorm" || name == "moe_act"; });
    return training.fp8Recipe.value_or(usual == Fp8Recipe::Delayed && repeatsCasts ? Fp8Recipe::Current : usual);
}

void checkAbilities(LaunchCheck& check) {
    const Abilities& can = check.framework->abilities;
    const Training& training = check.training;
    const bool lacksRecipe = *training.precision == Precision::Fp8 && !can.fp8Recipes.empty() &&
                             std::ranges::count(can.fp8Recipes, fp8RecipeOf(training, can)) == 0;
    check.applyOfRelease(
        {{lacksRecipe, "training.fp8_recipe",
          "the framework has no such {training.fp8_recipe}. Unset it for the usual one."},
         {!can.fp4 && *training.precision == Precision::Fp4, "training.precision",
          "the framework has no FP4. Change {training.precision}."},
         {!can.muon && training.usesMuon(), "training.optimizer",
          "the framework has no Muon. Change {training.optimizer}."},
         {!can.offloadsOptimizer && *training.offload.optimizer > 0, "training.offload.optimizer",
          "the framework has no offload of the optimiser alone. Set {training.offload.optimizer} to 0."},
         {!can.offloadsActivations && *training.offload.activations > 0, "training.offload.activations",
          "the framework has no offload of activations. Set {training.offload.activations} to 0."}});
    if (check.wordsProblems && check.scenario.model) {
        warnOfForeignBlocks(check, *check.scenario.model);
    }
}

} // namespace bubblescope
