#pragma once

#include "trace/dialects/chrome_events.h"
#include "trace/recording.h"

namespace bubblescope {

/// Finds the forwards and backwards of a trace that has no labels for them. A backward is a run of the autograd
/// engine's events. Its forward is the operators that have the same sequence numbers.
class AutogradBlocks {
public:
    void add(const ChromeEvent& event);

    /// In order of time. It lets go of the operators.
    std::vector<TraceEvent> take();

    /// Whether the process sent or received tensors one to one, as a pipeline's ranks do.
    [[nodiscard]] bool hasTransfers() const { return m_hasTransfers; }

private:
    struct Span {
        double start = 0;
        double end = 0;
        double sequence = -1;
    };
    struct Backward : Span {
        double lastSequence = -1; ///< The highest; `sequence` is the lowest.
    };

    [[nodiscard]] std::vector<Backward> backwards() const;
    [[nodiscard]] std::optional<Span> forwardOf(const Backward& backward) const;
    [[nodiscard]] bool hasCallIn(double from, double to) const;

    std::vector<Span> m_gradients;
    std::vector<Span> m_operators;
    std::vector<double> m_calls;    ///< When sends and receives were posted.
    std::vector<double> m_releases; ///< When the host was free to start a forward.
    bool m_hasTransfers = false;
};

} // namespace bubblescope
