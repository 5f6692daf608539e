#pragma once

#include "base/diagnostic.h"
#include "scenario/field.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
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

/// What a device does at a moment. Where kernels overlap, the earlier kind counts.
enum class KernelKind : std::uint8_t { Matrix, Attention, Other, Collective, Exchange, Gap };
constexpr EnumNames<6> enumNames(KernelKind) {
    return {"matrix", "attention", "other", "collective", "exchange", "gap"};
}
using KernelTimes = std::array<double, 6>;

struct KernelName {
    std::string text;
    KernelKind kind = KernelKind::Other;
};

/// The kernels that one event launched, in microseconds.
struct LaunchedKernels {
    struct Sum {
        std::shared_ptr<const KernelName> name;
        int calls = 0;
        double time = 0;
    };

    KernelTimes times{}; ///< They add up to the event's length.
    std::vector<Sum> longest;
};

/// Times are microseconds. A number that the trace does not give is -1.
struct TraceEvent {
    double start = 0;
    double end = 0;
    float recompute = 0;
    std::int32_t step = -1;
    std::int32_t microbatch = -1;
    std::int32_t stage = -1;
    std::int32_t layer = -1;
    std::int32_t kernels = -1; ///< Index into its worker's.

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
    std::vector<LaunchedKernels> kernels;
    bool hasOwnNumber = false;          ///< Its file names its rank.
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
    bool omitsLoss = false;         ///< A forward ends before its loss.
    bool forwardsHoldWaits = false; ///< A forward begins with the wait for its input.

    Diagnostics notes;
};

} // namespace bubblescope
