#pragma once

#include "schedule/order.h"
#include "simulate/stage_costs.h"

namespace bubblescope {

/// The few moments of a rank's row at which its memory can peak, whatever the costs are. An optimiser finds them
/// once, and then gets memoryPeak() for each candidate without walking the row.
/// It counts micro-batches without telling them apart, so all of them must take the same memory.
class MemoryMoments {
public:
    struct Moment {
        /// By chunk, in micro-batches: those before their B or I, and those between their I and W.
        std::vector<double> beforeInput;
        std::vector<double> awaitingWeight;
        int chunk = 0; ///< Of the block that runs, and needs its workspace.
        ActionKind kind = ActionKind::Forward;

        [[nodiscard]] double heldBy(std::size_t ofChunk, const PassCosts& pass) const {
            return beforeInput[ofChunk] * pass.activationMemory + awaitingWeight[ofChunk] * pass.weightGradientMemory;
        }
    };

    struct Peak {
        double activations = 0; ///< With the workspace.
        const Moment* moment = nullptr;
    };

    MemoryMoments(const Row& row, const PipelineShape& shape, int rank);

    /// `cells` is indexed as in StageCosts.
    [[nodiscard]] Peak peak(const std::vector<CellCosts>& cells) const;
    [[nodiscard]] const std::vector<Moment>& moments() const { return m_moments; }

private:
    void keep(const Moment& moment);

    int m_rank;
    int m_ranks;
    double m_share;
    std::vector<Moment> m_moments;
};

} // namespace bubblescope
