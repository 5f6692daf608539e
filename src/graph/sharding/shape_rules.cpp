#include "graph/sharding/shape_rules.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace bubblescope {
namespace {

/// The cuts of consecutive dims from `first` on, for as long as their shards divide `size`.
MeshDims cutsOfRun(const Sharding& given, int first, int end, std::int64_t size, const Mesh& mesh) {
    MeshDims cuts;
    for (int dim = first; dim < end && !given.dims[dim].empty(); ++dim) {
        if (size % (shardsOf(cuts, mesh) * shardsOf(given.dims[dim], mesh)) != 0) {
            break;
        }
        std::ranges::for_each(given.dims[dim], [&](std::int8_t meshDim) { cuts.append(meshDim); });
    }
    return cuts;
}

int cheapestConcatDim(const Sharding& common, int meshDim, int axis, const Mesh& mesh,
                      std::span<const Operand> inputs) {
    constexpr double impossible = std::numeric_limits<double>::infinity();
    int best = -1;
    double least = impossible;
    for (int dim = 0; dim < inputs[0].shape.size(); ++dim) {
        double moved = dim == axis || !common.dims[dim].empty() ? impossible : 0;
        for (const Operand& input : inputs) {
            if (input.shape[dim] < mesh[meshDim]) {
                moved = impossible;
            } else if (input.sharding.dims[dim].empty()) {
                moved += elementsOf(localShape(input.shape, input.sharding, mesh));
            }
        }
        if (moved < least) {
            best = dim;
            least = moved;
        }
    }
    return best;
}

} // namespace

void inferReshape(const Mesh& mesh, Operand& input, Operand& output) {
    const Shape& from = input.shape;
    const Shape& to = output.shape;
    const Sharding given = std::exchange(input.sharding, Sharding::replicated(from.size()));
    output.sharding = Sharding::replicated(to.size());
    for (int source = 0, target = 0; source < from.size() && target < to.size();) {
        if (from[source] != to[target] && (from[source] == 1 || to[target] == 1)) {
            ++(from[source] == 1 ? source : target);
            continue;
        }
        const int firstSource = source;
        const int firstTarget = target;
        for (std::int64_t taken = from[source++], made = to[target++]; taken != made;) {
            taken < made ? taken *= from[source++] : made *= to[target++];
        }
        const MeshDims cuts =
            from[firstSource] == to[firstTarget]
                ? given.dims[firstSource]
                : cutsOfRun(given, firstSource, source, std::gcd(from[firstSource], to[firstTarget]), mesh);
        input.sharding.dims[firstSource] = cuts;
        output.sharding.dims[firstTarget] = cuts;
    }
}

void inferConcat(int axis, const Mesh& mesh, std::span<Operand> inputs, Operand& output) {
    for (Operand& input : inputs) {
        input.sharding.dims[axis] = {};
    }
    Sharding common = inputs[0].sharding;
    MeshDims disputed;
    for (std::int8_t meshDim = 0; meshDim < static_cast<std::int8_t>(mesh.size()); ++meshDim) {
        const int dim = common.dimCutBy(meshDim);
        if (std::ranges::any_of(inputs,
                                [&](const Operand& input) { return input.sharding.dimCutBy(meshDim) != dim; })) {
            disputed.append(meshDim);
            std::ranges::for_each(common.dims, [&](MeshDims& cuts) { cuts.remove(meshDim); });
        }
    }
    for (const std::int8_t meshDim : disputed) {
        if (const int dim = cheapestConcatDim(common, meshDim, axis, mesh, inputs); dim >= 0) {
            common.dims[dim].append(meshDim);
        }
    }
    for (Operand& input : inputs) {
        input.sharding = common;
    }
    output.sharding = common;
}

} // namespace bubblescope
