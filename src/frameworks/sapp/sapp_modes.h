#pragma once

#include "scenario/recompute.h"

namespace bubblescope {

/// A recompute mode's keys in a SAPP layer, and the share of the backward that it adds unless they say otherwise.
struct SappMode {
    RecomputeMode mode = RecomputeMode::None;
    std::string_view memoryKey;
    std::string_view timeKey;
    std::string_view coefficientKey;
    double usualCoefficient = 0;
};

inline constexpr auto sappModes = std::to_array<SappMode>({
    {RecomputeMode::None, "memory_activation", "backward_time", "backward_coef", 0},
    {RecomputeMode::Select, "memory_select_rec", "select_rec_time", "select_rec_coef", 0.04},
    {RecomputeMode::Comm, "memory_select_comm", "select_comm_time", "select_comm_coef", 0.125},
    {RecomputeMode::Both, "memory_both_comm_select", "both_comm_select_time", "both_comm_select_coef", 0.165},
    {RecomputeMode::Full, "memory_recompute", "recompute_time", "recompute_coef", 0.5},
});

} // namespace bubblescope
