#include "frameworks/megatron/early_megatron.h"
#include "frameworks/megatron/megatron_files.h"
#include "frameworks/megatron/megatron_launch.h"

namespace bubblescope {

const FrameworkFolder& megatronFolder() {
    const auto megatron = [](std::string_view name, const Practice& practice, Switches switches,
                             std::vector<CollectiveLibrary> isDefaultOn) {
        return Framework{
            .name = name,
            .title = "Megatron-LM",
            .schedules = {"1f1b", "interleaved"},
            .practice = practice,
            .limits = megatronLimits,
            .abilities = {.blocks = {"attention", "sparse", "cross-attention", "mamba2", "deltanet", "mlp", "experts"},
                          .fp8Recipes = {Fp8Recipe::Delayed, Fp8Recipe::Current, Fp8Recipe::Blockwise,
                                         Fp8Recipe::Mxfp8}},
            .copiesKeyValueHeads = true,
            .checkLaunch = checkMegatronLaunch,
            .dialect = &megatronDialect(),
            .switches = switches,
            .isDefaultOn = std::move(isDefaultOn),
            .recomputeModules = {"core_attn", "layernorm", "mlp", "moe", "moe_act", "mla_up_proj", "shared_experts"},
            .mendLaunch = mendMegatronLaunch};
    };
    static const FrameworkFolder folder{
        {&megatronLogImporter(), &swiftImporter(), &megatronScriptImporter(), &megatronYamlImporter(),
         &anyScriptImporter()},
        {megatron("megatron", earlyMegatronPractice, {.dataOverlap = true}, {}),
         megatron("megatron-te",
                  {.sharding = {.keepsRemainders = true},
                   .overlaps = {.alwaysUnderFsdp = true, .pairsPasses = true},
                   .recompute = {.sparesPrediction = true}},
                  {.dataOverlap = true, .tensorOverlap = true, .expertOverlap = true, .deepEp = true},
                  {CollectiveLibrary::Nccl, CollectiveLibrary::Rccl})},
        nullptr,
        {{&megatronScriptImporter(), &megatronDialect(), editedMegatronScript},
         {&megatronYamlImporter(), &megatronDialect(), editedMegatronYaml},
         {&swiftImporter(), &megatronDialect(), editedSwiftFile}},
        {&megatronLog()}};
    return folder;
}

} // namespace bubblescope
