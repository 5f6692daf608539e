#include "frameworks/framework.h"
#include "frameworks/launch_check.h"
#include "frameworks/launch_rules.h"
#include "frameworks/nanotron/nanotron_files.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// It grew out of early Megatron-LM's layers, under PyTorch's DistributedDataParallel.
constexpr Practice nanotronPractice{.sharding = {.allReducesUnderZero1 = true},
                                    .overlaps = {.pipeline = false, .gather = false},
                                    .kernels = {.launching = Launching::Eager,
                                                .attention = AttentionKernel::Flash2,
                                                .fusedAccumulation = false,
                                                .keepsGradientStandIns = false}};

/// A stage ends with the layer that takes the sum of weights past its share, which counts the output layer too.
std::vector<int> nanotronSplit(const Model& model, int stages) {
    const double hidden = model.hidden.value_or(1);
    const int layers = model.layers.value_or(0);
    const double layer = (4 * hidden) + (3 * model.ffnHidden.value_or(0));
    const double total = (layer * layers) + model.vocab.value_or(0);
    std::vector<int> counts(stages);
    for (int index = 0, stage = 0; index < layers; ++index) {
        ++counts[stage];
        stage += stage + 1 < stages && layer * (index + 1) > total * (stage + 1) / stages ? 1 : 0;
    }
    return counts;
}

void checkNanotronLaunch(LaunchCheck& check) {
    if (check.schedule() == "1f1b") {
        check.requireMicrobatches(check.pp - 1, "nanotron's 1f1b");
    }
    const std::vector<int> own = ownSplitOf(check.scenario, check.framework);
    const auto& given = check.parallel.layersPerStage;
    const bool isOwn = !check.parallel.layerOffsets &&
                       (!given || own.empty() || (!given->rows.empty() && std::ranges::equal(given->rows[0], own)));
    check.apply({{*check.parallel.zeroStage > 1, "parallel.zero_stage",
                  "nanotron shards only the optimiser's state. Lower {parallel.zero_stage} to 1."},
                 {!own.empty() && !isOwn, "parallel.layers_per_stage",
                  "nanotron splits the layers by itself. Unset {parallel.layers_per_stage}."},
                 {own.size() > 1 && own[own.size() - 2] == 0, "parallel.pp",
                  "nanotron's own split leaves the last ranks without a block. Lower {parallel.pp}."},
                 {check.recomputes(RecomputeMode::Select), "training.recompute",
                  "nanotron recomputes every layer in full, or none. Change {training.recompute}."},
                 {*check.training.precision == Precision::Fp8, "training.precision",
                  "nanotron does not train in FP8. Change {training.precision}."},
                 {check.training.overlap.tp == true && check.tp > 1, "training.overlap.tp",
                  "nanotron does not overlap tp traffic with the forward. Turn {training.overlap.tp} off."},
                 {!check.hasUsualRankOrder(), "parallel.rank_order",
                  "nanotron orders its ranks as tp-cp-dp-pp. Change {parallel.rank_order}."}});
}

const LogFormat& nanotronLog() {
    static const LogFormat format{.marks = {{"elapsed_time_per_iteration_ms:", Logged::StepSeconds, 1e-3},
                                            {"| time_per_iteration_ms:", Logged::StepSeconds, 1e-3},
                                            {"Peak allocated ", Logged::AllocatedGib, 1.0 / 1024, "MiB"}}};
    return format;
}

} // namespace

const FrameworkFolder& nanotronFolder() {
    static const FrameworkFolder folder{.importers = {&nanotronImporter()},
                                        .frameworks = {{.name = "nanotron",
                                                        .title = "nanotron",
                                                        .schedules = {"1f1b", "gpipe"},
                                                        .practice = nanotronPractice,
                                                        .limits = {.recomputeByStage = false},
                                                        .abilities = {.blocks = {"attention", "mlp", "experts"},
                                                                      .fp4 = false,
                                                                      .muon = false,
                                                                      .offloadsOptimizer = false,
                                                                      .offloadsActivations = false},

                                                        .checkLaunch = checkNanotronLaunch,
                                                        .dialect = &nanotronDialect(),
                                                        .ownSplit = nanotronSplit}},
                                        .writable = {{&nanotronImporter(), &nanotronDialect(), editedYamlFile}},
                                        .logs = {&nanotronLog()}};
    return folder;
}

} // namespace bubblescope
