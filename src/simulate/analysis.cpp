#include "simulate/analysis.h"

#include "simulate/rank_clock.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// A difference of long sums that is only rounding becomes exactly zero.
double withoutRounding(double value, double stepTime) {
    return std::abs(value) < 1e-11 * stepTime ? 0 : value;
}

RankClock clockOf(const Timeline& timeline, const RankLanes& lanes) {
    RankClock clock;
    walkInTimeOrder(
        timeline, lanes, [&](const Transfer& transfer) { clock.addHold(transfer); },
        [&](const Block& block) { clock.addBlock(block, timeline.partsOf(block)); });
    return clock;
}

Analysis whenOfAll(const Timeline& timeline, const std::vector<RankClock>& clocks) {
    Analysis analysis{timeline.stepTime};
    for (std::size_t rank = 0; rank < clocks.size(); ++rank) {
        analysis.ranks.push_back(clocks[rank].closed(timeline.ranks[rank], timeline.stepTime));
    }
    return analysis;
}

double usefulWork(const Analysis& analysis) {
    double work = 0;
    for (const RankAnalysis& rank : analysis.ranks) {
        work += rank.compute;
    }
    return work;
}

void sumBubble(Analysis& analysis) {
    const double work = usefulWork(analysis);
    for (const auto cause : {&LostTime::ideal, &LostTime::imbalance, &LostTime::communication, &LostTime::recompute,
                             &LostTime::unexplained}) {
        double lost = 0;
        for (const RankAnalysis& rank : analysis.ranks) {
            lost += rank.lost.*cause;
        }
        analysis.bubble.*cause = work > 0 ? withoutRounding(lost, work) / work : 0;
    }
}

} // namespace

RankAnalysis RankClock::closed(const RankLanes& lanes, double stepTime) const {
    const double held = lanes.timeIn(LaneRole::Hold);
    const double work = lanes.timeIn(LaneRole::Work);
    IdleTime idle = m_idle;
    idle.cooldown = stepTime - m_free - held - work;
    for (double* phase : {&idle.warmup, &idle.steady, &idle.cooldown}) {
        *phase = std::max(0.0, withoutRounding(*phase, stepTime));
    }
    return {m_busy.compute + work, m_busy.recompute, m_busy.communication + held, idle};
}

int Analysis::fullestRank() const {
    return static_cast<int>(
        std::ranges::max_element(ranks, {}, [](const RankAnalysis& rank) { return rank.peak.total; }) - ranks.begin());
}

double Analysis::peakMemory() const {
    return ranks.empty() ? 0 : ranks[fullestRank()].peak.total;
}

Analysis analyse(const Timeline& timeline, const std::vector<RankClock>& clocks, Baselines baselines) {
    Analysis analysis = whenOfAll(timeline, clocks);
    const double step = timeline.stepTime;
    const double meanCompute = usefulWork(analysis) / static_cast<double>(analysis.ranks.size());
    for (RankAnalysis& rank : analysis.ranks) {
        rank.lost = {.ideal = withoutRounding(baselines.ideal - meanCompute, step),
                     .communication = withoutRounding(step - baselines.withoutCommunication, step),
                     .recompute = rank.recompute};
        rank.lost.imbalance = withoutRounding(step - rank.compute - rank.lost.total(), step);
    }
    sumBubble(analysis);
    return analysis;
}

Analysis analyseMeasured(const Timeline& measured, const Analysis& replay) {
    std::vector<RankClock> clocks(measured.ranks.size());
    std::ranges::transform(measured.ranks, clocks.begin(),
                           [&](const RankLanes& lanes) { return clockOf(measured, lanes); });
    Analysis analysis = whenOfAll(measured, clocks);
    analysis.fits = replay.fits;
    for (std::size_t index = 0; index < analysis.ranks.size(); ++index) {
        RankAnalysis& rank = analysis.ranks[index];
        if (index < replay.ranks.size()) {
            rank.lost = replay.ranks[index].lost;
            rank.peak = replay.ranks[index].peak;
            rank.fits = replay.ranks[index].fits;
        }
        rank.lost.unexplained =
            withoutRounding(measured.stepTime - rank.compute - rank.lost.total(), measured.stepTime);
    }
    sumBubble(analysis);
    return analysis;
}

} // namespace bubblescope
