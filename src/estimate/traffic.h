#pragma once

#include "scenario/field.h"

namespace bubblescope {

enum class Traffic { Data, Tensor, Expert, Context, Pipeline };
constexpr EnumNames<5> enumNames(Traffic) {
    return {"dp", "tp", "ep", "cp", "pp"};
}

inline constexpr std::array trafficKinds{Traffic::Data, Traffic::Tensor, Traffic::Expert, Traffic::Context,
                                         Traffic::Pipeline};

/// A time for each kind of traffic.
struct TrafficTimes {
    std::array<double, trafficKinds.size()> values{};

    double& operator[](Traffic kind) { return values[static_cast<std::size_t>(kind)]; }
    double operator[](Traffic kind) const { return values[static_cast<std::size_t>(kind)]; }
    [[nodiscard]] double total() const { return values[0] + values[1] + values[2] + values[3] + values[4]; }

    void add(const TrafficTimes& other, double factor = 1) {
        for (const Traffic kind : trafficKinds) {
            (*this)[kind] += other[kind] * factor;
        }
    }
};

/// Weights on one device, in elements, by the ranks that hold copies of them.
struct WeightCounts {
    double dense = 0;
    double expert = 0;
    double summed = 0; ///< Those of the dense ones whose gradient is also summed over the tp ranks.
    double narrow = 0; ///< Those of all that are held and gathered in 8 bits.

    [[nodiscard]] double total() const { return dense + expert; }

    void add(const WeightCounts& other, double factor = 1) {
        dense += other.dense * factor;
        expert += other.expert * factor;
        summed += other.summed * factor;
        narrow += other.narrow * factor;
    }
};

} // namespace bubblescope
