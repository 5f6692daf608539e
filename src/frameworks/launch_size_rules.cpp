#include "base/text.h"
#include "frameworks/launch_check.h"

#include <algorithm>
#include <numeric>

namespace bubblescope {
namespace {

bool hasImportedLayout(const Scenario& scenario) {
    return std::ranges::any_of(scenario.provenance.origins, [](const auto& entry) {
        return isKeyWithin(entry.first, "parallel") && !entry.second.spelling.empty();
    });
}

std::int64_t largestDivisor(std::int64_t number, std::int64_t atMost) {
    while (number % atMost != 0) {
        --atMost;
    }
    return atMost;
}

bool requireDivisible(LaunchCheck& check, Key key, std::string_view things, int count, Key byKey, int by) {
    if (count % by != 0) {
        check.error(byKey, "the {} of {} do not divide by {}. Use a divisor, such as {}.", things,
                    check.setting(key, count), check.setting(byKey, by), largestDivisor(count, by));
    }
    return count % by == 0;
}

std::optional<std::int64_t> checkedReplicas(LaunchCheck& check) {
    const std::optional<int> devices = check.scenario.cluster.devices;
    if (check.parallel.dp.isGiven()) {
        return *check.parallel.dp;
    }
    if (!devices) {
        if (check.framework != nullptr && hasImportedLayout(check.scenario)) {
            check.problems.push_back(
                warning("cluster.devices",
                        "the files do not give the world size, so one replica ({}) is assumed. Give the "
                        "device count.",
                        counted(check.tp * check.pp * check.cp, "device")));
        }
        return std::nullopt;
    }
    const std::int64_t replica = check.tp * check.pp * check.cp;
    if (*devices % replica != 0) {
        check.error(
            "cluster.devices", "the world size, {}, {} {} x {} x {} = {}. Launch {} devices, or lower one of those.",
            check.setting("cluster.devices", *devices), *devices < replica ? "is too small for" : "does not divide by",
            check.setting("parallel.tp", check.tp), check.setting("parallel.pp", check.pp),
            check.setting("parallel.cp", check.cp), replica, (*devices / replica + 1) * replica);
        return std::nullopt;
    }
    return *devices / replica;
}

void checkHeads(LaunchCheck& check, const Model& model) {
    if (!model.heads) {
        return;
    }
    const int tp = *check.parallel.tp;
    const int groups = model.kvHeads.value_or(*model.heads);
    if (*model.heads % groups != 0) {
        requireDivisible(check, "model.heads", "attention heads", *model.heads, "model.kv_heads", groups);
    }

    const bool copiesGroups =
        model.mla || (check.framework != nullptr && check.framework->copiesKeyValueHeads && tp % groups == 0);
    if (requireDivisible(check, "model.heads", "attention heads", *model.heads, "parallel.tp", tp) && !copiesGroups) {
        requireDivisible(check, "model.kv_heads", "key-value heads", groups, "parallel.tp", tp);
    }
    if (model.hidden && !model.headDim && !model.mla && *model.hidden % *model.heads != 0) {
        requireDivisible(check, "model.hidden", "channels", *model.hidden, "model.heads", *model.heads);
    }
    if (model.ffnHidden && (*model.experts == 0 || *model.denseLayers > 0)) {
        requireDivisible(check, "model.ffn_hidden", "MLP channels", *model.ffnHidden, "parallel.tp", tp);
    }
}

void checkExperts(LaunchCheck& check, const Model& model) {
    const int ep = *check.parallel.ep;
    if (*model.experts == 0) {
        if (ep > 1 && model.hidden) {
            check.error("parallel.ep", "{} needs experts, but the model has none. Set it to 1.",
                        check.setting("parallel.ep", ep));
        }
        return;
    }
    requireDivisible(check, "model.experts", "experts", *model.experts, "parallel.ep", ep);
    if (*model.topK > *model.experts) {
        check.error("model.top_k", "{} is more than the experts, {}. Lower it.",
                    check.setting("model.top_k", *model.topK), check.setting("model.experts", *model.experts));
    }
    const std::int64_t group = std::int64_t{ep} * check.parallel.expertTp.value_or(*check.parallel.tp);
    const std::int64_t stageDevices = check.dp.value_or(1) * check.tp * check.cp;
    if (stageDevices % group != 0) {
        // Their least common multiple, which can pass 64 bits.
        const std::int64_t groups = check.tp * check.cp / std::gcd(check.tp * check.cp, group);
        check.problems.push_back(
            {check.dp ? Severity::Error : Severity::Warning, "parallel.ep",
             fmt::format("{} x {} needs a multiple of {} devices in each stage, but the world size leaves {}. "
                         "Launch a multiple of {} devices, or lower it.",
                         check.setting("parallel.ep", ep), check.setting("parallel.expert_tp", group / ep), group,
                         stageDevices, static_cast<double>(groups * check.pp) * static_cast<double>(group))});
    }
}

void checkSequence(LaunchCheck& check) {
    if (!check.training.seqLen) {
        return;
    }
    // Ring attention gives each rank two slices, to balance the causal mask.
    const std::int64_t slices = check.cp > 1 && *check.training.cpMode == ContextMode::Ring ? 2 * check.cp : check.cp;
    const std::int64_t parts = std::lcm(slices, check.cp * (*check.parallel.sequenceParallel ? check.tp : 1));
    if (*check.training.seqLen % parts != 0) {
        check.error("training.seq_len", "{} must divide by {}, for {} and sequence parallelism over {}. Use {}.",
                    check.setting("training.seq_len", *check.training.seqLen), parts,
                    check.setting("parallel.cp", check.cp), check.setting("parallel.tp", check.tp),
                    (*check.training.seqLen / parts + 1) * parts);
    }
    const int positions = check.scenario.model ? *check.scenario.model->learnedPositions : 0;
    if (positions > 0 && *check.training.seqLen > positions) {
        check.error("training.seq_len",
                    "{} is longer than the position table, {}. Raise that, or shorten the sequence.",
                    check.setting("training.seq_len", *check.training.seqLen),
                    check.setting("model.learned_positions", positions));
    }
}

} // namespace

void checkSizes(LaunchCheck& check) {
    check.dp = checkedReplicas(check);
    if (check.scenario.model) {
        checkHeads(check, *check.scenario.model);
        checkExperts(check, *check.scenario.model);
    }
    checkSequence(check);
}

} // namespace bubblescope
