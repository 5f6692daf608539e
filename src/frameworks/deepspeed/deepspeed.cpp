#include "frameworks/launch_check.h"
#include "frameworks/megatron/early_megatron.h"
#include "syntax/edit/document_edit.h"

namespace bubblescope {
namespace {

constexpr std::string_view megatronDeepSpeed = "megatron-deepspeed";

Practice deepSpeedPractice() {
    Practice practice = earlyMegatronPractice;
    practice.sharding.allReducesUnderZero1 = true;
    practice.overlaps.tensorBackward = false;
    practice.kernels.fusedAccumulation = false;
    return practice;
}

void checkDeepSpeedEngine(LaunchCheck& check) {
    const bool shards = check.parallel.zeroEngine == ZeroEngine::DeepSpeed ||
                        (check.framework != nullptr && check.framework->name == megatronDeepSpeed);
    const int stage = *check.parallel.zeroStage;
    const bool hasOwnExperts =
        check.hasExperts() && check.framework != nullptr && check.framework->name == megatronDeepSpeed;
    check.apply({{hasOwnExperts && stage == 3, "parallel.zero_stage",
                  "DeepSpeed's expert layers do not run under ZeRO-3. Lower {parallel.zero_stage}."},
                 {shards && stage == 3 && check.ep() > 1 && check.tp * check.cp > 1, "parallel.zero_stage",
                  "under ZeRO-3, {parallel.ep} works with neither tensor nor sequence parallelism. Lower "
                  "{parallel.zero_stage}."},
                 {check.parallel.zeroEngine == ZeroEngine::DeepSpeed && stage == 0 &&
                      *check.training.masterDtype != Precision::Fp32,
                  "parallel.zero_stage", "{training.master_dtype} needs ZeRO. Raise {parallel.zero_stage}."}});
    if (shards && check.pp > 1 && stage >= 2) {
        check.error("parallel.zero_stage",
                    "DeepSpeed's pipeline engine rejects ZeRO-{}, which {} asks for with {}. Use stage 0 or 1, or no "
                    "pipeline.",
                    stage, check.nameOf("parallel.zero_stage"), check.setting("parallel.pp", check.pp));
    }
}

std::string editedDeepSpeedConfig(const Source& source, Assignments settings,
                                  const std::map<std::string, std::string>& /*variables*/) {
    return source.syntax() == Syntax::JsonText ? editedJson(source.text(), settings)
                                               : editedYaml(source.text(), settings);
}

} // namespace

const Importer& deepSpeedImporter();
const ExportDialect& deepSpeedDialect();

const FrameworkFolder& deepSpeedFolder() {
    static const FrameworkFolder folder{{&deepSpeedImporter()},
                                        {{.name = megatronDeepSpeed,
                                          .title = "Megatron-DeepSpeed",
                                          .schedules = {"1f1b"},
                                          .practice = deepSpeedPractice(),
                                          .limits = megatronLimits,
                                          .abilities = {.blocks = {"attention", "mlp", "experts"}, .fp4 = false}}},
                                        checkDeepSpeedEngine,
                                        {{&deepSpeedImporter(), &deepSpeedDialect(), editedDeepSpeedConfig}}};
    return folder;
}

} // namespace bubblescope
