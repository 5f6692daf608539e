#pragma once

#include "simulate/analysis.h"

namespace bubblescope {

/// Adds up when one rank was busy and idle, from its blocks and blocking transfers in time order.
class RankClock {
public:
    void addBlock(Interval interval, const BlockCost& parts) {
        (m_started ? m_idle.steady : m_idle.warmup) += interval.start - m_free;
        m_busy += parts;
        m_free = interval.end;
        m_started = true;
    }

    /// A blocking transfer uses up part of the gap before the next block.
    void addHold(Interval interval) {
        m_busy.communication += interval.length();
        m_free += interval.length();
    }

    /// Takes what follows the last block from the lanes.
    [[nodiscard]] RankAnalysis closed(const RankLanes& lanes, double stepTime) const;

private:
    BlockCost m_busy;
    IdleTime m_idle;
    double m_free = 0;
    bool m_started = false;
};

/// The step times that tell the causes of lost time apart.
struct Baselines {
    double withoutCommunication = 0;
    double ideal = 0; ///< Also without recompute, and with every stage at the mean of each cost.
};

/// Both breakdowns, from a clock for each rank of the timeline. Memory is left to the caller.
Analysis analyse(const Timeline& timeline, const std::vector<RankClock>& clocks, Baselines baselines);

} // namespace bubblescope
