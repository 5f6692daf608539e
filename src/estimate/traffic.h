#pragma once

#include "scenario/field.h"

namespace bubblescope {

enum class Traffic { Data, Tensor, Expert, Context, Pipeline, Host };
constexpr EnumNames<6> enumNames(Traffic) {
    return {"dp", "tp", "ep", "cp", "pp", "host"};
}

inline constexpr std::array trafficKinds{Traffic::Data,    Traffic::Tensor,   Traffic::Expert,
                                         Traffic::Context, Traffic::Pipeline, Traffic::Host};

/// A time for each kind of traffic.
struct TrafficTimes {
    std::array<double, trafficKinds.size()> values{};

    double& operator[](Traffic kind) { return values[static_cast<std::size_t>(kind)]; }
    double operator[](Traffic kind) const { return values[static_cast<std::size_t>(kind)]; }
    [[nodiscard]] double total() const { return values[0] + values[1] + values[2] + values[3] + values[4] + values[5]; }

    void add(const TrafficTimes& other, double factor = 1) {
        for (const Traffic kind : trafficKinds) {
            (*this)[kind] += other[kind] * factor;
        }
    }
};

/// An amount on one device, by the ranks that hold copies of it.
struct ByReplicas {
    double dense = 0;
    double expert = 0;

    [[nodiscard]] double total() const { return dense + expert; }
    void add(const ByReplicas& other, double factor = 1) {
        dense += other.dense * factor;
        expert += other.expert * factor;
    }
};

/// Weights on one device, in elements. Its own two counts are of those that are trained.
struct WeightCounts : ByReplicas {
    double summed = 0; ///< Those of the dense ones whose gradient is also summed over the tp ranks.
    double narrow = 0; ///< Those of all that are held and gathered in 8 bits or fewer.
    ByReplicas frozen;
    ByReplicas matrices;        ///< The trained ones of the layers' products, which Muon takes.
    ByReplicas orthogonalising; ///< The seconds that it takes for them.

    [[nodiscard]] ByReplicas held() const { return {dense + frozen.dense, expert + frozen.expert}; }
    void add(const WeightCounts& other, double factor = 1) {
        ByReplicas::add(other, factor);
        summed += other.summed * factor;
        narrow += other.narrow * factor;
        frozen.add(other.frozen, factor);
        matrices.add(other.matrices, factor);
        orthogonalising.add(other.orthogonalising, factor);
    }
};

} // namespace bubblescope
