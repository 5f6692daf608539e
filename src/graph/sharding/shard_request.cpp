#include "graph/sharding/shard_request.h"

#include "base/text.h"
#include "graph/with_key.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace bubblescope {
namespace {

/// One operator's attributes and result shapes, by Paddle's conventions.
class ShardRequest {
public:
    ShardRequest(const ConfigValue& attrs, const std::vector<Operand>& inputs, Diagnostics& diagnostics)
        : m_attrs(attrs), m_inputs(inputs), m_first(inputs[0].shape), m_diagnostics(diagnostics) {}

    RuleAttributes attributes;

    std::vector<Shape> resultsOf(ShardingRule rule) {
        switch (rule) {
        case ShardingRule::Matmul:
            return {product()};
        case ShardingRule::Elementwise:
        case ShardingRule::Cast: {
            Shape result;
            std::ranges::for_each(m_inputs,
                                  [&](const Operand& input) { result = broadcastShape(result, input.shape); });
            return {result};
        }
        case ShardingRule::Embedding: {
            attributes.needsWholeTable =
                attribute("sparse").flag() || attribute("padding_idx").integerOr(-1, -mostOperands) != -1;
            std::vector<std::int64_t> sizes(m_first.begin(), m_first.end());
            sizes.push_back(shapeWithDims(1, 2)[1]);
            return {shapeOf(sizes)};
        }
        case ShardingRule::LayerNorm:
        case ShardingRule::RmsNorm: {
            const Shape leading = shapeOf(std::span(m_first.begin(), takeAxis("begin_norm_axis", -1)));
            return rule == ShardingRule::LayerNorm ? std::vector{m_first, leading, leading}
                                                   : std::vector{m_first, leading};
        }
        case ShardingRule::Softmax:
            takeAxis("axis", -1);
            return {m_first};
        case ShardingRule::Reduction:
            attributes = {.axes = sizesIn(attribute("axis"), -Shape::capacity),
                          .keepDims = attribute("keep_dim").otherwise(attribute("keepdim")).flag()};
            return {reducedShape(m_first, attributes.axes, attributes.keepDims)};
        case ShardingRule::Transpose:
            attributes.axes = sizesIn(attribute("perm"), -Shape::capacity);
            return {permutedShape(m_first, attributes.axes)};
        case ShardingRule::Reshape:
            return {reshapedShape(m_first, sizesIn(attribute("shape"), -1))};
        case ShardingRule::Flatten:
            attributes.lastAxis = takeAxis("stop_axis", -1);
            return {flattenedShape(m_first, takeAxis("start_axis", 0), attributes.lastAxis)};
        case ShardingRule::Split:
            return pieces();
        case ShardingRule::Concat:
            return {joined()};
        case ShardingRule::FlashAttention:
            return {{m_first[0], shapeWithDims(0, 4)[1], m_first[2], shapeWithDims(2, 4)[3]},
                    {m_first[0], m_first[2], m_first[1], shapeWithDims(1, 4)[1]},
                    {m_first[0], m_first[2], m_first[1]},
                    {2}};
        case ShardingRule::CrossEntropy: {
            attributes.softLabel = attribute("soft_label").flag();
            Shape loss = m_first;
            loss[takeAxis("axis", -1)] = 1;
            return {attribute("use_softmax").flag(true) ? m_first : Shape(), loss};
        }
        case ShardingRule::Conv2d:
            return {convolved()};
        default:
            return givenResults();
        }
    }

    /// A misspelt attribute would otherwise give a confident answer to another question.
    void warnOfUnread() {
        static constexpr auto harmless = std::to_array<std::string_view>(
            {"fn", "epsilon", "reduce", "dropout", "causal", "numeric_stable_mode", "ignore_index"});
        if (!m_attrs) {
            return;
        }
        for (const auto& item : m_attrs.json().items()) {
            if (std::ranges::count(m_read, item.key()) + std::ranges::count(harmless, item.key()) == 0) {
                m_diagnostics.push_back(
                    warning("attrs", "'{}' is ignored. {}", excerpt(item.key()),
                            m_read.empty() ? "This operator takes no attributes." : suggestion(item.key(), m_read)));
                return;
            }
        }
    }

private:
    ConfigValue attribute(const char* key) {
        m_read.emplace_back(key);
        return m_attrs[key];
    }

    /// One size, or one each for the height and the width.
    std::array<std::int64_t, 2> bySide(const char* key, int least) {
        const Shape sizes = sizesIn(attribute(key), least);
        if (sizes.size() > 2) {
            m_attrs[key].refuseAsNot("one size, or one each for the height and the width");
        }
        return sizes.empty() ? std::array<std::int64_t, 2>{least, least} : std::array{sizes[0], sizes.back()};
    }

    Shape convolved() {
        const Shape& image = shapeWithDims(0, 4);
        const Shape& filters = shapeWithDims(1, 4);
        const auto strides = bySide("strides", 1);
        const auto paddings = bySide("paddings", 0);
        const auto dilations = bySide("dilations", 1);
        const auto side = [&](int at) {
            const std::int64_t reach = dilations[at] * (filters[at + 2] - 1) + 1;
            return std::max<std::int64_t>(0, image[at + 2] + 2 * paddings[at] - reach) / strides[at] + 1;
        };
        return {image[0], filters[0], side(0), side(1)};
    }

    int takeAxis(const char* key, int fallback) {
        return attributes.axis = axisIn(attribute(key).integerOr(fallback, -Shape::capacity), m_first.size());
    }

    [[nodiscard]] const Shape& shapeWithDims(std::size_t input, int dims) const {
        if (m_inputs[input].shape.size() != dims) {
            refuse("inputs", "input {} has the shape {}. It needs {}.", input, shapeText(m_inputs[input].shape),
                   counted(dims, "dim"));
        }
        return m_inputs[input].shape;
    }

    Shape product() {
        attributes = {.transposeX = attribute("trans_x").flag(), .transposeY = attribute("trans_y").flag()};
        Shape left = m_first;
        Shape right = m_inputs[1].shape.empty() ? shapeWithDims(1, 1) : m_inputs[1].shape;
        // Each side gives up its inner size and, unless it is a vector, its outer one; its batch dims remain.
        std::vector<std::int64_t> outer;
        const auto innerOf = [&](Shape& side, bool innerIsLast) {
            if (side.size() > 1) {
                outer.push_back(innerIsLast ? std::exchange(side[side.size() - 2], side.back()) : side.back());
                side.removeLast();
            }
            const std::int64_t inner = side.back();
            side.removeLast();
            return inner;
        };
        const std::int64_t leftInner = innerOf(left, !attributes.transposeX);
        if (const std::int64_t rightInner = innerOf(right, attributes.transposeY); leftInner != rightInner) {
            m_diagnostics.push_back(warning(
                "inputs", "the inner sizes {} and {} differ, so this product could not run.", leftInner, rightInner));
        }
        Shape result = broadcastShape(left, right);
        std::ranges::for_each(outer, [&](std::int64_t size) { result.append(size); });
        return result;
    }

    std::vector<Shape> pieces() {
        const int axis = takeAxis("axis", 0);
        std::vector<std::int64_t> lengths;
        if (const ConfigValue sections = attribute("sections")) {
            std::ranges::transform(sections.items(), std::back_inserter(lengths),
                                   [](const ConfigValue& length) { return length.integer(-1); });
        } else {
            const int count = attribute("num").integerOr(1, 1, mostOperands);
            lengths.assign(count, m_first[axis] / count);
        }
        const std::int64_t missing = m_first[axis] - std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
        if (const auto inferred = std::ranges::find(lengths, -1); inferred != lengths.end()) {
            *inferred += missing;
        } else if (missing != 0) {
            m_diagnostics.push_back(
                warning("attrs", "the pieces do not add up to {}, so this split could not run.", m_first[axis]));
        }
        std::vector results(lengths.size(), m_first);
        for (std::size_t piece = 0; piece < lengths.size(); ++piece) {
            results[piece][axis] = lengths[piece];
        }
        return results;
    }

    Shape joined() {
        const int axis = takeAxis("axis", 0);
        Shape result = m_first;
        bool fits = true;
        for (std::size_t input = 1; input < m_inputs.size(); ++input) {
            Shape other = shapeWithDims(input, m_first.size());
            result[axis] += std::exchange(other[axis], m_first[axis]);
            fits = fits && other == m_first;
        }
        if (!fits) {
            m_diagnostics.push_back(
                warning("inputs", "their sizes differ outside axis {}, so this concat could not run.", axis));
        }
        return result;
    }

    std::vector<Shape> givenResults() {
        const ConfigValue given = attribute("output_shapes");
        if (!given) {
            return {m_first};
        }
        std::vector<Shape> results;
        std::ranges::transform(given.items(), std::back_inserter(results),
                               [](const ConfigValue& shape) { return sizesIn(shape, 1); });
        return results;
    }

    const ConfigValue& m_attrs;
    const std::vector<Operand>& m_inputs;
    const Shape& m_first;
    Diagnostics& m_diagnostics;
    std::vector<std::string> m_read;
};

} // namespace

Shape sizesIn(const ConfigValue& list, int least) {
    std::vector<std::int64_t> sizes;
    for (const ConfigValue& size : list ? list.items() : std::vector<ConfigValue>()) {
        sizes.push_back(size.integer(least));
    }
    return withKey(list.name(), "", [&] { return shapeOf(sizes); });
}

ShardCall shardCallOf(ShardingRule rule, const ConfigValue& attrs, const std::vector<Operand>& inputs,
                      Diagnostics& diagnostics) {
    if (attrs && !attrs.json().is_object()) {
        attrs.refuseAsNot("an object in braces");
    }
    ShardRequest request(attrs, inputs, diagnostics);
    ShardCall call;
    for (const Shape& shape : request.resultsOf(rule)) {
        requireCountable(shape);
        call.outputs.push_back({shape});
    }
    call.attributes = request.attributes;
    request.warnOfUnread();
    return call;
}

} // namespace bubblescope
