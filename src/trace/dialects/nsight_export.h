#pragma once

#include "trace/dialects/chrome_events.h"

namespace bubblescope {

/// Whether a file that starts so is an SQLite database, as Nsight Systems exports.
bool isDatabase(std::string_view firstBytes);

/// The NVTX ranges, launches and kernels of an Nsight Systems export, as Chrome events. All
/// events of one process come together, after a call of `nextProcess` with the time from which they count.
void readNsightExport(const std::filesystem::path& path, TraceReading& reading,
                      const std::function<void(double baseTime)>& nextProcess,
                      const std::function<void(const ChromeEvent&)>& visit);

} // namespace bubblescope
