#pragma once

#include "base/json.h"
#include "trace/trace_file.h"

#include <optional>
#include <string>

namespace bubblescope {

/// The fields of a Chrome trace event that any dialect uses.
struct ChromeEvent {
    std::string name;
    std::string category;
    char phase = 0;
    std::string process;
    std::string thread;
    std::optional<double> time;
    std::optional<double> duration;

    struct Arguments {
        std::string name;
        std::optional<double> step;
        std::optional<double> microbatch;
        std::optional<double> chunk;
        std::optional<double> start;
        std::optional<double> end;
        std::optional<double> detail;
        std::optional<double> correlation; ///< A kernel shares it with the call that launched it.
        std::optional<double> sequence;    ///< An operator shares it with its gradient.
    } arguments;
};

/// Streams the events of a bare array or of `traceEvents` to `visit`. Returns the top-level keys that describe the
/// run: distributedInfo, baseTimeNanoseconds and otherData.
Json readChromeEvents(TraceFile& file, const std::function<void(const ChromeEvent&)>& visit);

} // namespace bubblescope
