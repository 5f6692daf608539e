#include "graph/shape.h"

#include "base/diagnostic.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace bubblescope {

Shape shapeOf(std::span<const std::int64_t> sizes) {
    if (sizes.size() > Shape::capacity) {
        refuse("", "a shape has {} dims, past the limit of {}. Merge some.", sizes.size(), Shape::capacity);
    }
    Shape shape;
    for (const std::int64_t size : sizes) {
        shape.append(size);
    }
    return shape;
}

void requireCountable(const Shape& shape) {
    if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 1; })) {
        refuse("", "the shape {} is empty. Every size must be at least 1.", shapeText(shape));
    }
    if (elementsOf(shape) > 0x1p53) {
        refuse("", "the shape {} is past the limit of 2^53 elements. Make it smaller.", shapeText(shape));
    }
}

std::string shapeText(const Shape& shape) {
    return fmt::format("[{}]", fmt::join(shape, ", "));
}

int axisIn(std::int64_t axis, int dims) {
    if (axis < -dims || axis >= dims) {
        refuse("", "there is no axis {} in {} dims. Count from 0, or back from -1.", axis, dims);
    }
    return static_cast<int>(axis < 0 ? axis + dims : axis);
}

Shape broadcastShape(const Shape& left, const Shape& right) {
    Shape result = left.size() < right.size() ? right : left;
    const Shape& shorter = left.size() < right.size() ? left : right;
    for (int dim = 0; dim < shorter.size(); ++dim) {
        std::int64_t& size = result[result.size() - shorter.size() + dim];
        if (size != shorter[dim] && size != 1 && shorter[dim] != 1) {
            refuse("", "the shapes {} and {} do not broadcast. From the right, sizes must be equal or 1.",
                   shapeText(left), shapeText(right));
        }
        size = std::max(size, shorter[dim]);
    }
    return result;
}

Shape reshapedShape(const Shape& input, const Shape& target) {
    if (std::ranges::count(target, -1) > 1) {
        refuse("", "the target {} has more than one -1. Only one size can be inferred.", shapeText(target));
    }
    Shape result = target;
    for (int dim = 0; dim < std::min(result.size(), input.size()); ++dim) {
        result[dim] = result[dim] == 0 ? input[dim] : result[dim];
    }
    if (auto* const inferred = std::ranges::find(result, -1); inferred != result.end()) {
        *inferred = 1;
        requireCountable(result);
        *inferred = std::max<std::int64_t>(1, std::llround(elementsOf(input) / elementsOf(result)));
    }
    requireCountable(result);
    if (elementsOf(result) != elementsOf(input)) {
        refuse("", "{} cannot be reshaped to {}. Both must hold the same number of elements.", shapeText(input),
               shapeText(target));
    }
    return result;
}

Shape permutedShape(const Shape& input, const Shape& order) {
    Shape result;
    Shape seen;
    for (const std::int64_t given : order) {
        const int axis = axisIn(given, input.size());
        if (!seen.contains(axis)) {
            seen.append(axis);
        }
        result.append(input[axis]);
    }
    if (seen.size() != input.size() || order.size() != input.size()) {
        refuse("", "{} is no order of the dims of {}. Name each dim once.", shapeText(order), shapeText(input));
    }
    return result;
}

Shape reducedShape(const Shape& input, const Shape& axes, bool keepDims) {
    Shape reduced;
    for (const std::int64_t axis : axes) {
        reduced.append(axisIn(axis, input.size()));
    }
    Shape result;
    for (int dim = 0; dim < input.size(); ++dim) {
        if (!axes.empty() && !reduced.contains(dim)) {
            result.append(input[dim]);
        } else if (keepDims) {
            result.append(1);
        }
    }
    return result;
}

Shape flattenedShape(const Shape& input, int first, int last) {
    if (first > last) {
        refuse("", "the first merged axis, {}, comes after the last, {}. Swap them.", first, last);
    }
    Shape result;
    for (int dim = 0; dim < input.size(); ++dim) {
        if (dim > first && dim <= last) {
            result.back() *= input[dim];
        } else {
            result.append(input[dim]);
        }
    }
    return result;
}

} // namespace bubblescope
