#include "setup/setup.h"

#include "base/text.h"
#include "setup/model_facts.h"

#include <numeric>

namespace bubblescope {
namespace {

void requireGraphLayout(const Layout& layout) {
    for (const auto& [key, size] : {std::pair{"parallel.cp", layout.cp},
                                    {"parallel.ep", layout.ep},
                                    {"parallel.seq_splits", layout.shape.seqSplits}}) {
        if (size > 1) {
            refuse(key, "is {}, but a graph names no sequence and no experts. Set it to 1.", size);
        }
    }
}

int sequenceOf(const Scenario& scenario) {
    if (!scenario.training.seqLen) {
        refuse("training.seq_len", "is missing. Give the tokens in a training sequence, such as 4096.");
    }
    return *scenario.training.seqLen;
}

void warnOfGraphSettings(const Scenario& scenario, Diagnostics& diagnostics) {
    if (const int samples = scenario.graph->samples();
        scenario.training.globalBatch && *scenario.training.microBatch != samples) {
        diagnostics.push_back(
            warning("training.micro_batch",
                    "is {}, but the first input holds {} samples, so a step is not global_batch samples. Set it to {}.",
                    *scenario.training.microBatch, samples, samples));
    }
    if (*scenario.parallel.sequenceParallel) {
        diagnostics.push_back(warning("parallel.sequence_parallel",
                                      "has no effect on a graph. Pin its tensors in estimator.placements instead."));
    }
}

void setUpImages(Setup& setup, const Scenario& scenario, const Architecture& architecture) {
    const std::optional<VisionTower>& vision = architecture.shape.model.vision;
    const Images& images = scenario.training.images;
    if (!vision) {
        if (images.perSample > 0) {
            refuse("training.images.per_sample",
                   "is {}, but the model has no vision tower. Open a config that has one, or set this to 0.",
                   *images.perSample);
        }
        return;
    }
    if (!images.perSample) {
        refuse("training.images.per_sample",
               "is missing. The model has a vision tower, so give the images in a sequence, or 0 for text only.");
    }
    if (*images.perSample > 0 && !images.tokens && !vision->tokens) {
        refuse("training.images.tokens", "is missing. Give the tokens that each image becomes, such as 1024.");
    }
    setup.imagesPerSample = *images.perSample;
    setup.imageTokens = images.tokens.value_or(vision->tokens.value_or(1));
    setup.splitsVision = *scenario.parallel.splitsVision;
    const std::int64_t tokens = std::int64_t{setup.imagesPerSample} * setup.imageTokens;
    if (tokens > sequenceOf(scenario) && std::ranges::none_of(architecture.blocks(), &LayerBlock::readsContext)) {
        refuse("training.images.per_sample",
               "gives {} image tokens, more than the {} of a sequence, in which they count. Lower it, or raise "
               "training.seq_len.",
               tokens, sequenceOf(scenario));
    }
}

template <class Value>
std::vector<Value> forEachRank(const std::vector<Value>& values, const char* key, int ranks) {
    if (!values.empty() && std::ssize(values) != ranks) {
        refuse(key, "has {}, but the pipeline has {}. Give one for each rank, or remove the key.",
               counted(std::ssize(values), "value"), counted(ranks, "rank"));
    }
    return values;
}

std::vector<double> factorsOf(const std::vector<double>& factors, const char* key, int ranks) {
    return std::ranges::count(factors, 1.0) == std::ssize(factors) ? std::vector<double>()
                                                                   : forEachRank(factors, key, ranks);
}

std::vector<RankDevice> rankDevicesOf(const Scenario& scenario, int ranks) {
    std::vector<RankDevice> devices;
    for (const std::string& preset : forEachRank(scenario.cluster.devicePerRank, "cluster.device_per_rank", ranks)) {
        const Device device = deviceOf(clusterWith(scenario.cluster, preset));
        devices.push_back({device, hasOwnMemoryLimit(scenario, device) ? scenario.memoryLimit : device.memoryGib});
    }
    return devices;
}

void setUpEstimate(Setup& setup, const Scenario& scenario, Diagnostics& diagnostics) {
    setup.sizes = sizesOf(scenario, setup.layout);
    bool isClassic = true;
    if (scenario.graph) {
        requireGraphLayout(setup.layout);
        warnOfGraphSettings(scenario, diagnostics);
        setup.work = *scenario.graph;
        setup.microBatch = scenario.graph->samples();
    } else {
        const auto& architecture = setup.work.emplace<Architecture>(*scenario.model);
        architecture.checkDivisible(setup.sizes, diagnostics);
        isClassic = architecture.shape.isClassic();
        setup.microBatch = *scenario.training.microBatch;
        const int multiple = std::lcm(setup.sizes.cp * (*scenario.parallel.sequenceParallel ? setup.sizes.tp : 1),
                                      setup.sizes.cp > 1 ? 2 * setup.sizes.cp : 1) *
                             setup.layout.shape.seqSplits;
        setup.packing = packingOf(scenario.training, sequenceOf(scenario), setup.layout, multiple);
        setup.encoderSequence = scenario.training.encoderSeqLen.value_or(sequenceOf(scenario));
        setUpImages(setup, scenario, architecture);
    }
    const bool mayPair = setup.framework != nullptr && setup.framework->practice.overlaps.pairsPasses;
    setup.layout.pairsPasses = mayPair && scenario.training.overlap.ep == true && setup.sizes.ep > 1;
    setup.optimizer = lowerCase(*scenario.training.optimizer);
    setup.habits = Habits(scenario, setup.layout, setup.framework, isClassic);
    setup.rankOrder = *scenario.parallel.rankOrder;
    setup.zeroGroup = scenario.parallel.zeroGroup;
    setup.device = deviceOf(scenario.cluster);
    setup.network = scenario.cluster.network;
    setup.benchmarks = scenario.cluster.benchmarks;
    setup.rankDevices = rankDevicesOf(scenario, setup.layout.pp());
    setup.memoryLimit = hasOwnMemoryLimit(scenario, setup.device) ? scenario.memoryLimit : setup.device.memoryGib;
    for (const RankDevice& own : setup.rankDevices) { // StageCosts::memoryLimit is the smallest.
        setup.memoryLimit =
            &own == setup.rankDevices.data() ? own.memoryLimit : std::min(setup.memoryLimit, own.memoryLimit);
    }
    setup.limitsAllocator = hasOwnMemoryLimit(scenario, setup.device) && scenario.memoryLimitLibrary;
    setup.memoryMargin = scenario.graph || hasOwnMemoryLimit(scenario, setup.device) ? 0 : *scenario.memoryMargin;
    setup.gradientFusion = scenario.cluster.gradientFusion;
    setup.groups = scenario.cluster.groups;
}

/// One replica stands in for an unknown number only where the experts fit into it.
void requireDevicesForExperts(const Scenario& scenario) {
    const Parallel& parallel = scenario.parallel;
    const std::int64_t experts = std::int64_t{*parallel.ep} * parallel.expertTp.value_or(*parallel.tp);
    const std::int64_t replica = std::int64_t{*parallel.tp} * *parallel.cp;
    if (!scenario.cluster.devices && !parallel.dp.isGiven() && scenario.model && replica % experts != 0) {
        refuse("cluster.devices",
               "is missing, and ep {} needs more than one replica. Give the job's device count, a multiple of {}.",
               *parallel.ep, std::lcm(experts, replica) * *parallel.pp);
    }
}

} // namespace

ParallelSizes sizesOf(const Scenario& scenario, const Layout& layout) {
    const bool experts = costSourceOf(scenario) != CostSource::Graph && scenario.model && *scenario.model->experts > 0;
    return {layout.dp, layout.tp, layout.cp, layout.pp(), layout.ep, experts ? layout.expertTp : layout.tp};
}

Setup setupOf(const Scenario& scenario, Diagnostics& diagnostics, FrameworkList known) {
    const CostSource source = costSourceOf(scenario);
    if (source == CostSource::None) {
        refuse("model", "is missing, so there are no costs. Add a model config or a layer profile, choose a preset "
                        "with model=NAME, or type stages.forward.");
    }
    requireDevicesForExperts(scenario);
    Setup setup{.layout = resolveLayout(scenario),
                .givenUnits =
                    scenario.measured && scenario.measured->hasPhysicalCosts() ? Units::Physical : Units::UsersOwn,
                .p2p = scenario.p2p,
                .memoryLimit = scenario.memoryLimit,
                .estimator = scenario.estimator,
                .framework = frameworkOf(scenario, known)};
    requireRunnable(*setup.layout.schedule, setup.layout.request());
    setup.slowdown = factorsOf(scenario.cluster.slowdown, "cluster.slowdown", setup.layout.pp());
    setup.linkSlowdown = factorsOf(scenario.cluster.linkSlowdown, "cluster.link_slowdown", setup.layout.pp());
    if (!scenario.cluster.devicePerRank.empty() &&
        (source == CostSource::Stages || source == CostSource::LayerProfile)) {
        refuse("cluster.device_per_rank", "needs a model or a graph to price. With given times, use cluster.slowdown.");
    }
    if (source == CostSource::Stages) {
        setup.work = *scenario.stages;
    } else if (source == CostSource::LayerProfile) {
        measuredLayerCount(*scenario.layerProfile);
        setup.work = *scenario.layerProfile;
    } else {
        setUpEstimate(setup, scenario, diagnostics);
    }
    return setup;
}

bool hasOwnMemoryLimit(const Scenario& scenario, const Device& device) {
    return scenario.memoryLimit &&
           (!device.isChosen || scenario.memoryLimitLibrary.value_or(device.library) == device.library);
}

} // namespace bubblescope
