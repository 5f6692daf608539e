#include "base/text.h"
#include "frameworks/launch_check.h"
#include "frameworks/launch_rules.h"
#include "schedule/layer_plan.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

class ScheduleRules : public LaunchCheck {
public:
    using LaunchCheck::LaunchCheck;

    void check(std::optional<std::int64_t> dp) {
        if (const auto count = microbatches(dp); count && m_pp > 1) {
            checkSchedule(*count);
            checkMicrobatches(*count);
        }
        checkInterleaving();
        checkRecompute();
    }

private:
    std::optional<std::int64_t> microbatches(std::optional<std::int64_t> dp) {
        if (!m_training.globalBatch || m_parallel.microbatches) {
            return m_parallel.microbatches;
        }
        const std::int64_t each = dp.value_or(1) * *m_training.microBatch;
        if (*m_training.globalBatch % each != 0) {
            error("training.global_batch",
                  "the global batch, {}, does not divide by {} x {} data-parallel replicas = {}. Use {}.",
                  setting("training.global_batch", *m_training.globalBatch),
                  setting("training.micro_batch", *m_training.microBatch), dp.value_or(1), each,
                  (*m_training.globalBatch / each + 1) * each);
            return std::nullopt;
        }
        return *m_training.globalBatch / each;
    }

    void tooFewMicrobatches(std::int64_t count, std::int64_t least, std::string_view who) {
        error("parallel.microbatches", "{} gives {}, but {} with {} needs at least {}. Raise it, or use fewer stages.",
              nameOfKey(m_parallel.microbatches ? "parallel.microbatches" : "training.global_batch"),
              counted(count, "micro-batch", "micro-batches"), who, setting("parallel.pp", m_pp), least);
    }

    [[nodiscard]] std::string scheduleName() const {
        const char* implied = *m_parallel.vpp > 1 ? "interleaved" : "1f1b";
        return lowerCase(m_parallel.schedule.value_or(m_scenario.order.empty() ? implied : "custom"));
    }

    void checkSchedule(std::int64_t count) {
        if (!m_training.framework) {
            return;
        }
        const std::vector<std::string_view> itsOwn = schedulesOf(*m_training.framework);
        const std::string schedule = scheduleName();
        // In whole groups of pp micro-batches, these three are one order.
        const bool isPlainInterleaving =
            (schedule == "interleaved" || schedule == "interleaved-pytorch" || schedule == "interleaved-mindspore") &&
            count % m_pp == 0 && m_parallel.groupSize.value_or(*m_parallel.pp) == m_pp;
        const bool loadsFromCsv = isOneOf({Framework::Torchtitan}) && schedule == "custom";
        if (std::ranges::find(itsOwn, schedule) == itsOwn.end() && !(isPlainInterleaving && itsOwn.size() > 1) &&
            !loadsFromCsv) {
            error("training.framework", "{} does not have the schedule {}. It has {}.", nameOf(*m_training.framework),
                  excerpt(schedule), fmt::join(itsOwn, ", "));
        }
    }

    void checkMicrobatches(std::int64_t count) {
        const std::string schedule = scheduleName();
        const std::int64_t group = m_parallel.groupSize.value_or(*m_parallel.pp);
        if (schedule == "dualpipev" && count < 2 * m_pp) {
            tooFewMicrobatches(count, 2 * m_pp, isOneOf({Framework::MindFormers}) ? "zero_bubble_v" : "DualPipeV");
        } else if (count < m_pp && isOneOf({Framework::MindFormers})) {
            tooFewMicrobatches(count, m_pp, "MindFormers");
        } else if (count < m_pp && schedule == "1f1b" && isOneOf({Framework::Torchtitan})) {
            tooFewMicrobatches(count, m_pp, "PyTorch's 1F1B");
        } else if (schedule != "interleaved" || *m_parallel.vpp == 1 || !isMegatron()) {
            return;
        } else if (count < m_pp) {
            tooFewMicrobatches(count, m_pp, "interleaving");
        } else if (group < m_pp || group > count) {
            error("parallel.group_size", "the group size, {}, must lie between {} and the {} micro-batches. Use {}.",
                  setting("parallel.group_size", group), setting("parallel.pp", m_pp), count, m_pp);
        } else if (count % group != 0 && count % group < m_pp) {
            error("parallel.microbatches",
                  "interleaving runs the {} micro-batches in groups of {}, and the last group of {} is shorter than "
                  "{}. Change {} to give {}.",
                  count, group, count % group, setting("parallel.pp", m_pp),
                  nameOfKey(m_parallel.microbatches ? "parallel.microbatches" : "training.global_batch"),
                  (count / group + 1) * group);
        }
    }

    void checkInterleaving() {
        if (isMegatron() && m_pp == 2 && *m_parallel.vpp > 1 && m_training.overlap.pp == false) {
            error("training.overlap.pp",
                  "interleaving over two ranks needs overlapped p2p transfers, which {} turns off. Change that, or use "
                  "more ranks.",
                  nameOfKey("training.overlap.pp"));
        }
    }

    void checkRecompute() {
        const bool selects =
            asksForMode(m_training, RecomputeMode::Select) || asksForMode(m_training, RecomputeMode::Both);
        if (*m_training.recompute == RecomputePolicy::PerOperator && selects && m_training.framework &&
            !isOneOf({Framework::Torchtitan, Framework::Fsdp})) {
            error("training.recompute", "{} has no per-operator recompute. Use selective.",
                  nameOf(*m_training.framework));
        }
        if (isOneOf({Framework::MindFormers}) && *m_parallel.seqSplits > 1 &&
            asksForMode(m_training, RecomputeMode::Full)) {
            error("parallel.seq_splits",
                  "{} cannot be combined with full recompute. Use select_recompute, or no sequence split.",
                  setting("parallel.seq_splits", *m_parallel.seqSplits));
        }
    }
};

} // namespace

std::vector<std::string_view> schedulesOf(Framework framework) {
    switch (framework) {
    case Framework::MindFormers:
        return {"1f1b", "interleaved-mindspore", "interleaved-less-memory", "dualpipev", "gpipe"};
    case Framework::Torchtitan:
    case Framework::Fsdp:
        return {"1f1b", "interleaved-pytorch", "interleaved-zb", "zbv", "dualpipev", "looped-bfs", "gpipe"};
    case Framework::MegatronDeepSpeed:
        return {"1f1b"};
    default:
        return {"1f1b", "interleaved"};
    }
}

void checkScheduleRules(const Scenario& scenario, std::optional<std::int64_t> replicas, Diagnostics& problems) {
    ScheduleRules(scenario, problems).check(replicas);
}

} // namespace bubblescope
