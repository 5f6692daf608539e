#include "synthesize/order_search.h"

#include "base/parallel_for.h"
#include "synthesize/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace bubblescope {
namespace {

constexpr int searchers = 4;

/// In Compactor::work()'s units, for one searcher. A small problem is exhausted sooner.
std::int64_t searchBudget(const Streams& streams) {
    return std::min<std::int64_t>(65'000'000, streams.actions() * 100'000);
}

class OrderSearcher {
public:
    OrderSearcher(const Streams& streams, int seed, const Progress& progress)
        : m_streams(streams), m_progress(progress), m_random(seed), m_compactor(streams),
          m_goal(streams.lowerBound() * (1 + 1e-9)), m_budget(searchBudget(streams)) {}

    [[nodiscard]] const TimedRows& best() const { return m_best; }
    [[nodiscard]] bool isOptimal() const { return m_best.time <= m_goal; }

    double offer(StreamRows rows, int rounds = 3) {
        for (int rank = 0; rank < std::ssize(rows); ++rank) {
            if (!m_streams.fits(rows[rank], rank)) {
                return TimedRows().time;
            }
        }
        TimedRows timed = m_compactor.compacted(std::move(rows), rounds);
        const double time = timed.time;
        if (time < m_best.time) {
            m_best = std::move(timed);
        }
        return time;
    }

    void adopt(const TimedRows& rows) { m_best = rows; }

    /// Screens regular patterns by their plain time, then compacts the most promising.
    void samplePatterns(double share) {
        std::map<double, Hops> promising;
        for (const auto until = workAfter(share / 2); goesOn(until);) {
            Hops hops = randomHops(m_streams, m_random);
            const Pattern pattern = patternOf(hops);
            if (const double overflow = pattern.overflow(); overflow <= 0) {
                // Compaction takes out the long fill and drain of a pattern that uses its room.
                promising.emplace(pattern.plainTime(m_patternWork) * (1 + 0.3 * m_random.unit() * -overflow),
                                  std::move(hops));
            }
        }
        const auto until = workAfter(share / 2);
        for (auto entry = promising.begin(); entry != promising.end() && (entry == promising.begin() || goesOn(until));
             ++entry) {
            tryHops(entry->second);
        }
    }

    /// Anneals the best pattern's hops on their plain time, and compacts the outcome.
    void annealPattern(double share) {
        Hops hops = m_bestHops.empty() ? Hops(2 * m_streams.shape.placement.stages(), 1) : m_bestHops;
        const auto score = [&](const Pattern& pattern) {
            const double overflow = pattern.overflow();
            return overflow > 0 ? m_goal * 1e3 * (1 + overflow) : pattern.plainTime(m_patternWork);
        };
        double current = score(patternOf(hops));
        constexpr int stretches = 4;
        for (int stretch = 0; stretch < stretches && goesOn(m_budget); ++stretch) {
            const double temperature = m_goal * 1e-3 * std::pow(0.3, stretch);
            for (const auto until = workAfter(share / stretches); goesOn(until);) {
                Hops varied = variedHops(m_streams, hops, m_random);
                if (const double time = score(patternOf(varied));
                    time <= current - temperature * std::log(1 - m_random.unit())) {
                    hops = std::move(varied);
                    current = time;
                }
            }
            tryHops(hops);
        }
    }

    /// Varies the best pattern's hops, judged after compaction.
    void climbPatterns(double share) {
        for (const auto until = workAfter(share); !m_bestHops.empty() && goesOn(until);) {
            tryHops(variedHops(m_streams, m_bestHops, m_random));
        }
    }

    /// Shakes the best rows and compacts them again, moving on from any outcome that is about as good.
    void refine(double share) {
        if (m_best.rows.empty()) {
            return; // Costs of very different sizes can round so that no rows seem to fit. A built-in order then
                    // serves.
        }
        TimedRows current = m_best;
        const double tolerance =
            0.02 * m_goal / static_cast<double>(m_streams.actions()) * static_cast<double>(m_streams.room.size());
        for (const auto until = std::min(workAfter(share), 2 * m_budget); goesOn(until);) {
            // Drawn one by one, since compilers evaluate arguments in different orders.
            const bool squeezes = m_random.chance(0.7);
            const bool backwards = squeezes && m_random.chance(0.5);
            TimedRows next = m_compactor.compacted(
                squeezes ? m_compactor.squeezed(current.rows, randomSqueeze(), backwards) : shuffled(current.rows), 1);
            if (next.time <= current.time - tolerance * std::log(1 - m_random.unit())) {
                current = std::move(next);
                m_best = current.time < m_best.time ? current : m_best;
            }
        }
    }

private:
    [[nodiscard]] std::int64_t work() const { return m_compactor.work() + m_patternWork; }
    [[nodiscard]] std::int64_t workAfter(double share) const {
        return work() + static_cast<std::int64_t>(share * static_cast<double>(m_budget));
    }
    [[nodiscard]] bool goesOn(std::int64_t until) const {
        m_progress.throwIfCancelled();
        return work() < until && !isOptimal();
    }

    Pattern patternOf(const Hops& hops) {
        m_patternWork += 100 + 6 * std::ssize(m_streams.all);
        return {m_streams, hops};
    }

    void tryHops(const Hops& hops) {
        const Pattern pattern = patternOf(hops);
        if (pattern.overflow() > 0) {
            return;
        }
        if (const double time = offer(pattern.rows(), 2); time <= m_bestPatternTime) {
            m_bestPatternTime = time;
            m_bestHops = hops;
        }
    }

    Squeeze randomSqueeze() {
        Squeeze squeeze;
        for (double& share : squeeze.neededShare) {
            share = m_random.chance(0.6) ? 1 - m_random.unit() * m_random.unit() : 1;
        }
        const int ranks = static_cast<int>(m_streams.room.size());
        if (m_random.chance(0.6)) {
            squeeze.firstRank = m_random.below(ranks);
            squeeze.lastRank = squeeze.firstRank + m_random.below(ranks);
        }
        if (m_random.chance(0.7)) {
            const double middle = m_random.unit();
            const double reach = m_random.unit() * m_random.unit() / 2;
            squeeze.firstShare = middle - reach;
            squeeze.lastShare = middle + reach;
        }
        return squeeze;
    }

    /// A few actions moved a short way along their rows, where the memory allows.
    StreamRows shuffled(StreamRows rows) {
        const int length = static_cast<int>(rows.front().size());
        const int centre = m_random.below(length);
        for (int move = m_random.between(1, 3); move > 0; --move) {
            const int rank = m_random.below(static_cast<int>(rows.size()));
            std::vector<int> row = rows[rank];
            const auto nearby = [&] {
                return row.begin() + std::clamp(centre + m_random.between(-3, 3), 0, length - 1);
            };
            const auto from = nearby();
            std::iter_swap(from, nearby());
            if (m_streams.fits(row, rank)) {
                rows[rank] = std::move(row);
            }
        }
        return rows;
    }

    const Streams& m_streams;
    const Progress& m_progress;
    Random m_random;
    Compactor m_compactor;
    double m_goal;
    std::int64_t m_budget;
    std::int64_t m_patternWork = 0;
    TimedRows m_best;
    Hops m_bestHops;
    double m_bestPatternTime = TimedRows().time;
};

} // namespace

std::vector<TimedRows> searchOrders(const Streams& streams, const std::vector<StreamRows>& starts, Units units,
                                    const Progress& progress) {
    std::vector<OrderSearcher> all;
    all.reserve(searchers);
    for (int seed = 0; seed < searchers; ++seed) {
        all.emplace_back(streams, seed, progress);
    }
    const auto timeOf = [](const OrderSearcher& searcher) { return searcher.best().time; };
    const auto leader = [&]() -> const OrderSearcher& { return *std::ranges::min_element(all, {}, timeOf); };
    double done = 0;
    const auto phase = [&](void (OrderSearcher::*step)(double), double share) {
        if (!leader().isOptimal()) {
            parallelFor(all.size(), [&](std::size_t index) { (all[index].*step)(share); });
            progress.report(done += share, fmt::format("Best so far: {}", formatTime(leader().best().time, units)));
        }
    };
    parallelFor(all.size(), [&](std::size_t index) {
        for (std::size_t start = index; start < starts.size(); start += all.size()) {
            all[index].offer(starts[start]);
        }
        if (all[index].best().rows.empty()) {
            all[index].offer(oneAtATime(streams));
        }
    });
    phase(&OrderSearcher::samplePatterns, 0.2);
    phase(&OrderSearcher::annealPattern, 0.2);
    phase(&OrderSearcher::climbPatterns, 0.15);
    constexpr int refinements = 5;
    for (int round = 0; round < refinements; ++round) {
        phase(&OrderSearcher::refine, 0.45 / refinements);
        std::ranges::max_element(all, {}, timeOf)->adopt(leader().best());
    }
    std::vector<TimedRows> results(all.size());
    std::ranges::transform(all, results.begin(), &OrderSearcher::best);
    return results;
}

} // namespace bubblescope
