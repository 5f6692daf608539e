#include "optimize/search/space.h"

#include "base/text.h"
#include "cluster/device.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "optimize/search/switches.h"
#include "scenario/field_traits.h"
#include "setup/model_facts.h"

#include <algorithm>
#include <numeric>

namespace bubblescope {
namespace {

// How far an axis goes unless the user lists its values.
constexpr int usualMostChunks = 16;
constexpr int usualMostMicroBatch = 64;
constexpr int usualFewestTokens = 1024; ///< Of a sequence, on one context-parallel rank.
constexpr std::size_t mostSizings = 2'000'000;

/// The listed values that divide `whole`; with no list, all its divisors up to `most`.
std::vector<int> divisorsToTry(const std::vector<int>& listed, int whole, int most) {
    std::vector<int> values;
    for (int value = 1; listed.empty() && value <= std::min(whole, most); ++value) {
        if (whole % value == 0) {
            values.push_back(value);
        }
    }
    std::ranges::copy_if(listed, std::back_inserter(values), [&](int value) { return whole % value == 0; });
    return values;
}

template <class T>
std::vector<T> listedOr(const std::vector<T>& listed, const std::vector<T>& usual) {
    return listed.empty() ? usual : listed;
}

Scenario withoutOwnLayout(Scenario scenario) {
    scenario.parallel = {.zeroEngine = scenario.parallel.zeroEngine,
                         .seqSplits = scenario.parallel.seqSplits,
                         .wholeEmbedding = scenario.parallel.wholeEmbedding};
    scenario.training.microBatch.reset();
    scenario.training.recompute.reset();
    scenario.training.recomputeModules.clear();
    scenario.training.recomputeLayers.reset();
    scenario.order.clear();
    return scenario;
}

/// The job's size stays when its layout goes, so it is written down first.
Scenario baseOf(Scenario scenario) {
    if (costSourceOf(scenario) != CostSource::Model && costSourceOf(scenario) != CostSource::Graph) {
        refuse("model", "a search needs a model or a graph to estimate. Typed times and layer profiles hold for one "
                        "layout only; use balance or compare on those.");
    }
    const Parallel& parallel = scenario.parallel;
    if (!scenario.cluster.devices && !parallel.dp.isGiven()) {
        refuse("cluster.devices", "is missing. Give the number of devices to lay the job out on.");
    }
    if (!scenario.training.globalBatch && !parallel.microbatches) {
        refuse("training.global_batch", "is missing. Give the sequences in a step; every layout runs that many.");
    }
    if (!scenario.cluster.devices || !scenario.training.globalBatch) {
        const Layout own = resolveLayout(scenario);
        scenario.cluster.devices = own.devices();
        scenario.training.globalBatch = static_cast<int>(
            std::min(positiveCount.most, 1.0 * own.dp * own.shape.microbatches * *scenario.training.microBatch));
    }
    if (scenario.graph) {
        // A graph's costs are those of its input shapes, whatever the micro-batch is said to be.
        const int samples = scenario.graph->samples();
        if (!scenario.search.microBatch.empty() && scenario.search.microBatch != std::vector{samples}) {
            refuse("search.micro_batch",
                   "cannot vary for a graph, whose input shapes fix it at {}. Change graph.input_shapes instead.",
                   samples);
        }
        scenario.search.microBatch = {samples};
    }
    scenario.parallel.microbatchesPerRun.reset(); // Draining the pipeline more than once gains nothing.
    scenario.measured.reset();
    return *scenario.search.free ? withoutOwnLayout(std::move(scenario)) : scenario;
}

SearchSpace withPins(const Scenario& scenario) {
    SearchSpace values = scenario.search;
    const auto pin = [](auto& list, bool given, const auto& value) {
        if (list.empty() && given) {
            list.push_back(*value);
        }
    };
    const Parallel& parallel = scenario.parallel;
    for (const auto& [list, setting] : {std::pair{&values.dp, &parallel.dp},
                                        {&values.tp, &parallel.tp},
                                        {&values.pp, &parallel.pp},
                                        {&values.vpp, &parallel.vpp},
                                        {&values.cp, &parallel.cp},
                                        {&values.ep, &parallel.ep},
                                        {&values.zeroStage, &parallel.zeroStage},
                                        {&values.microBatch, &scenario.training.microBatch}}) {
        pin(*list, setting->isGiven(), *setting);
        std::ranges::sort(*list);
        list->erase(std::unique(list->begin(), list->end()), list->end());
    }
    pin(values.expertTp, parallel.expertTp.has_value(), parallel.expertTp);
    pin(values.sequenceParallel, parallel.sequenceParallel.isGiven(), parallel.sequenceParallel);
    pin(values.schedule, parallel.schedule.has_value(), parallel.schedule);
    pin(values.rankOrder, parallel.rankOrder.isGiven(), parallel.rankOrder);
    for (std::string& name : values.schedule) {
        const Schedule& schedule = scheduleNamed(name);
        if (schedule.source != OrderSource::Generated) {
            refuse("search.schedule",
                   "{} is made for one layout, so it cannot be searched. Search with built-in schedules, then try it "
                   "on the result.",
                   schedule.name);
        }
        name = schedule.name;
    }
    return values;
}

RecomputeChoice recomputeChoiceOf(const std::string& text) {
    const auto policies = choicesOf<RecomputePolicy>();
    if (const auto found = std::ranges::find(policies, lowerCase(text)); found != policies.end()) {
        return {static_cast<RecomputePolicy>(found - policies.begin())};
    }
    const auto modules = splitAt(text, "+");
    return {RecomputePolicy::Selective, {modules.begin(), modules.end()}};
}

/// Leaves a choice only the modules that the model has and the target can be told. Says whether it is still of use.
bool narrowToTarget(RecomputeChoice& choice, const Scenario& scenario, const Framework& target) {
    const bool isLatent = scenario.model && scenario.model->mla;
    const bool listsModules = !choice.modules.empty();
    std::erase_if(choice.modules, [&](const std::string& module) {
        return std::ranges::count(target.recomputeModules, module) == 0 || (module == "mla_up_proj" && !isLatent);
    });
    return listsModules ? !choice.modules.empty()
                        : choice.policy != RecomputePolicy::PerOperator || target.hasPerOperatorRecompute;
}

std::vector<RecomputeChoice> recomputeChoicesOf(const Scenario& scenario, const Framework* target) {
    const Training& training = scenario.training;
    if (scenario.search.recompute.empty() &&
        (training.recompute.isGiven() || training.recomputeLayers || *training.mode == RunMode::Inference)) {
        return {{*training.recompute, training.recomputeModules}};
    }
    const bool experts = scenario.model && *scenario.model->experts > 0;
    const bool narrows =
        target != nullptr && scenario.search.recompute.empty() && costSourceOf(scenario) == CostSource::Model;
    std::vector<RecomputeChoice> choices;
    for (const std::string& text :
         listedOr(scenario.search.recompute,
                  {"none", "selective", experts ? "layernorm+moe_act+mla_up_proj" : "layernorm+mlp_act",
                   experts ? "core_attn+layernorm+mla_up_proj+mlp+moe" : "core_attn+layernorm+mlp", "per-operator",
                   "full"})) {
        if (RecomputeChoice choice = recomputeChoiceOf(text); !narrows || narrowToTarget(choice, scenario, *target)) {
            choices.push_back(std::move(choice));
        }
    }
    return choices;
}

/// With whole groups the frameworks' interleaved orders are the same, so only the scenario's own is tried.
bool repeatsAnother(const Schedule& schedule, const PipelineShape& shape, const Framework* framework) {
    const auto itsOwn = framework != nullptr ? std::span(framework->schedules) : std::span<const std::string_view>();
    const auto own = std::ranges::find_if(itsOwn, isPlainInterleaving);
    const bool isOwn = schedule.name == (own != itsOwn.end() ? *own : "interleaved");
    return (schedule.chunks == 0 && shape.placement.chunks() == 1) ||
           (isPlainInterleaving(schedule.name) && !isOwn && shape.microbatches % shape.placement.ranks() == 0);
}

} // namespace

LayoutSpace::LayoutSpace(const Scenario& scenario)
    : m_base(baseOf(scenario)), m_target(*scenario.search.launchableOnly ? frameworkOf(scenario) : nullptr),
      m_open(takeOpenSwitches(m_base)), m_values(withPins(m_base)), m_recompute(recomputeChoicesOf(m_base, m_target)) {
    m_base.provenance = {};
    if (m_base.launch) {
        m_base.launch->pricedOptions.clear();
    }
    m_pinsRecompute = !m_base.search.recompute.empty() || m_recompute.size() == 1;
    m_base.search = {};
    Diagnostics problems;
    m_layers = modelFactsOf(m_base, problems).layers.value_or(0);
    if (!problems.empty() && m_layers == 0) {
        throw Refusal(problems.front());
    }
    const bool isModel = costSourceOf(m_base) == CostSource::Model;
    const int devices = *m_base.cluster.devices;
    const int mostTp = isModel ? 2 * std::max(8, deviceOf(m_base.cluster).devicesPerNode) : 1;
    const int mostCp = isModel ? std::max(1, m_base.training.seqLen.value_or(0) / usualFewestTokens) : 1;
    for (const int tp : divisorsToTry(m_values.tp, devices, mostTp)) {
        for (const int cp : divisorsToTry(m_values.cp, devices / tp, mostCp)) {
            for (const int pp :
                 divisorsToTry(m_values.pp, devices / tp / cp, std::min(limits::pipelineRanks, m_layers + 2))) {
                const int dp = devices / tp / cp / pp;
                if (*m_base.training.globalBatch % dp == 0 &&
                    (m_values.dp.empty() || std::ranges::binary_search(m_values.dp, dp))) {
                    addSizings({{dp, tp, cp, pp, 1, tp}});
                }
            }
        }
    }
    if (m_sizings.empty()) {
        refuse("search",
               "no layout has dp x tp x cp x pp = {} devices, a dp x micro_batch that divides the global batch of {}, "
               "and a schedule that can run it. Free some of the pinned values.",
               devices, *m_base.training.globalBatch);
    }
}

void LayoutSpace::addSizings(Sizing sizing) {
    const int experts = m_base.model ? *m_base.model->experts : 0;
    const int stageDevices = sizing.dp * sizing.tp * sizing.cp;
    const bool cutsTensors = sizing.tp > 1;
    // Without sequence parallelism every tp rank would route the same tokens, which Megatron-LM refuses.
    const auto sequenceChoices = listedOr(
        m_values.sequenceParallel, cutsTensors && experts == 0 ? std::vector{true, false} : std::vector{cutsTensors});
    const auto expertTps = experts > 0
                               ? listedOr(m_values.expertTp, cutsTensors ? std::vector{1, sizing.tp} : std::vector{1})
                               : std::vector{sizing.tp};
    for (const int ep : divisorsToTry(m_values.ep, std::gcd(std::max(1, experts), stageDevices), stageDevices)) {
        sizing.ep = ep;
        for (const int expertTp : divisorsToTry(expertTps, stageDevices / ep, sizing.tp)) {
            sizing.expertTp = expertTp;
            for (const bool sequenceParallel : sequenceChoices) {
                sizing.sequenceParallel = sequenceParallel;
                addBatchings(sizing);
            }
        }
    }
}

void LayoutSpace::addBatchings(Sizing sizing) {
    const int perReplica = *m_base.training.globalBatch / sizing.dp;
    std::vector<std::string_view> orders(m_values.rankOrder.begin(), m_values.rankOrder.end());
    if (orders.empty()) {
        orders = {"tp-cp-dp-pp", "tp-cp-pp-dp"};
        orders.resize(sizing.dp > 1 && sizing.pp > 1 ? 2 : 1);
    }
    const auto zeroStages =
        listedOr(m_values.zeroStage, sizing.dp * sizing.cp > 1 ? std::vector{1, 0, 2, 3} : std::vector{0});
    for (const int microBatch : divisorsToTry(m_values.microBatch, perReplica, usualMostMicroBatch)) {
        sizing.microBatch = microBatch;
        sizing.microbatches = perReplica / microBatch;
        const auto [pipelines, isNew] = m_pipelines.try_emplace({sizing.pp, sizing.microbatches});
        if (isNew) {
            pipelines->second = pipelinesFor(sizing.pp, sizing.microbatches);
        }
        if (pipelines->second.empty() ||
            m_base.parallel.microbatches.value_or(sizing.microbatches) != sizing.microbatches) {
            continue;
        }
        for (const int zeroStage : zeroStages) {
            for (const std::string_view order : orders) {
                sizing.zeroStage = zeroStage;
                sizing.rankOrder = order;
                m_sizings.push_back(sizing);
            }
        }
    }
    if (m_sizings.size() > mostSizings) {
        refuse("search", "has more combinations of sizes than the limit of {}. Pin or bound some of them.",
               mostSizings);
    }
}

std::vector<PipelineChoice> LayoutSpace::pipelinesFor(int ranks, int microbatches) const {
    std::vector<int> usualChunks(ranks > 1 ? usualMostChunks : 1);
    std::iota(usualChunks.begin(), usualChunks.end(), 1);
    const bool named = !m_values.schedule.empty();
    std::vector<PipelineChoice> choices;
    for (const std::string& name :
         listedOr(m_values.schedule, ranks > 1 ? scheduleNames() : std::vector<std::string>{"1f1b"})) {
        const Schedule& schedule = scheduleNamed(name);
        for (const int chunks :
             listedOr(m_values.vpp, schedule.chunks > 0 ? std::vector{schedule.chunks} : usualChunks)) {
            if (schedule.source != OrderSource::Generated || (schedule.chunks != 0 && schedule.chunks != chunks) ||
                (!named && m_target != nullptr && std::ranges::count(m_target->schedules, schedule.name) == 0)) {
                continue;
            }
            const PipelineShape shape{{schedule.placement, ranks, chunks},
                                      microbatches,
                                      *m_base.parallel.seqSplits,
                                      *m_base.training.mode == RunMode::Inference};
            const double actions = 3.0 * shape.placement.stages() * microbatches * shape.seqSplits;
            if (shape.placement.stages() <= m_layers + (m_base.graph ? 0 : 2) && actions <= limits::actions &&
                canRun(schedule, {shape, m_base.parallel.groupSize}) &&
                (named || !repeatsAnother(schedule, shape, frameworkOf(m_base)))) {
                choices.push_back({&schedule, shape});
            }
        }
    }
    return choices;
}

bool LayoutSpace::pinsPlan() const {
    return m_base.parallel.layersPerStage || m_base.parallel.layerOffsets || m_base.training.recomputeLayers;
}

Scenario LayoutSpace::scenarioOf(const Sizing& sizing, const PipelineChoice& pipeline,
                                 const RecomputeChoice& recompute) const {
    Scenario scenario = m_base;
    Parallel& parallel = scenario.parallel;
    parallel.dp = sizing.dp;
    parallel.tp = sizing.tp;
    parallel.cp = sizing.cp;
    parallel.pp = sizing.pp;
    parallel.ep = sizing.ep;
    if (scenario.model && *scenario.model->experts > 0) {
        parallel.expertTp = sizing.expertTp;
    }
    parallel.sequenceParallel = sizing.sequenceParallel;
    parallel.zeroStage = sizing.zeroStage;
    parallel.rankOrder = std::string(sizing.rankOrder);
    parallel.vpp = pipeline.shape.placement.chunks();
    parallel.schedule = pipeline.schedule->name;
    scenario.training.microBatch = sizing.microBatch;
    scenario.training.recompute = recompute.policy;
    scenario.training.recomputeModules = recompute.modules;
    const Framework* framework = frameworkOf(scenario);
    mendLaunch(scenario, framework);
    turnOn(m_open, scenario);
    mendLaunch(scenario, framework);
    return scenario;
}

} // namespace bubblescope
