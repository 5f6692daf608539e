#pragma once

#include "base/diagnostic.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

// What every trace dialect is read into, before ranks, steps and micro-batches are worked out.
namespace bubblescope {

enum class EventKind : std::uint8_t {
    Forward,
    Backward,
    BackwardInput,
    BackwardWeight,
    Recompute, ///< Only among MindSpore's operators; it joins the backward.
    ReceiveForward,
    ReceiveBackward,
    SendForward,
    Exchange, ///< A MindSpore operator that sends or receives, and so lies between two blocks.
    Optimizer,
    Step,
};

constexpr bool isCompute(EventKind kind) {
    return kind <= EventKind::BackwardWeight;
}

/// Times are microseconds. A number that the trace does not give is -1.
struct TraceEvent {
    double start = 0;
    double end = 0;
    float recompute = 0;
    std::int32_t step = -1;
    std::int32_t microbatch = -1;
    std::int32_t stage = -1;
    std::int32_t layer = -1;
    std::int16_t chunk = -1;
    EventKind kind = EventKind::Forward;
    bool fused = false; ///< A forward that shares its span with the backward after it.
};

/// The events of one device.
struct Worker {
    int number = 0; ///< Its global rank, as far as the trace tells.
    std::optional<int> pipelineRank;
    int replica = 0;
    int tensorRank = 0;
    std::vector<TraceEvent> events;
    std::map<int, double> memoryByStep; ///< Peak, in GiB.

    [[nodiscard]] bool has(EventKind kind) const {
        return std::ranges::find(events, kind, &TraceEvent::kind) != events.end();
    }
};

struct Recording {
    std::string dialect;
    std::vector<Worker> workers;
    std::optional<int> worldSize;
    std::optional<int> pipelineRanks;
    std::optional<int> chunks;
    Diagnostics notes;
};

} // namespace bubblescope
