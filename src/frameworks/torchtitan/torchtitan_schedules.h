#pragma once

#include <array>
#include <string_view>

namespace bubblescope {

struct TorchtitanSchedule {
    std::string_view theirName;
    std::string_view name;
    bool isMultiStage = true;
    bool isV = false;
};

inline constexpr auto torchtitanSchedules = std::to_array<TorchtitanSchedule>({
    {"1F1B", "1f1b", false},
    {"GPipe", "gpipe", false},
    {"Interleaved1F1B", "interleaved-pytorch"},
    {"FlexibleInterleaved1F1B", "interleaved-pytorch"},
    {"LoopedBFS", "looped-bfs"},
    {"InterleavedZeroBubble", "interleaved-zb"},
    {"ZBVZeroBubble", "zbv", true, true},
    {"DualPipeV", "dualpipev", true, true},
});

} // namespace bubblescope
