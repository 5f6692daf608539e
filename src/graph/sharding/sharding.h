#pragma once

#include "graph/shape.h"

namespace bubblescope {

/// The size of each dim of a process mesh.
using Mesh = SmallList<int, 7>;
using MeshDims = SmallList<std::int8_t, Mesh::capacity>;

/// How a tensor lies on a mesh. A mesh dim appears at most once.
struct Sharding {
    SmallList<MeshDims, Shape::capacity> dims; ///< The mesh dims that cut each tensor dim, outermost first.
    MeshDims partial;                          ///< The mesh dims whose ranks hold unreduced contributions.

    static Sharding replicated(int dims) { return {decltype(Sharding::dims)::ofSize(dims), {}}; }
    /// Cut along one tensor dim by mesh dim 0.
    static Sharding cutAlong(int dim, int dims) {
        Sharding sharding = replicated(dims);
        sharding.dims[dim].append(0);
        return sharding;
    }

    /// The tensor dim that a mesh dim cuts, or -1.
    [[nodiscard]] int dimCutBy(int meshDim) const {
        for (int dim = 0; dim < dims.size(); ++dim) {
            if (dims[dim].contains(static_cast<std::int8_t>(meshDim))) {
                return dim;
            }
        }
        return -1;
    }
    [[nodiscard]] bool isPartialOn(int meshDim) const { return partial.contains(static_cast<std::int8_t>(meshDim)); }
    bool operator==(const Sharding&) const = default;
};

inline std::int64_t shardsOf(const MeshDims& cuts, const Mesh& mesh) {
    std::int64_t shards = 1;
    for (const std::int8_t meshDim : cuts) {
        shards *= mesh[meshDim];
    }
    return shards;
}

/// The largest rank's piece.
inline Shape localShape(Shape shape, const Sharding& sharding, const Mesh& mesh) {
    for (int dim = 0; dim < shape.size(); ++dim) {
        if (!sharding.dims[dim].empty()) {
            const std::int64_t shards = shardsOf(sharding.dims[dim], mesh);
            shape[dim] = (shape[dim] + shards - 1) / shards;
        }
    }
    return shape;
}

} // namespace bubblescope
