#include "frameworks/export_dialect.h"
#include "frameworks/megatron/hybrid_pattern.h"
#include "frameworks/megatron/megatron_flags.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/registry.h"
#include "model/layer_pattern.h"
#include "syntax/edit/script_edit.h"
#include "syntax/edit/script_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

std::vector<LayerPlan> megatronRecomputePlans(const ExportPlan& plan) {
    constexpr int mostTried = 32;
    const std::vector<int> layers = plan.layers();
    const int deepest = std::ranges::max(layers);
    const int own = std::ranges::max(plan.layersIn(RecomputeMode::Full));
    std::vector<LayerPlan> plans{planWithMode(layers, RecomputeMode::None),
                                 planWithMode(layers, RecomputeMode::Select)};
    for (int count = 1; count <= deepest; ++count) {
        if (count % (1 + deepest / mostTried) == 0 || count == own || count == deepest) {
            plans.push_back(planWithMode(layers, RecomputeMode::Full, count));
        }
    }
    return plans;
}

void adaptToMegatron(Scenario& scenario, Diagnostics& notes) {
    const std::vector<std::string_view>& modules = frameworkNamed("megatron-te").recomputeModules;
    const auto isForeign = [&](const std::string& module) {
        return std::ranges::find(modules, module) == modules.end();
    };
    const Training& training = scenario.training;
    const bool selects = *training.recompute == RecomputePolicy::Selective || training.recomputeLayers;
    if (std::erase_if(scenario.training.recomputeModules, isForeign) > 0 && selects &&
        costSourceOf(scenario) == CostSource::Model) {
        notes.push_back(warning("training.recompute_modules", "Megatron-LM's selective recompute takes only {}.",
                                fmt::join(modules, ", ")));
    }

    if (scenario.model && hasSparseAttention(*scenario.model) &&
        std::ranges::count(training.unfused, Kernel::Rotary) == 0) {
        notes.push_back(
            warning("training.unfused", "Megatron-LM runs sparse attention without the fused rotary kernel."));
        scenario.training.unfused.push_back(Kernel::Rotary);
    }

    const Layout layout = resolveLayout(scenario);
    if (usesFsdp(scenario.parallel) && layout.pp() > 1) {
        notes.push_back(
            warning("parallel.zero_stage", "Megatron-LM runs FSDP only without a pipeline, so this is ZeRO stage 1."));
        scenario.parallel.zeroStage = 1;
        scenario.parallel.zeroEngine.reset();
    }
    if (training.fusedCrossEntropy == LossFusion::Lean && !(scenario.launch && *scenario.launch->otherRelease)) {
        notes.push_back(warning("training.fused_cross_entropy",
                                "Megatron-LM refuses the lean fused loss, so this has the plain one."));
        scenario.training.fusedCrossEntropy = LossFusion::None;
    }
    const int replicas = layout.dp * layout.cp;
    if (const auto group = scenario.parallel.zeroGroup; group && *group < replicas && replicas % *group != 0) {
        notes.push_back(warning("parallel.zero_group",
                                "Megatron-LM needs ZeRO groups that divide the replicas, so it shards over all."));
        scenario.parallel.zeroGroup.reset();
    }
}

std::string flagLines(Assignments settings, std::string_view indent, bool spellsDefaults) {
    std::string text;
    for (const auto& [flag, value, written] : settingsToSpell(settings, spellsDefaults)) {
        const std::string words = flagValueText(value);
        if (flag.starts_with("--")) {
            text += fmt::format("{0}{1}{2}{3}{4}{3}\n", indent, flag, words.empty() ? "" : " ",
                                needsShellQuotes(words) ? "\"" : "", words);
        }
    }
    return text;
}

std::string environmentLines(Assignments settings, std::string_view lead) {
    std::string text;
    for (const auto& [name, value, written] : settings) {
        if (name.starts_with('$')) {
            text += value.is_null() ? fmt::format("{}unset {}\n", lead, name.substr(1))
                                    : fmt::format("{}export {}={}\n", lead, name.substr(1), flagValueText(value));
        }
    }
    return text;
}

/// Those of the scenario's own file or, without one, those that most often clash.
std::string flagsToRemove(const ExportPlan& plan, Assignments settings) {
    const std::vector<std::string> usual{"--num-layers-per-virtual-pipeline-stage",
                                         "--num-virtual-stages-per-pipeline-rank",
                                         "--pipeline-model-parallel-layout",
                                         "--decoder-first-pipeline-num-layers",
                                         "--decoder-last-pipeline-num-layers",
                                         "--account-for-embedding-in-pipeline-split",
                                         "--account-for-loss-in-pipeline-split",
                                         "--recompute-granularity",
                                         "--recompute-method",
                                         "--recompute-num-layers",
                                         "--recompute-activations",
                                         "--sequence-parallel",
                                         "--tp-comm-overlap",
                                         "--use-megatron-fsdp"};
    const auto& launch = plan.scenario.launch;
    const bool isKnown = launch && !launch->pricedOptions.empty();
    std::string text;
    for (const auto& [flag, value, written] : settings) {
        if (value.is_null() &&
            (std::ranges::count(isKnown ? launch->pricedOptions : usual, flag) > 0 || !plan.option(flag).empty())) {
            constexpr std::size_t lineWidth = 100;
            text += text.empty() || text.size() - text.rfind('\n') + flag.size() > lineWidth ? "\n#   " : " ";
            text += flag;
        }
    }
    return text.empty()
               ? text
               : fmt::format("# Remove these from the launch{}:{}\n", isKnown ? "" : ", where it has them", text);
}

std::string megatronText(const ExportPlan& plan, Assignments settings) {
    return environmentLines(settings, "# Before the launch: ") + flagsToRemove(plan, settings) +
           flagLines(settings, "", true);
}

std::string megatronScript(const ExportPlan& plan, Assignments settings) {
    constexpr std::string_view script = R"sh(#!/bin/bash
# Run this on each node, from Megatron-LM's folder, with NODE_RANK and MASTER_ADDR set.
{}
# PLACEHOLDER: this is the model's shape. Check its activation function and position embedding against your own.
MODEL=(
{})

PLAN=(
{})

# PLACEHOLDER: put your own tokenizer, data and training schedule in place of these.
DATA=(
  --tokenizer-type NullTokenizer
  --mock-data
  --train-iters 100
  --lr 1e-4
  --eval-iters 0
  --eval-interval 1000
)

torchrun --nnodes {} --nproc_per_node {} --node_rank "${{NODE_RANK:-0}}" --master_addr "${{MASTER_ADDR:-localhost}}" \
  {} "${{MODEL[@]}}" "${{PLAN[@]}}" "${{DATA[@]}}"
)sh";
    const auto launcher = [&](std::string_view flag) {
        return flagValueText(std::ranges::find(settings, flag, &Assignment::name)->value);
    };
    return fmt::format(script, environmentLines(settings, ""), flagLines(joined(megatronModelFlags(plan)), "  ", false),
                       flagLines(settings, "  ", false), launcher("--nnodes"), launcher("--nproc-per-node"),
                       hybridLettersOf(plan.wholeModel()).empty() ? "pretrain_gpt.py" : "pretrain_hybrid.py");
}

} // namespace

const ExportDialect& megatronDialect() {
    static const ExportDialect dialect{.key = "megatron",
                                       .name = "Megatron-LM",
                                       .version = "main (d98e8a64)",
                                       .form = "Flags",
                                       .suffix = "sh",
                                       .checkedAs = "megatron-te",
                                       .allowsEmptyMiddleStages = true,
                                       .recomputeRule = "takes one setting for all stages: none, its own selective "
                                                        "recompute, or the first n layers of each in full",
                                       .recomputePlans = megatronRecomputePlans,
                                       .adapt = adaptToMegatron,
                                       .topics = megatronFlags,
                                       .modelTopics = megatronModelFlags,
                                       .text = megatronText,
                                       .wholeText = megatronScript};
    return dialect;
}

} // namespace bubblescope
