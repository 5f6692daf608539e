#include "frameworks/launch_check.h"
#include "schedule/layer_plan.h"

namespace bubblescope {
namespace {

constexpr Practice mindFormersPractice{
    .sharding = {.slicesWeights = true},
    .overlaps = {.dataUnderPipeline = false, .tensorBackward = false},
    .kernels = {.launching = Launching::Compiled, .fusedAccumulation = false, .keepsGradientStandIns = false},
    .recompute = {.selected = bitOf(Module::MlpActivation) | bitOf(Module::MoeActivation),
                  .regathers = false,
                  .hasCommMode = true}};

void checkMindFormersLaunch(LaunchCheck& check) {
    const bool isV = check.schedule() == "dualpipev";
    check.requireMicrobatches(isV ? 2 * check.pp : check.pp, isV ? "zero_bubble_v" : "MindFormers");
    if (const int splits = *check.parallel.seqSplits; splits > 1 && asksForMode(check.training, RecomputeMode::Full)) {
        check.error("parallel.seq_splits",
                    "{} cannot be combined with full recompute. Use select_recompute, or no sequence split.",
                    check.setting("parallel.seq_splits", splits));
    }
}

} // namespace

const Importer& mindFormersImporter();
const Importer& hyperParallelImporter();
const ExportDialect& mindFormersDialect();

const FrameworkFolder& mindFormersFolder() {
    static const FrameworkFolder folder{
        {&mindFormersImporter(), &hyperParallelImporter()},
        {{.name = "mindformers",
          .title = "MindFormers",
          .schedules = {"1f1b", "interleaved-mindspore", "interleaved-less-memory", "dualpipev", "gpipe"},
          .practice = mindFormersPractice,
          // It counts each kind of recompute from a stage's first layer, so select and comm always overlap.
          .limits = {.selectBesideComm = false},
          .isMeasured = false,
          .checkLaunch = checkMindFormersLaunch,
          .dialect = &mindFormersDialect()}}};
    return folder;
}

} // namespace bubblescope
