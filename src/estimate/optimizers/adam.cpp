#include "estimate/replica_costs.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// For each parameter, against 32-bit state. The optimiser reads and writes all of its state once.
double bytesSaved(const Habits& habits) {
    return 2 * (4 - habits.momentBytes) + 4 - habits.updatedBytes;
}

class Adam : public Optimizer {
public:
    [[nodiscard]] std::string_view name() const override { return "adam"; }

    [[nodiscard]] double state(const WeightCounts& weights, const Job& job) const override {
        return ownedElements(weights, job) / bytesPerGiB * (2 * job.habits.momentBytes + job.habits.masterBytes);
    }

    /// A 32-bit copy of narrower gradients. The kernels for narrow state read them as they are.
    [[nodiscard]] double workspace(const WeightCounts& weights, const Job& job) const override {
        return job.habits.gradientBytes < 4 && bytesSaved(job.habits) == 0
                   ? 4 * ownedElements(weights, job) / bytesPerGiB
                   : 0;
    }

    [[nodiscard]] double stepTime(const WeightCounts& weights, const Job& job) const override {
        const double shard = ownedElements(weights, job);
        const double cleared = (job.habits.scattersEachBackward ? shard : weights.total()) * job.habits.gradientBytes;
        return (shard * std::max(0.0, job.constants.optimizerBytes - 2 * bytesSaved(job.habits)) + cleared) /
               job.memoryRate;
    }
};

} // namespace

const Optimizer& adam() {
    static const Adam optimizer;
    return optimizer;
}

} // namespace bubblescope
