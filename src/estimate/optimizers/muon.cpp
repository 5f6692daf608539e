#include "base/units.h"
#include "estimate/optimizers/optimizer.h"
#include "estimate/replica_costs.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// Jordan et al., "Muon: an optimizer for hidden layers". It keeps one moment for each of the layers' matrices, and
/// makes that orthogonal in every step. Adam has the other weights.
class Muon : public Optimizer {
public:
    [[nodiscard]] std::string_view name() const override { return "muon"; }

    [[nodiscard]] double state(const WeightCounts& weights, const Job& job) const override {
        return adam().state(weights, job) - ownedElements(weights.matrices, job) / bytesPerGiB * job.habits.momentBytes;
    }

    [[nodiscard]] double workspace(const WeightCounts& weights, const Job& job) const override {
        return adam().workspace(weights, job);
    }

    /// ZeRO deals whole matrices out to the replicas.
    [[nodiscard]] double stepTime(const WeightCounts& weights, const Job& job) const override {
        return adam().stepTime(weights, job) + ownedElements(weights.orthogonalising, job);
    }

    /// An iteration on an m x n matrix with m <= n takes 4 m^2 n + 2 m^3 FLOPs.
    [[nodiscard]] double matrixTime(const Shape& whole, const Shape& local, const Job& job) const override {
        if (job.scoring) {
            return 0;
        }
        const MuonTpMode mode = job.habits.muonTpMode;
        const Shape& worked = mode == MuonTpMode::Blockwise ? local : whole;
        const auto [m, n] =
            std::ranges::minmax({static_cast<double>(worked[worked.size() - 2]), static_cast<double>(worked.back())});
        const double parts = elementsOf(worked) / elementsOf(local);
        const double steps = job.habits.muonSteps;
        const double flops = elementsOf(worked) / (m * n) * steps *
                             (4 * m * m * n / (mode == MuonTpMode::Distributed ? parts : 1) + 2 * m * m * m);
        const double traffic =
            parts == 1 ? 0
            : mode == MuonTpMode::Distributed
                ? steps * job.collectiveCost(Traffic::Tensor, Collective::AllReduce, 2 * m * m, job.tensorGroup)
                : job.collectiveCost(Traffic::Tensor, Collective::AllGather, 4 * m * n, job.tensorGroup);
        return flops / job.matrixRate + traffic;
    }
};

} // namespace

const Optimizer& muon() {
    static const Muon optimizer;
    return optimizer;
}

} // namespace bubblescope
