#include "frameworks/launch_check.h"

namespace bubblescope {
namespace {

constexpr Practice pytorchPractice{.sharding = {.pytorch = true},
                                   .overlaps = {.tensorBackward = false},
                                   .kernels = {.launching = Launching::Eager,
                                               .attention = AttentionKernel::Flash2,
                                               .fusedAccumulation = false,
                                               .keepsGradientStandIns = false},
                                   .recompute = {.regathers = false, .repeatsForEachWeight = true}};

Practice torchtitanPractice() {
    Practice practice = pytorchPractice;
    practice.sharding.reducesInFp32 = true;
    practice.sharding.mixesPrecisionByFsdp = true;
    practice.recompute.stopsEarly = true;
    return practice;
}

Practice plainFsdpPractice() {
    Practice practice = pytorchPractice;
    practice.kernels.oldAttentionForClassicModels = true;
    practice.kernels.fusedLoss = true;
    return practice;
}

void checkPytorchPipeline(LaunchCheck& check) {
    if (check.schedule() == "dualpipev") {
        check.requireMicrobatches(2 * check.pp, "DualPipeV");
    }
}

void checkTorchtitanLaunch(LaunchCheck& check) {
    if (*check.parallel.zeroStage == 1 && *check.parallel.dp > 1) {
        check.error("parallel.zero_stage",
                    "torchtitan has no ZeRO-1: FSDP shards the gradients too. Use stage 0, 2 or 3.");
    }
    checkPytorchPipeline(check);
    if (check.schedule() == "1f1b") {
        check.requireMicrobatches(check.pp, "PyTorch's 1F1B");
    }
}

} // namespace

const Importer& torchtitanImporter();
const ExportDialect& torchtitanDialect();

const FrameworkFolder& torchtitanFolder() {
    static const std::vector<std::string_view> schedules{"1f1b",      "interleaved-pytorch", "interleaved-zb", "zbv",
                                                         "dualpipev", "looped-bfs",          "gpipe"};
    static const FrameworkFolder folder{{&torchtitanImporter()},
                                        {{.name = "torchtitan",
                                          .title = "torchtitan",
                                          .schedules = schedules,
                                          .practice = torchtitanPractice(),
                                          .limits = {.recomputeByStage = false},
                                          .loadsOrders = true,
                                          .hasPerOperatorRecompute = true,
                                          .checkLaunch = checkTorchtitanLaunch,
                                          .dialect = &torchtitanDialect()},
                                         {.name = "fsdp",
                                          .title = "PyTorch FSDP",
                                          .schedules = schedules,
                                          .practice = plainFsdpPractice(),
                                          .hasPerOperatorRecompute = true,
                                          .checkLaunch = checkPytorchPipeline}}};
    return folder;
}

} // namespace bubblescope
