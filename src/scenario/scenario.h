#pragma once

#include "scenario/annotations.h"
#include "scenario/cluster.h"
#include "scenario/estimator_options.h"
#include "scenario/graph_input.h"
#include "scenario/launch.h"
#include "scenario/measured_layers.h"
#include "scenario/measurement.h"
#include "scenario/model.h"
#include "scenario/parallel.h"
#include "scenario/provenance.h"
#include "scenario/search_space.h"
#include "scenario/stage_times.h"
#include "scenario/training.h"
#include "scenario/unpriced.h"
#include "scenario/whole_run.h"

namespace bubblescope {

/// All that the user said, and nothing derived. It may be incomplete.
struct Scenario {
    std::string name;
    std::optional<Model> model;
    std::optional<GraphInput> graph;
    std::optional<MeasuredLayers> layerProfile;
    std::optional<StageTimes> stages;
    Parallel parallel;
    Training training;
    Cluster cluster;
    PointToPoint p2p;
    std::optional<double> memoryLimit;
    std::optional<CollectiveLibrary> memoryLimitLibrary;
    EstimatorOptions estimator;
    SearchSpace search;
    std::vector<std::string> order;
    std::optional<Measurement> measured;
    std::vector<Unpriced> unpriced;
    std::vector<std::string> ignore;
    std::optional<Launch> launch;
    Setting<double> memoryMargin{0.05};
    WholeRun run;
    Annotations annotations;
    Provenance provenance;

    static constexpr void fields(auto& self, auto& field) {
        field("name", self.name, "Title of charts and reports.");
        field("model", self.model, "A transformer whose costs are estimated.");
        field("graph", self.graph, "An operator graph whose costs are estimated.");
        field("layer_profile", self.layerProfile, "Measured costs of each kind of layer.");
        field("stages", self.stages, "Typed costs of each stage.");
        field("parallel", self.parallel, "The parallel layout and the schedule.");
        field("training", self.training, "Batch, precision, recompute and framework settings.");
        field("cluster", self.cluster, "Devices and network.");
        field("p2p", self.p2p, "Transfers between pipeline ranks.");
        field("memory_limit", self.memoryLimit, {"Memory of one rank.", "the device's"});
        field("memory_limit_library", self.memoryLimitLibrary,
              {"memory_limit holds only on devices with this collective library.", "on any"});
        field("estimator", self.estimator, "How the estimator prices a model or graph.");
        field("search", self.search, "Bounds on the layouts that a search tries.");
        field("order", self.order, "The custom schedule: one row of CSV cells for each rank.");
        field("measured", self.measured, "What a real run of this scenario measured.");
        field("unpriced", self.unpriced,
              "What the files hold that is not modelled. There are no figures until each is ignored.");
        field("ignore", self.ignore, "The unpriced names to estimate without, or all.");
        field("launch", self.launch, "What the job's file says that bears only on whether it launches.");
        field("memory_margin", self.memoryMargin,
              "The share of the device's memory that search, balance and synthesis leave free for a model. A "
              "memory_limit is used in full.",
              Bounds{0, 0.9});
        field("run", self.run, "The price and the failures of the whole run, for training.token_budget.");
        field("annotations", self.annotations, "A title, a caption and marks for the timeline.");
        field("provenance", self.provenance, "Where the values came from.");
    }
    bool operator==(const Scenario&) const = default;
};

enum class CostSource { None, Stages, LayerProfile, Graph, Model };

/// A scenario may keep a model beside measured costs; the most specific source is the one in use.
inline CostSource costSourceOf(const Scenario& scenario) {
    if (scenario.stages) {
        return CostSource::Stages;
    }
    if (scenario.layerProfile) {
        return CostSource::LayerProfile;
    }
    if (scenario.graph) {
        return CostSource::Graph;
    }
    return scenario.model ? CostSource::Model : CostSource::None;
}

} // namespace bubblescope
