#include "base/text.h"
#include "frameworks/launch_check.h"
#include "frameworks/launch_rules.h"
#include "schedule/layer_plan.h"
#include "schedule/layout.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

std::optional<std::int64_t> checkedMicrobatches(LaunchCheck& check) {
    if (!check.training.globalBatch || check.parallel.microbatches) {
        return check.parallel.microbatches;
    }
    const std::int64_t each = check.dp.value_or(1) * *check.training.microBatch;
    if (*check.training.globalBatch % each != 0) {
        check.error("training.global_batch",
                    "the global batch, {}, does not divide by {} x {} data-parallel replicas = {}. Use {}.",
                    check.setting("training.global_batch", *check.training.globalBatch),
                    check.setting("training.micro_batch", *check.training.microBatch), check.dp.value_or(1), each,
                    (*check.training.globalBatch / each + 1) * each);
        return std::nullopt;
    }
    return *check.training.globalBatch / each;
}

void checkSchedule(LaunchCheck& check, const Framework& framework) {
    const std::string schedule = check.schedule();
    const bool hasWholeGroups =
        *check.microbatches % check.pp == 0 && check.parallel.groupSize.value_or(*check.parallel.pp) == check.pp;
    const bool isOrderOfItsOwn = schedule == "custom" || schedule.starts_with("auto");
    const auto runsIt = [&](std::string_view own) {
        return own == schedule || (hasWholeGroups && isPlainInterleaving(own) && isPlainInterleaving(schedule));
    };
    if (std::ranges::none_of(framework.schedules, runsIt) && !(framework.loadsOrders && isOrderOfItsOwn)) {
        check.error("training.framework", "{} does not have the schedule {}. It has {}.", framework.name,
                    excerpt(schedule), fmt::join(framework.schedules, ", "));
    }
}

} // namespace

bool isPlainInterleaving(std::string_view schedule) {
    return schedule == "interleaved" || schedule == "interleaved-pytorch" || schedule == "interleaved-mindspore";
}

std::string LaunchCheck::schedule() const {
    return lowerCase(scheduleNameOf(scenario));
}

bool LaunchCheck::requireMicrobatches(std::int64_t least, std::string_view who) {
    if (microbatches.value_or(least) < least) {
        error("parallel.microbatches", "{} gives {}, but {} with {} needs at least {}. Raise it, or use fewer stages.",
              nameOfBatch(), counted(*microbatches, "micro-batch", "micro-batches"), who, setting("parallel.pp", pp),
              least);
        return false;
    }
    return true;
}

void checkBatchAndSchedule(LaunchCheck& check) {
    if (const auto count = checkedMicrobatches(check); check.pp > 1) {
        check.microbatches = check.parallel.microbatchesPerRun ? *check.parallel.microbatchesPerRun : count;
    }
    if (check.framework == nullptr) {
        return;
    }
    if (check.microbatches) {
        checkSchedule(check, *check.framework);
    }
    const Training& training = check.training;
    const bool selects = asksForMode(training, RecomputeMode::Select) || asksForMode(training, RecomputeMode::Both);
    if (*training.recompute == RecomputePolicy::PerOperator && selects && !check.framework->hasPerOperatorRecompute) {
        check.error("training.recompute", "{} has no per-operator recompute. Use selective.", check.framework->name);
    }
}

} // namespace bubblescope
