#pragma once

#include "simulate/timeline.h"

#include <algorithm>
#include <span>

namespace bubblescope::charts {

/// How much of any stretch of time a lane's spans cover, in time that does not grow with their number.
class Coverage {
public:
    struct Entry {
        double end = 0;
        double covered = 0; ///< Up to `end`.
    };

    /// Takes spans in the order of their starts. Each keeps its index; what overlaps an earlier one counts once.
    void add(const Interval& span) {
        const Entry last = m_entries.back();
        const double end = std::max(last.end, span.end);
        m_entries.push_back({end, last.covered + std::max(0.0, end - std::max(last.end, span.start))});
    }
    void reserve(std::size_t spans) { m_entries.reserve(spans + 1); }
    [[nodiscard]] int size() const { return static_cast<int>(m_entries.size()) - 1; }

    /// Walks forward in time. Even steps cost a few probes, as each is guessed to be as long as the last.
    class Cursor {
    public:
        Cursor(const Coverage& coverage, double time) : m_entries(coverage.m_entries) {
            advanceTo(time);
            m_stride = 0;
        }

        /// Returns the time covered on the way.
        double advanceTo(double time) {
            const std::size_t size = m_entries.size();
            std::size_t low = std::min(m_next + m_stride, size);
            std::size_t high = low;
            for (std::size_t step = 1; low > m_next && m_entries[low - 1].end > time; step *= 2) {
                high = low - 1;
                low -= std::min(step, low - m_next);
            }
            for (std::size_t step = 1; high < size && m_entries[high].end <= time; step *= 2) {
                low = high + 1;
                high = std::min(high + step, size);
            }
            while (low < high) {
                const std::size_t middle = (low + high) / 2;
                if (m_entries[middle].end <= time) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            m_stride = low - m_next;
            m_next = low;
            const double before = m_covered;
            m_covered = m_entries[low - 1].covered;
            if (low < size) {
                m_covered = std::max(m_covered, m_entries[low].covered - (m_entries[low].end - time));
            }
            return m_covered - before;
        }
        /// The first span that ends after the cursor; the number of spans when there is none.
        [[nodiscard]] int index() const { return static_cast<int>(m_next) - 1; }

    private:
        std::span<const Entry> m_entries;
        std::size_t m_next = 1;
        std::size_t m_stride = 0;
        double m_covered = 0;
    };

    [[nodiscard]] int firstEndingAfter(double time) const { return Cursor(*this, time).index(); }
    [[nodiscard]] double within(const Interval& range) const { return Cursor(*this, range.start).advanceTo(range.end); }

private:
    std::vector<Entry> m_entries{Entry{}};
};

} // namespace bubblescope::charts
