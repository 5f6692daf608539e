#include "frameworks/launch_check.h"
#include "frameworks/megatron/early_megatron.h"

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
    if (const int stage = *check.parallel.zeroStage; shards && check.pp > 1 && stage >= 2) {
        check.error("parallel.zero_stage",
                    "DeepSpeed's pipeline engine rejects ZeRO-{}, which {} asks for with {}. Use stage 0 or 1, or no "
                    "pipeline.",
                    stage, check.nameOf("parallel.zero_stage"), check.setting("parallel.pp", check.pp));
    }
}

} // namespace

const Importer& deepSpeedImporter();

const FrameworkFolder& deepSpeedFolder() {
    static const FrameworkFolder folder{{&deepSpeedImporter()},
                                        {{.name = megatronDeepSpeed,
                                          .title = "Megatron-DeepSpeed",
                                          .schedules = {"1f1b"},
                                          .practice = deepSpeedPractice(),
                                          .limits = megatronLimits}},
                                        checkDeepSpeedEngine};
    return folder;
}

} // namespace bubblescope
