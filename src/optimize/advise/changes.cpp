#include "optimize/advise/changes.h"

#include "base/text.h"
#include "frameworks/registry.h"
#include "optimize/compare/compare_adaptation.h"
#include "scenario/layering.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

class ChangeList {
public:
    explicit ChangeList(const Evaluation& plan)
        : m_plan(plan), m_layout(plan.layout), m_habits(plan.habits), m_training(plan.scenario.training) {}

    std::vector<Change> all() && {
        addPipelines();
        if (m_plan.profile && !m_layout.shape.forwardOnly) {
            addRecompute();
        }
        if (costSourceOf(m_plan.scenario) == CostSource::Model && !m_layout.shape.forwardOnly) {
            addOverlaps();
            addMemorySavers();
            addBatches();
            addNumerics();
        }
        return std::move(m_changes);
    }

private:
    using Settings = std::vector<std::pair<std::string, Json>>;

    void add(bool suits, std::string topic, std::string title, Settings settings, bool altersTraining = false) {
        if (suits) {
            const auto apply = [settings = std::move(settings)](Scenario scenario) {
                for (const auto& [key, value] : settings) {
                    scenario = withSetting(scenario, key, value);
                }
                return scenario;
            };
            m_changes.push_back({std::move(topic), std::move(title), apply, altersTraining});
        }
    }

    void addPipeline(std::string topic, std::string title, const Json& parallel) {
        m_changes.push_back({std::move(topic), std::move(title), [parallel](const Scenario& scenario) {
                                 return withPipeline(scenario, {{"parallel", parallel}}).first;
                             }});
    }

    void addPipelines() {
        constexpr int mostChunks = 16;
        if (m_layout.pp() == 1 || m_layout.customOrder) {
            return;
        }
        const int layers = m_plan.derived.layers.value_or(4 * m_layout.pp());
        for (int chunks = 1; chunks <= mostChunks && chunks * m_layout.pp() <= layers + 2; ++chunks) {
            const int stages = chunks * m_layout.pp();
            if (chunks != m_layout.vpp() && (chunks <= 4 || layers % stages == 0 || (layers + 2) % stages == 0)) {
                addPipeline("schedule",
                            chunks == 1 ? "Run one chunk on each rank"
                                        : fmt::format("Interleave {} chunks on each rank", chunks),
                            {{"vpp", chunks}, {"schedule", nullptr}, {"group_size", nullptr}});
            }
        }
        for (const Schedule& schedule : schedules()) {
            const bool isKnown =
                m_plan.framework == nullptr || std::ranges::count(m_plan.framework->schedules, schedule.name) > 0;
            if (&schedule != m_layout.schedule && isKnown && schedule.source == OrderSource::Generated &&
                schedule.name != "1f1b" && (schedule.chunks > 0 || m_layout.vpp() > 1)) {
                addPipeline("schedule", fmt::format("Run the {} schedule", schedule.name),
                            {{"vpp", schedule.chunks > 0 ? schedule.chunks : m_layout.vpp()},
                             {"schedule", schedule.name},
                             {"group_size", nullptr}});
            }
        }
    }

    void addRecompute() {
        const auto policy = [&](const char* title, const char* name, const Json& modules = nullptr) {
            add(true, "recompute", title, {{"training.recompute", name}, {"training.recompute_modules", modules}});
        };
        policy("Recompute nothing", "none");
        policy("Recompute selectively", "selective");
        policy("Recompute every layer in full", "full");
        if (m_plan.framework != nullptr && m_plan.framework->hasPerOperatorRecompute) {
            policy("Recompute every second product", "per-operator");
        }
        if (m_plan.framework != nullptr && !m_plan.framework->recomputeModules.empty()) {
            const bool hasExperts = m_plan.scenario.model && *m_plan.scenario.model->experts > 0;
            policy("Recompute only the norms", "selective",
                   hasExperts ? Json{"layernorm", "moe_act"} : Json::array({"layernorm"}));
            policy("Recompute only the MLPs", "selective", Json::array({hasExperts ? "moe" : "mlp"}));
        }
    }

    void addOverlaps() {
        const bool hasExperts = m_layout.ep > 1;
        add(m_layout.tp > 1 && !m_habits.overlapsTensor, "tp", "Overlap tensor-parallel traffic",
            {{"training.overlap.tp", true}, {"parallel.sequence_parallel", true}});
        add(m_layout.tp > 1 && !m_habits.sequenceParallel, "sp", "Turn on sequence parallelism",
            {{"parallel.sequence_parallel", true}});
        add(m_layout.dp * m_layout.cp > 1 && !m_habits.overlapsGather, "dp", "Overlap data-parallel traffic",
            {{"training.overlap.dp", true}, {"training.overlap.gather", nullptr}});
        add(m_layout.vpp() > 1 && !m_habits.overlapsPipeline, "pp", "Overlap pipeline transfers",
            {{"training.overlap.pp", true}});
        add(hasExperts && m_training.overlap.ep != true, "ep", "Overlap expert traffic",
            {{"training.overlap.ep", true}});
        add(hasExperts, "dispatcher", "Dispatch tokens by all-to-all", {{"training.moe_dispatcher", "all-to-all"}});
        constexpr int hopper = 9;
        add(hasExperts && m_plan.device.library == CollectiveLibrary::Nccl && m_plan.device.computeCapability >= hopper,
            "dispatcher", "Dispatch tokens with DeepEP", {{"training.moe_dispatcher", "deepep"}});
        add(!m_training.unfused.empty(), "kernels", "Use the fused kernels", {{"training.unfused", nullptr}});
        add(m_habits.loss != LossFusion::Lean, "loss", "Fuse the loss", {{"training.fused_cross_entropy", true}});
    }

    void addMemorySavers() {
        constexpr std::array titles{"Keep the optimiser's state whole", "Shard the optimiser's state",
                                    "Shard the gradients too", "Shard the weights too"};
        for (int stage = 0; stage < std::ssize(titles); ++stage) {
            add(m_layout.dp * m_layout.cp > 1 && stage != m_habits.zeroStage, "sharding",
                fmt::format("{} (ZeRO {})", titles.at(stage), stage), {{"parallel.zero_stage", stage}});
        }
        add(!m_plan.analysis.fits, "offload", "Offload the optimiser to the host", {{"training.offload.optimizer", 1}});
        add(m_training.offload != Offload(), "offload", "Offload nothing", {{"training.offload", nullptr}});
    }

    void addBatches() {
        const int size = *m_training.microBatch;
        const std::int64_t batch = std::int64_t{size} * m_layout.shape.microbatches * m_layout.dp;
        for (const int other : {size / 2, size * 2, size * 4}) {
            add(other > 0 && batch / m_layout.dp % other == 0, "micro-batch",
                fmt::format("Use micro-batches of {}", other),
                {{"training.micro_batch", other}, {"training.global_batch", batch}});
        }
        add(m_layout.pp() > 1 && m_layout.shape.microbatches < 8 * m_layout.pp(), "batch", "Double the global batch",
            {{"training.global_batch", 2 * batch}}, true);
    }

    void addNumerics() {
        add(!m_habits.fp8 && m_plan.device.fp8Rate, "precision", "Train in FP8", {{"training.precision", "fp8"}}, true);
        add(m_habits.reductionBytes > 2 && m_layout.dp > 1, "gradients", "Reduce gradients in 16 bits",
            {{"training.grad_reduce_dtype", "bf16"}, {"training.grad_dtype", nullptr}}, true);
    }

    const Evaluation& m_plan;
    const Layout& m_layout;
    const Habits& m_habits;
    const Training& m_training;
    std::vector<Change> m_changes;
};

} // namespace

std::vector<Change> quickChangesOf(const Evaluation& plan) {
    return ChangeList(plan).all();
}

} // namespace bubblescope
