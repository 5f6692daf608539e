#include "frameworks/launch_rules.h"

#include "base/text.h"
#include "frameworks/launch_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace bubblescope {
namespace {

/// The rules on how the devices, the model and the sequence divide.
class SizeRules : public LaunchCheck {
public:
    using LaunchCheck::LaunchCheck;

    /// Returns the replicas, where they are known.
    std::optional<std::int64_t> check() {
        const std::optional<std::int64_t> dp = replicas();
        checkZero();
        if (m_scenario.model) {
            checkHeads(*m_scenario.model);
            checkExperts(*m_scenario.model, dp);
        }
        checkSequence();
        return dp;
    }

private:
    static std::int64_t largestDivisor(std::int64_t number, std::int64_t atMost) {
        while (number % atMost != 0) {
            --atMost;
        }
        return atMost;
    }

    bool requireDivisible(const std::string& key, std::string_view things, int count, const std::string& byKey,
                          int by) {
        if (count % by != 0) {
            error(byKey, "the {} of {} do not divide by {}. Use a divisor, such as {}.", things, setting(key, count),
                  setting(byKey, by), largestDivisor(count, by));
        }
        return count % by == 0;
    }

    std::optional<std::int64_t> replicas() {
        const std::optional<int> devices = m_scenario.cluster.devices;
        if (m_parallel.dp.isGiven()) {
            return *m_parallel.dp;
        }
        if (!devices) {
            if (m_training.framework && cameFromFramework(m_scenario, "parallel.tp")) {
                m_problems.push_back(
                    warning("cluster.devices",
                            "the files do not give the world size, so one replica ({}) is assumed. Give the "
                            "device count.",
                            counted(m_tp * m_pp * m_cp, "device")));
            }
            return std::nullopt;
        }
        const std::int64_t replica = m_tp * m_pp * m_cp;
        if (*devices % replica != 0) {
            error("cluster.devices",
                  "the world size, {}, {} {} x {} x {} = {}. Launch {} devices, or lower one of those.",
                  setting("cluster.devices", *devices), *devices < replica ? "is too small for" : "does not divide by",
                  setting("parallel.tp", m_tp), setting("parallel.pp", m_pp), setting("parallel.cp", m_cp), replica,
                  (*devices / replica + 1) * replica);
            return std::nullopt;
        }
        return *devices / replica;
    }

    void checkZero() {
        const int stage = *m_parallel.zeroStage;
        const std::string name = nameOfKey("parallel.zero_stage");
        const bool isDeepSpeed =
            isOneOf({Framework::MegatronDeepSpeed}) || m_parallel.zeroEngine == ZeroEngine::DeepSpeed;
        if (m_pp > 1 && stage >= 2 && isDeepSpeed) {
            error("parallel.zero_stage",
                  "DeepSpeed's pipeline engine rejects ZeRO-{}, which {} asks for with {}. Use stage 0 or 1, or no "
                  "pipeline.",
                  stage, name, setting("parallel.pp", m_pp));
        } else if (stage == 1 && isOneOf({Framework::Torchtitan}) && m_parallel.dp.isGiven() && *m_parallel.dp > 1) {
            error("parallel.zero_stage",
                  "torchtitan has no ZeRO-1: FSDP shards the gradients too. Use stage 0, 2 or 3.");
        } else if (m_pp > 1 && stage >= 2 && isMegatron() && !m_parallel.zeroEngine) {
            m_problems.push_back(warning("parallel.zero_stage",
                                         "Megatron-LM's distributed optimiser is stage 1. Stage {} needs "
                                         "Megatron-FSDP; check that your release runs it under a pipeline.",
                                         stage));
        } else if (m_pp > 1 && stage >= 2 && m_parallel.zeroEngine == ZeroEngine::TorchFsdp2) {
            error("parallel.zero_stage", "{} does not run with {}. Use --use-distributed-optimizer, or no pipeline.",
                  nameOfKey("parallel.zero_engine"), setting("parallel.pp", m_pp));
        }
    }

    void checkHeads(const Model& model) {
        if (!model.heads) {
            return;
        }
        const int tp = *m_parallel.tp;
        const int groups = model.kvHeads.value_or(*model.heads);
        if (*model.heads % groups != 0) {
            requireDivisible("model.heads", "attention heads", *model.heads, "model.kv_heads", groups);
        }
        // Megatron-LM gives several ranks a copy of one group.
        const bool copiesGroups = model.mla || (isMegatron() && tp % groups == 0);
        if (requireDivisible("model.heads", "attention heads", *model.heads, "parallel.tp", tp) && !copiesGroups) {
            requireDivisible("model.kv_heads", "key-value heads", groups, "parallel.tp", tp);
        }
        if (model.hidden && !model.headDim && !model.mla && *model.hidden % *model.heads != 0) {
            requireDivisible("model.hidden", "channels", *model.hidden, "model.heads", *model.heads);
        }
        if (model.ffnHidden && (*model.experts == 0 || *model.denseLayers > 0)) {
            requireDivisible("model.ffn_hidden", "MLP channels", *model.ffnHidden, "parallel.tp", tp);
        }
    }

    void checkExperts(const Model& model, std::optional<std::int64_t> dp) {
        const int ep = *m_parallel.ep;
        if (*model.experts == 0) {
            if (ep > 1 && model.hidden) {
                error("parallel.ep", "{} needs experts, but the model has none. Set it to 1.",
                      setting("parallel.ep", ep));
            }
            return;
        }
        requireDivisible("model.experts", "experts", *model.experts, "parallel.ep", ep);
        if (*model.topK > *model.experts) {
            error("model.top_k", "{} is more than the experts, {}. Lower it.", setting("model.top_k", *model.topK),
                  setting("model.experts", *model.experts));
        }
        const std::int64_t group = std::int64_t{ep} * m_parallel.expertTp.value_or(*m_parallel.tp);
        const std::int64_t stageDevices = dp.value_or(1) * m_tp * m_cp;
        if (stageDevices % group != 0) {
            // Their least common multiple, which can pass 64 bits.
            const std::int64_t groups = m_tp * m_cp / std::gcd(m_tp * m_cp, group);
            m_problems.push_back(
                {dp ? Severity::Error : Severity::Warning, "parallel.ep",
                 fmt::format("{} x {} needs a multiple of {} devices in each stage, but the world size leaves {}. "
                             "Launch a multiple of {} devices, or lower it.",
                             setting("parallel.ep", ep), setting("parallel.expert_tp", group / ep), group, stageDevices,
                             static_cast<double>(groups * m_pp) * static_cast<double>(group))});
        }
        if (isMegatron() && m_tp > 1 && !*m_parallel.sequenceParallel) {
            error("parallel.sequence_parallel", "Megatron-LM trains experts under {} only with {}. Turn it on.",
                  setting("parallel.tp", m_tp), nameOfKey("parallel.sequence_parallel"));
        }
    }

    void checkSequence() {
        if (!m_training.seqLen) {
            return;
        }
        // Ring attention gives each rank two slices, to balance the causal mask.
        const std::int64_t slices = m_cp > 1 && *m_training.cpMode == ContextMode::Ring ? 2 * m_cp : m_cp;
        const std::int64_t parts = std::lcm(slices, m_cp * (*m_parallel.sequenceParallel ? m_tp : 1));
        if (*m_training.seqLen % parts != 0) {
            error("training.seq_len", "{} must divide by {}, for {} and sequence parallelism over {}. Use {}.",
                  setting("training.seq_len", *m_training.seqLen), parts, setting("parallel.cp", m_cp),
                  setting("parallel.tp", m_tp), (*m_training.seqLen / parts + 1) * parts);
        }
        const int positions = m_scenario.model ? *m_scenario.model->learnedPositions : 0;
        if (positions > 0 && *m_training.seqLen > positions) {
            error("training.seq_len", "{} is longer than the position table, {}. Raise that, or shorten the sequence.",
                  setting("training.seq_len", *m_training.seqLen), setting("model.learned_positions", positions));
        }
    }
};

} // namespace

Diagnostics launchProblems(const Scenario& scenario) {
    Diagnostics problems;
    if (scenario.training.framework || scenario.parallel.zeroEngine) {
        const std::optional<std::int64_t> replicas = SizeRules(scenario, problems).check();
        checkScheduleRules(scenario, replicas, problems);
    }
    return problems;
}

} // namespace bubblescope
