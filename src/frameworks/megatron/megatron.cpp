#include "frameworks/launch_check.h"
#include "frameworks/megatron/early_megatron.h"

namespace bubblescope {
namespace {

void checkMegatronSharding(LaunchCheck& check) {
    const int stage = *check.parallel.zeroStage;
    if (check.pp == 1 || stage < 2) {
        return;
    }
    if (!check.parallel.zeroEngine) {
        check.problems.push_back(warning("parallel.zero_stage",
                                         "Megatron-LM's distributed optimiser is stage 1. Stage {} needs "
                                         "Megatron-FSDP; check that your release runs it under a pipeline.",
                                         stage));
    } else if (check.parallel.zeroEngine == ZeroEngine::TorchFsdp2) {
        check.error("parallel.zero_stage", "{} does not run with {}. Use --use-distributed-optimizer, or no pipeline.",
                    check.nameOf("parallel.zero_engine"), check.setting("parallel.pp", check.pp));
    }
}

void checkMegatronGroups(LaunchCheck& check, std::int64_t count) {
    const std::int64_t pp = check.pp;
    const std::int64_t group = check.parallel.groupSize.value_or(*check.parallel.pp);
    if (group < pp || group > count) {
        check.error("parallel.group_size", "the group size, {}, must lie between {} and the {} micro-batches. Use {}.",
                    check.setting("parallel.group_size", group), check.setting("parallel.pp", pp), count, pp);
    } else if (count % group != 0 && count % group < pp) {
        check.error("parallel.microbatches",
                    "interleaving runs the {} micro-batches in groups of {}, and the last group of {} is shorter than "
                    "{}. Change {} to give {}.",
                    count, group, count % group, check.setting("parallel.pp", pp), check.nameOfBatch(),
                    (count / group + 1) * group);
    }
}

void checkMegatronLaunch(LaunchCheck& check) {
    checkMegatronSharding(check);
    const auto& model = check.scenario.model;
    if (model && *model->experts > 0 && check.tp > 1 && !*check.parallel.sequenceParallel) {
        check.error("parallel.sequence_parallel", "Megatron-LM trains experts under {} only with {}. Turn it on.",
                    check.setting("parallel.tp", check.tp), check.nameOf("parallel.sequence_parallel"));
    }
    if (*check.parallel.vpp == 1) {
        return;
    }
    if (check.microbatches && check.schedule() == "interleaved" &&
        check.requireMicrobatches(check.pp, "interleaving")) {
        checkMegatronGroups(check, *check.microbatches);
    }
    if (check.pp == 2 && check.training.overlap.pp == false) {
        check.error(
            "training.overlap.pp",
            "interleaving over two ranks needs overlapped p2p transfers, which {} turns off. Change that, or use "
            "more ranks.",
            check.nameOf("training.overlap.pp"));
    }
}

} // namespace

const Importer& megatronLogImporter();
const Importer& megatronScriptImporter();
const Importer& megatronYamlImporter();
const ExportDialect& megatronDialect();

const FrameworkFolder& megatronFolder() {
    const auto megatron = [](std::string_view name, const Practice& practice) {
        return Framework{.name = name,
                         .title = "Megatron-LM",
                         .schedules = {"1f1b", "interleaved"},
                         .practice = practice,
                         .limits = megatronLimits,
                         .copiesKeyValueHeads = true,
                         .checkLaunch = checkMegatronLaunch,
                         .dialect = &megatronDialect()};
    };
    static const FrameworkFolder folder{{&megatronLogImporter(), &megatronScriptImporter(), &megatronYamlImporter()},
                                        {megatron("megatron", earlyMegatronPractice),
                                         megatron("megatron-te", {.sharding = {.keepsRemainders = true}})}};
    return folder;
}

} // namespace bubblescope
