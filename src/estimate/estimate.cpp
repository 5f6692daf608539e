#include "estimate/estimate.h"

#include "base/text.h"
#include "cluster/hccl/gradient_fusion.h"
#include "cluster/hccl/named_groups.h"

namespace bubblescope {
namespace {

void requireKnownPins(const Estimate& estimate, const Setup& setup, const std::vector<std::string>& pinned) {
    for (const auto& [name, placement] : setup.estimator.placements) {
        if (std::ranges::find(pinned, name) != pinned.end()) {
            continue;
        }
        std::vector<std::string> known;
        for (const PricedGraph& priced : estimate.graphs) {
            for (int tensor = 0; tensor < std::ssize(priced.graph.tensors()); ++tensor) {
                if (!priced.graph.tensor(tensor).locked) {
                    known.push_back(priced.graph.tensorName(tensor));
                }
            }
        }
        std::ranges::sort(known);
        known.erase(std::unique(known.begin(), known.end()), known.end());
        refuse("estimator.placements", "there is no tensor '{}'. {}", excerpt(name), suggestion(name, known));
    }
}

double standInBytes(const Estimate& estimate) {
    std::vector<std::pair<std::int64_t, std::int64_t>> shapes;
    for (const PricedGraph& priced : estimate.graphs) {
        for (const Operator& op : priced.graph.operators()) {
            if (priced.body && op.savesInputs && (op.kind == OpKind::Linear || op.kind == OpKind::ExpertLinear)) {
                const Shape& matrix = priced.placed.operands[op.firstOperand + 1];
                shapes.emplace_back(matrix[matrix.size() - 2], matrix.back());
            }
        }
    }
    std::ranges::sort(shapes);
    shapes.erase(std::unique(shapes.begin(), shapes.end()), shapes.end());
    double elements = 0;
    for (const auto& [rows, columns] : shapes) {
        elements += static_cast<double>(rows) * static_cast<double>(columns);
    }
    return elements * bytesOf(estimate.job.habits.type);
}

/// ZeRO holds the running layer whole, the next one as it arrives, and a gradient on its way out.
void addShardingBuffers(LayerProfile& profile, const Habits& habits) {
    double largest = 0;
    for (const LayerKind& kind : profile.kinds) {
        largest = std::max(largest, kind.detail.weights.held().total());
    }
    const double weightGib = habits.gathersForBackward ? bytesOf(habits.type) / bytesPerGiB : 0;
    const double gradientGib = habits.scattersEachBackward && habits.training
                                   ? (bytesOf(habits.type) + habits.reductionBytes) / bytesPerGiB
                                   : 0;
    profile.constantMemory.other += largest * (2 * weightGib + gradientGib);
    for (std::optional<LayerKind>* end : {&profile.head, &profile.tail}) {
        if (*end) {
            (*end)->staticMemory.other += (*end)->detail.weights.held().total() * weightGib;
        }
    }
}

std::int64_t gradientCount(const LayerProfile& profile) {
    std::size_t count = (profile.head ? profile.head->detail.gradients.size() : 0) +
                        (profile.tail ? profile.tail->detail.gradients.size() : 0);
    count += profile.prediction ? profile.prediction->detail.gradients.size() : 0;
    for (const int kind : profile.body) {
        count += profile.kinds[kind].detail.gradients.size();
    }
    return static_cast<std::int64_t>(count);
}

/// A pipeline has a group for each direction, and experts have replicas of their own.
double runtimeGib(const Job& job) {
    const ParallelSizes& sizes = job.sizes;
    const std::array groups{sizes.dp * sizes.cp,
                            sizes.tp,
                            sizes.cp,
                            sizes.pp,
                            sizes.pp,
                            sizes.ep,
                            sizes.ep > 1 ? job.expertReplicas.all.size : 1};
    return job.constants.reserveGib + job.constants.groupBuffersGib * static_cast<double>(std::ranges::count_if(
                                                                          groups, [](int size) { return size > 1; }));
}

void addWarnings(const Job& job, const Setup& setup, Diagnostics& diagnostics) {
    if (!job.scoring && measuredRunsBehind(job.device) == 0) {
        diagnostics.push_back(
            warning("cluster.device",
                    "no measured run stands behind {}, so times may be well off. Calibrate against a run of your own.",
                    job.device.name));
    }
    if (!job.scoring && job.tensorGroup.nodes() > 1) {
        diagnostics.push_back(warning(
            "parallel.tp", "tensor-parallel groups cross nodes of {}, so their traffic takes the slower network.",
            counted(job.network.levels.front().devices, "device")));
    }
    if (!setup.estimator.placements.empty() && job.sizes.tp == 1) {
        diagnostics.push_back(warning("estimator.placements", "has no effect while parallel.tp is 1."));
    }
    if (setup.gradientFusion != GradientFusion() && job.habits.scattersEachBackward) {
        diagnostics.push_back(
            warning("cluster.gradient_fusion",
                    "has little effect, because ZeRO-{} reduces each layer's gradients in every micro-batch.",
                    job.habits.zeroStage));
    }
}

} // namespace

Graph withPins(Graph graph, const Setup& setup, std::vector<std::string>& pinned) {
    std::ranges::move(applyPins(graph, setup.estimator.placements, setup.sizes.tp), std::back_inserter(pinned));
    return graph;
}

void finishProfile(LayerProfile& profile, Estimate estimate, const Setup& setup, const std::vector<std::string>& pinned,
                   Diagnostics& diagnostics) {
    const Job& job = estimate.job;
    requireKnownPins(estimate, setup, pinned);
    if (setup.gradientFusion != GradientFusion()) {
        checkFusion(setup.gradientFusion, gradientCount(profile), diagnostics);
    }
    if (!setup.groups.empty()) {
        namedGroupsOf(setup.groups, job.grids.dense.world(), diagnostics);
    }
    addWarnings(job, setup, diagnostics);

    profile.units = job.scoring ? Units::UsersOwn : Units::Physical;

    profile.reserve = {setup.limitsAllocator ? 0 : runtimeGib(job), job.constants.reserveShare};
    profile.constantMemory.other =
        job.constants.libraryBuffersGib + (job.habits.keepsGradientStandIns ? standInBytes(estimate) / bytesPerGiB : 0);
    addShardingBuffers(profile, job.habits);
    profile.estimate = std::make_shared<const Estimate>(std::move(estimate));
}

int measuredRunsBehind(const Device& device) {
    const auto& runs = shippedFit().runsByDevice;
    const auto found = runs.find(device.preset);
    return found == runs.end() ? 0 : found->second;
}

} // namespace bubblescope
