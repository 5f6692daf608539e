#pragma once

#include "base/limits.h"
#include "scenario/field.h"
#include "scenario/matrix.h"

namespace bubblescope {

/// How one layer recomputes: nothing, selected operators, its gathered inputs, both of those, or everything.
enum class RecomputeMode { None, Select, Comm, Both, Full };
constexpr EnumNames<5> enumNames(RecomputeMode) {
    return {"none", "select", "comm", "both", "full"};
}

inline constexpr std::array recomputeModes{RecomputeMode::None, RecomputeMode::Select, RecomputeMode::Comm,
                                           RecomputeMode::Both, RecomputeMode::Full};

/// One value for each recompute mode.
template <class T>
struct ByMode {
    std::array<T, recomputeModes.size()> values{};

    constexpr T& operator[](RecomputeMode mode) { return values[static_cast<std::size_t>(mode)]; }
    constexpr const T& operator[](RecomputeMode mode) const { return values[static_cast<std::size_t>(mode)]; }
    bool operator==(const ByMode&) const = default;
};

/// Layers in each mode by [chunk][rank]. The counts do not overlap; a stage's other layers recompute nothing.
/// From a stage's first layer on they stand in the order full, both, select, comm. A lone number is cut to the layers
/// left.
struct RecomputeLayers {
    ByMode<std::optional<Matrix>> counts;

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds count{0, limits::layers, true};
        field("select", self.counts[RecomputeMode::Select], "Layers that recompute selected operators.", count);
        field("comm", self.counts[RecomputeMode::Comm], "Layers that gather their inputs again.", count);
        field("both", self.counts[RecomputeMode::Both], "Layers that do both of those.", count);
        field("full", self.counts[RecomputeMode::Full], "Layers that repeat their whole forward.", count);
    }
    bool operator==(const RecomputeLayers&) const = default;
};

} // namespace bubblescope
