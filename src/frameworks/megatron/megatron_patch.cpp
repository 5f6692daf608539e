#include "frameworks/megatron/megatron_patch.h"

#include "base/text.h"
#include "frameworks/megatron/fork_flags.h"
#include "frameworks/megatron/megatron_methods.h"
#include "frameworks/pipeline_patch.h"
#include "scenario/importer.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

void readMegatronDegrees(const MegatronArgs& args, Patch& patch) {
    patch.copyCount("parallel.tp", args.firstOf({"--tensor-model-parallel-size", "--model-parallel-size"}), 1);
    patch.copyCount("parallel.cp", args["--context-parallel-size"], 1);
    if (const ConfigValue ulysses = args["--ds-sequence-parallel-size"]; ulysses.integerOr(1) > 1) {
        patch.copyCount("parallel.cp", ulysses);
        patch.set("training.cp_mode", "all-to-all", ulysses);
    }
    if (const ConfigValue exchange = args.optional("--cp-comm-type")) {
        patch.set("training.cp_mode", exchange.word().find("a2a") == std::string::npos ? "ring" : "all-to-all",
                  exchange);
        if (exchange.word().find("gather") != std::string::npos) {
            patch.unpriced(exchange, "It gathers all keys and values before attention, in place of a ring.",
                           "training.cp_mode", "parallel.cp");
        }
    }
    if (const ConfigValue algorithm = args.optional("--context-parallel-algo")) { // MindSpeed's.
        patch.set("training.cp_mode", algorithm.word().starts_with("ulysses") ? "all-to-all" : "ring", algorithm);
    }
    patch.copyCount("parallel.ep", args.firstOf({"--moe-expert-parallel-size", "--expert-model-parallel-size"}), 1);
    patch.copyCount("parallel.expert_tp", args["--expert-tensor-parallel-size"]);
    if (const ConfigValue extends = args.anyOf({"--moe-tp-extend-ep"})) { // MindSpeed's.
        patch.set("parallel.ep",
                  std::int64_t{patch.countAt("parallel.ep").value_or(1)} * patch.countAt("parallel.tp").value_or(1),
                  extends);
        patch.set("parallel.expert_tp", 1, extends);
    }
    patch.copyFlag("parallel.sequence_parallel", args.anyOf({"--sequence-parallel"}), false);
    if (const ConfigValue order = args.anyOf({"--use-tp-pp-dp-mapping"})) {
        patch.set("parallel.rank_order", "tp-cp-pp-dp", order);
    }
}

/// The world size is the launcher's, not a flag of Megatron's.
void readMegatronWorld(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const ConfigValue nodes = args.firstOf({"--nnodes", "--num-nodes", "--actor-num-nodes"});
    const ConfigValue perNode = args.firstOf({"--nproc-per-node", "--num-gpus", "--actor-num-gpus-per-node"});
    std::optional<int> devices = patch.copyCount("cluster.devices", args.firstOf({"--world-size", "--worker-num"}));
    // "auto", "gpu" and an elastic "2:4" leave it to the machine.
    const auto isCount = [](const ConfigValue& value) {
        const std::string word = value.word();
        return value && word != "auto" && !word.ends_with("pu") && word.find(':') == std::string::npos;
    };
    if (!devices && isCount(perNode) &&
        (isCount(nodes) || !args.anyOf({"--nnodes", "--num-nodes", "--actor-num-nodes", "--hostfile"}))) {
        const int nodeCount = nodes.integerOr(1, 1, limits::devices);
        const std::int64_t world = std::int64_t{nodeCount} * perNode.integer(1, limits::devices);
        patch.set("cluster.devices", world, nodes ? nodes.name() + " x " + perNode.name() : perNode.name());
        patch.set("cluster.devices_per_node", nodeCount > 1 ? Json(perNode.integer()) : Json(), perNode);
        devices = static_cast<int>(std::min<std::int64_t>(world, limits::devices));
    }
    const Parallel& all = whole.parallel;
    const std::int64_t replica = std::int64_t{*all.tp} * *all.pp * *all.cp;
    if (devices && all.tp.isGiven() && all.pp.isGiven() && all.cp.isGiven() && *devices % replica == 0) {
        patch.set("parallel.dp", *devices / replica, "the world size / (tp x pp x cp)");
    }
}

void readOptimiserInstances(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const ConfigValue copies = args["--num-distributed-optimizer-instances"];
    if (copies.integerOr(1) <= 1) {
        return;
    }
    const std::int64_t replicas = std::int64_t{replicasIn(whole).value_or(0)} * *whole.parallel.cp;
    if (replicas == 0) {
        patch.unpriced(
            copies,
            "Its groups follow from the world size, which is not given. Set parallel.zero_group to dp x cp over it.",
            "parallel.zero_group");
    } else if (replicas % copies.integer() != 0) {
        patch.error("parallel.zero_group", "{} {} does not divide the {} replicas (dp x cp). Choose a divisor.",
                    copies.name(), copies.integer(), replicas);
    } else {
        patch.set("parallel.zero_group", replicas / copies.integer(), copies);
    }
    if (const ConfigValue outer = args["--outer-dp-sharding-strategy"];
        outer.word() == "optim" && args.anyOf({"--use-megatron-fsdp", "--use-custom-fsdp"})) {
        patch.set("parallel.zero_state_over_all", true, outer);
    }
}

void readMegatronZero(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const ConfigValue distributed = args.anyOf({"--use-distributed-optimizer"});
    patch.set("parallel.zero_stage", distributed ? 1 : 0, distributed);
    patch.set("parallel.zero_engine", nullptr, distributed);
    patch.copyCount("parallel.zero_stage", args.has("--deepspeed") ? args["--zero-stage"] : ConfigValue());
    if (const ConfigValue fsdp = args.anyOf({"--use-torch-fsdp2", "--fsdp"})) {
        const ConfigValue strategy = args.optional("--fsdp-sharding-strategy"); // NeMo's.
        patch.set("parallel.zero_stage",
                  strategy.word() == "grad" || args.has("--torch-fsdp2-no-reshard-after-forward") ? 2 : 3,
                  strategy.otherwise(fsdp));
        patch.set("parallel.zero_engine", nameOf(ZeroEngine::TorchFsdp2), fsdp);
    }
    if (const ConfigValue fsdp = args.anyOf({"--use-megatron-fsdp", "--use-custom-fsdp"})) {
        patch.set("parallel.zero_engine", nameOf(ZeroEngine::MegatronFsdp), fsdp);
        constexpr auto strategies =
            std::to_array<std::string_view>({"no_shard", "optim", "optim_grads", "optim_grads_params"});
        const ConfigValue strategy = args["--data-parallel-sharding-strategy"];
        const auto stage = std::ranges::find(strategies, strategy.word()) - strategies.begin();
        if (strategy && stage == std::ssize(strategies)) {
            strategy.refuseAsNot(fmt::format("one of {}", fmt::join(strategies, ", ")));
        }
        patch.set("parallel.zero_stage", std::min<std::ptrdiff_t>(stage, 3), strategy);
    }
    readOptimiserInstances(args, whole, patch);
    if (const ConfigValue config = args.anyOf({"--deepspeed-config"});
        config && whole.parallel.zeroEngine != ZeroEngine::DeepSpeed) {
        args.has("--zero-stage")
            ? patch.warn("parallel.zero_stage",
                         "{} names a further file, which is not read by itself. Give it after this one.", config.name())
            : patch.unpriced(
                  config,
                  "It names a file with the ZeRO settings, which is not read by itself. Give it after this one.",
                  "parallel.zero_engine");
    }
}

Key keyOfFlag(std::string_view flag) {
    static const std::map<std::string_view, std::string_view> keys{
        {"--num-layers", "model.layers"},
        {"--hidden-size", "model.hidden"},
        {"--ffn-hidden-size", "model.ffn_hidden"},
        {"--num-attention-heads", "model.heads"},
        {"--num-query-groups", "model.kv_heads"},
        {"--kv-channels", "model.head_dim"},
        {"--vocab-size", "model.vocab"},
        {"--num-experts", "model.experts"},
        {"--moe-router-topk", "model.top_k"},
        {"--max-position-embeddings", "model.learned_positions"},
        {"--seq-length", "training.seq_len"},
        {"--micro-batch-size", "training.micro_batch"},
        {"--global-batch-size", "training.global_batch"},
        {"--tensor-model-parallel-size", "parallel.tp"},
        {"--pipeline-model-parallel-size", "parallel.pp"},
        {"--context-parallel-size", "parallel.cp"},
        {"--expert-model-parallel-size", "parallel.ep"},
        {"--expert-tensor-parallel-size", "parallel.expert_tp"},
        {"--num-virtual-stages-per-pipeline-rank", "parallel.vpp"},
        {"--num-layers-per-virtual-pipeline-stage", "parallel.vpp"},
        {"--nnodes", "cluster.devices"},
        {"--num-nodes", "cluster.devices"},
        {"--nproc-per-node", "cluster.devices"},
        {"--num-gpus", "cluster.devices"},
        {"--actor-num-nodes", "cluster.devices"},
        {"--actor-num-gpus-per-node", "cluster.devices"},
        {"--world-size", "cluster.devices"}};
    const auto found = keys.find(flag);
    return Key::checked(found == keys.end() ? "" : found->second);
}

/// A key whose value is unknown is left to the other layers. If none gives it, its variables are asked for.
void askForUnknownValues(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const Json given = writeSettings(whole);
    for (auto [flag, theirName, variables] : args.unknownNeeded()) {
        const Key key = keyOfFlag(flag);
        if (!key.text().empty()) {
            patch.leaveOut(key);
        }
        if (!valueAt(given, key).is_null() || (key.text() == "cluster.devices" && whole.parallel.dp.isGiven())) {
            continue;
        }
        std::erase(variables, "");
        std::ranges::transform(variables, variables.begin(), [](const std::string& name) { return excerpt(name); });
        if (variables.empty()) {
            patch.error(key,
                        "{} comes from a command or an expression that is not evaluated, or runs into other output. "
                        "Write the value in the file.",
                        theirName);
        } else {
            patch.askFor(key, variables, theirName);
        }
    }
}

} // namespace

void judgeTypedFlags(const MegatronArgs& args, Patch& patch) {
    megatronOptions().judge(args.options(), Strangers::Corrected, patch);
    for (const auto& [written, flag] : args.misdashedFlags()) {
        patch.error(
            "", "{} does not start with two plain hyphens, so it is no flag and the figures leave it out. Write {}.",
            excerpt(written), flag);
    }
    if (const ConfigValue masked = args.anyOf({"--reset-attention-mask"})) {
        patch.warn("",
                   "{} marks the documents of a pack, but the figures are for a causal kernel that attends across "
                   "them, as Transformer Engine's does.",
                   masked.name());
    }
}

Patch megatronPatch(const Source& source, MegatronArgs& args, const Scenario& whole) {
    addImpliedFlags(args, whole);
    Patch patch(source.name());
    if (args.has("--hidden-size")) {
        patch.set("model.name", source.title(), "its name");
    }
    readMegatronModel(args, whole, patch);
    readMegatronPipeline(args, whole, patch);
    readMegatronDegrees(args, patch);
    readMegatronWorld(args, whole, patch);
    readMegatronZero(args, whole, patch);
    readMegatronTraining(args, whole, patch);
    readMegatronPrecision(args, patch);
    readMegatronKernels(args, whole, patch);
    readMegatronMethods(args, whole, patch);
    checkForkFlags(args, patch);
    askForUnknownValues(args, whole, patch);
    return patch;
}

} // namespace bubblescope
