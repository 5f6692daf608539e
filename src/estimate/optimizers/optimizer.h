#pragma once

#include "estimate/traffic.h"
#include "graph/shape.h"

#include <span>
#include <string_view>

namespace bubblescope {

struct Job;

/// What an optimiser costs for the weights of one device. Its file defines one, and optimizer.cpp lists it.
class Optimizer {
public:
    virtual ~Optimizer() = default;

    [[nodiscard]] virtual std::string_view name() const = 0;
    /// In GiB, with any copy of the weights that it keeps.
    [[nodiscard]] virtual double state(const WeightCounts& weights, const Job& job) const = 0;
    /// In GiB, during its step only.
    [[nodiscard]] virtual double workspace(const WeightCounts& weights, const Job& job) const = 0;
    /// In seconds, before calibration.
    [[nodiscard]] virtual double stepTime(const WeightCounts& weights, const Job& job) const = 0;
    /// What one weight of a product adds to WeightCounts::orthogonalising, from its whole shape and one device's part.
    [[nodiscard]] virtual double matrixTime(const Shape& /*whole*/, const Shape& /*local*/, const Job& /*job*/) const {
        return 0;
    }
};

std::span<const Optimizer* const> optimizers();

/// Other optimisers leave some weights to it.
const Optimizer& adam();

} // namespace bubblescope
