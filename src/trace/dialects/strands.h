#pragma once

#include "trace/dialects/chrome_trace.h"

#include <algorithm>

// Which device each track of a Chrome trace belongs to.
namespace bubblescope {

/// The events of one source on one track.
struct Strand {
    std::string_view process;
    std::string_view processName;
    std::string_view thread;
    std::string_view threadName;
    std::deque<TraceEvent>* events = nullptr;

    [[nodiscard]] std::int64_t forwards() const {
        return std::ranges::count(*events, EventKind::Forward, &TraceEvent::kind);
    }
    [[nodiscard]] std::pair<std::int64_t, double> weight() const {
        std::pair<std::int64_t, double> total;
        for (const TraceEvent& event : *events) {
            total.first += isCompute(event.kind) ? 1 : 0;
            total.second += isCompute(event.kind) ? event.end - event.start : 0;
        }
        return total;
    }
};

/// rank-3.json.gz and rank_3/.../trace_view.json, else the last number in the file's name.
std::optional<int> rankInPath(const std::filesystem::path& path);

/// Tracks repeat each other: an annotation shows on every stream that it used, an operator on host and device.
void keepOriginals(std::vector<Strand>& strands, EventSource source);

/// The strands of each device. A file is one device, unless its tracks' names or its forwards show several.
std::vector<std::vector<Strand>> strandsByDevice(const std::vector<Strand>& strands, bool oneDevice);

Worker workerNamedBy(const Strand& strand, bool amongProcesses, int position);

} // namespace bubblescope
