#include "simulate/steady_state.h"

#include <cmath>
#include <optional>

namespace bubblescope {
namespace {

constexpr int fewestPeriods = 3;
constexpr std::size_t mostSteadyStates = 4;

class RepeatFinder {
public:
    explicit RepeatFinder(const Timeline& timeline) : m_timeline(timeline), m_tolerance(timeline.stepTime * 1e-11) {}

    /// The longest steady state that holds the probe, among those inside the stretch.
    [[nodiscard]] std::optional<SteadyState> around(double probe, const Interval& stretch) const {
        const std::vector<Block>& blocks = m_timeline.ranks.front().blocks;
        const std::ptrdiff_t first = firstFrom(blocks, probe);
        std::optional<SteadyState> best;
        for (std::ptrdiff_t like = first + 1; like < std::ssize(blocks); ++like) {
            const Shift shift{blocks[like].start - blocks[first].start,
                              blocks[like].action.microbatch - blocks[first].action.microbatch};
            if (shift.time * fewestPeriods > stretch.length()) {
                break;
            }
            // A shorter period than a known steady state could only be a multiple of its own.
            const double known = best ? best->period * best->periods : m_tolerance;
            if (shift.time <= known || !follows(m_timeline.ranks.front(), first, like, shift)) {
                continue;
            }
            const Interval range = repeating(blocks[first].start, shift, stretch);
            const auto periods = static_cast<int>((range.length() + m_tolerance) / shift.time);
            if (periods >= fewestPeriods) {
                best = SteadyState{range.start, shift.time, periods};
            }
        }
        return best;
    }

private:
    struct Shift {
        double time;
        int microbatches;
    };

    [[nodiscard]] std::ptrdiff_t firstFrom(const std::vector<Block>& blocks, double time) const {
        return std::ranges::lower_bound(blocks, time - m_tolerance, {}, &Block::start) - blocks.begin();
    }

    [[nodiscard]] bool follows(const RankLanes& lanes, std::ptrdiff_t early, std::ptrdiff_t late, Shift shift) const {
        if (early < 0 || late >= std::ssize(lanes.blocks)) {
            return false;
        }
        const Block& first = lanes.blocks[early];
        const Block& second = lanes.blocks[late];
        const auto shifted = [&](Action action) {
            action.microbatch += shift.microbatches;
            return action;
        };
        return shifted(first.action) == second.action &&
               std::abs(first.start + shift.time - second.start) <= m_tolerance &&
               std::abs(first.end + shift.time - second.end) <= m_tolerance &&
               (!first.action.fused ||
                shifted(lanes.fusedBackwards[first.partner]) == lanes.fusedBackwards[second.partner]);
    }

    /// The part of the stretch, around a time, whose drawing the shift maps onto itself.
    [[nodiscard]] Interval repeating(double time, Shift shift, Interval stretch) const {
        const auto pairOn = [&](const RankLanes& lanes) {
            return std::pair(firstFrom(lanes.blocks, time), firstFrom(lanes.blocks, time + shift.time));
        };
        const auto startsAlike = [&](const RankLanes& lanes) {
            const auto [early, late] = pairOn(lanes);
            return early == late || follows(lanes, early, late, shift);
        };
        if (!std::ranges::all_of(m_timeline.ranks, startsAlike)) {
            return {};
        }
        for (const RankLanes& lanes : m_timeline.ranks) {
            const std::vector<Block>& blocks = lanes.blocks;
            const auto [early, late] = pairOn(lanes);
            const std::ptrdiff_t apart = late - early;
            const auto endOf = [&](std::ptrdiff_t index) { return index < 0 ? -INFINITY : blocks[index].end; };
            const auto startOf = [&](std::ptrdiff_t index) {
                return index < std::ssize(blocks) ? blocks[index].start : INFINITY;
            };
            std::ptrdiff_t before = early - 1;
            std::ptrdiff_t after = early;
            while (endOf(before + apart) > stretch.start && follows(lanes, before, before + apart, shift)) {
                --before;
            }
            while (startOf(after) < stretch.end && follows(lanes, after, after + apart, shift)) {
                ++after;
            }
            stretch = {std::max({stretch.start, endOf(before), endOf(before + apart) - shift.time}),
                       std::min({stretch.end, startOf(after) + shift.time, startOf(after + apart)})};
            if (stretch.length() + m_tolerance < fewestPeriods * shift.time) {
                return {};
            }
        }
        return stretch;
    }

    const Timeline& m_timeline;
    double m_tolerance;
};

std::vector<Interval> stretchesBetween(std::vector<Interval> taken, double end) {
    std::ranges::sort(taken, {}, &Interval::start);
    taken.push_back({end, end});
    std::vector<Interval> stretches;
    double from = 0;
    for (const Interval& span : taken) {
        stretches.push_back({from, span.start});
        from = std::max(from, span.end);
    }
    return stretches;
}

} // namespace

std::vector<SteadyState> steadyStatesOf(const Timeline& timeline, std::span<const Interval> unique) {
    std::vector<Interval> taken(unique.begin(), unique.end());
    for (const RankLanes& lanes : timeline.ranks) {
        for (const Lane& lane : lanes.others) {
            taken.push_back({lane.spans.front().start, lane.spans.back().end});
        }
    }
    std::vector<Interval> stretches = stretchesBetween(std::move(taken), timeline.stepTime);
    const RepeatFinder finder(timeline);
    std::vector<SteadyState> found;
    while (!stretches.empty() && found.size() < mostSteadyStates) {
        std::ranges::sort(stretches, {}, &Interval::length);
        const Interval stretch = stretches.back();
        stretches.pop_back();
        if (stretch.length() <= timeline.stepTime / 10) {
            break;
        }
        for (const double share : {0.5, 0.25, 0.75}) {
            if (const auto steady = finder.around(stretch.start + share * stretch.length(), stretch)) {
                found.push_back(*steady);
                stretches.insert(stretches.end(),
                                 {{stretch.start, steady->start}, {steady->repeats().end, stretch.end}});
                break;
            }
        }
    }
    std::erase_if(found, [&](const SteadyState& each) { return each.repeats().length() < timeline.stepTime / 20; });
    std::ranges::sort(found, {}, &SteadyState::start);
    return found;
}

} // namespace bubblescope
