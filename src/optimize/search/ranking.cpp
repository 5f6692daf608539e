#include "optimize/search/ranking.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// The front is followed to this multiple of the best step time.
constexpr double frontReach = 1.1;

bool isSameChoice(const Candidate& left, const Candidate& right) {
    const auto key = [](const Candidate& of) {
        return std::tuple(of.sizing->tp, of.sizing->cp, of.sizing->pp, of.sizing->ep, of.pipeline->schedule);
    };
    return key(left) == key(right);
}

} // namespace

bool Ranking::couldJoinFront(LayoutBound bound) const {
    return (m_kept.empty() || bound.stepTime < frontReach * m_kept.front().figures.stepTime) &&
           std::ranges::none_of(m_kept, [&](const Candidate& kept) {
               return kept.figures.stepTime <= bound.stepTime && kept.figures.peakMemory <= bound.peakMemory;
           });
}

bool Ranking::couldKeep(LayoutBound bound) const {
    return bound.stepTime < m_slowestRanked || couldJoinFront(bound);
}

bool Ranking::couldKeep(const Candidate& bounded) const {
    const auto beatsIt = [&](const Candidate& kept) {
        return kept.figures.stepTime <= bounded.figures.stepTime && isSameChoice(kept, bounded);
    };
    return (bounded.figures.stepTime < m_slowestRanked && std::ranges::none_of(m_kept, beatsIt)) ||
           couldJoinFront(bounded.figures);
}

void Ranking::add(const Candidate& simulated) {
    if (!couldKeep(simulated)) {
        return;
    }
    const auto timeOf = [](const Candidate& candidate) { return candidate.figures.stepTime; };
    m_kept.insert(std::ranges::upper_bound(m_kept, timeOf(simulated), {}, timeOf), simulated);
    const double reach = frontReach * timeOf(m_kept.front());
    std::vector<Candidate> kept;
    int ranked = 0;
    double leastMemory = std::numeric_limits<double>::infinity();
    for (Candidate& candidate : m_kept) {
        const bool isRanked = ranked < m_fastest && std::ranges::none_of(kept, [&](const Candidate& faster) {
                                  return isSameChoice(faster, candidate);
                              });
        if (isRanked && ++ranked == m_fastest) {
            m_slowestRanked = timeOf(candidate);
        }
        if (isRanked || (candidate.figures.peakMemory < leastMemory && timeOf(candidate) < reach)) {
            leastMemory = std::min(leastMemory, candidate.figures.peakMemory);
            kept.push_back(std::move(candidate));
        }
    }
    m_kept = std::move(kept);
}

} // namespace bubblescope
