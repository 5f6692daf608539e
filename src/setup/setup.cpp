#include "setup/setup.h"

#include "setup/model_facts.h"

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
        setup.sequence = sequenceOf(scenario);
    }
    setup.habits = Habits(scenario, setup.layout, setup.framework, isClassic);
    setup.rankOrder = *scenario.parallel.rankOrder;
    setup.zeroGroup = scenario.parallel.zeroGroup;
    setup.device = deviceOf(scenario.cluster);
    setup.topology = topologyOf(setup.device);
    setup.memoryLimit = hasOwnMemoryLimit(scenario, setup.device) ? scenario.memoryLimit : setup.device.memoryGib;
    setup.memoryMargin = scenario.graph || hasOwnMemoryLimit(scenario, setup.device) ? 0 : *scenario.memoryMargin;
    setup.gradientFusion = scenario.cluster.gradientFusion;
    setup.groups = scenario.cluster.groups;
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
    Setup setup{.layout = resolveLayout(scenario),
                .givenUnits =
                    scenario.measured && scenario.measured->hasPhysicalCosts() ? Units::Physical : Units::UsersOwn,
                .p2p = scenario.p2p,
                .memoryLimit = scenario.memoryLimit,
                .estimator = scenario.estimator,
                .framework = frameworkOf(scenario, known)};
    requireRunnable(*setup.layout.schedule, setup.layout.request());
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
