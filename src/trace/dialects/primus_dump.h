#pragma once

#include "trace/recording.h"
#include "trace/trace_file.h"

namespace bubblescope {

/// The N of a file named pp_rank_N.json.
std::optional<int> primusRankOf(const std::filesystem::path& file);

/// The rank files of one dump. The config.json beside them, if there is one, gives the sizes.
Recording readPrimusDump(const std::vector<std::filesystem::path>& files, TraceReading& reading);

} // namespace bubblescope
