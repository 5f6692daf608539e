#pragma once

#include "graph/sharding/sharding_rules.h"

#include <array>
#include <vector>

namespace bubblescope {

/// An einsum-style label for each dim of an operand.
using Labels = SmallList<std::int8_t, Shape::capacity>;
inline constexpr std::int8_t uncutLabel = -1;

/// Finds one list of mesh dims for each label, from the cuts that the inputs bring.
class LabelMerge {
public:
    static constexpr int labelCount = Shape::capacity + 3;

    explicit LabelMerge(const Mesh& mesh) : m_mesh(mesh) {}

    /// Merges the inputs and gives each its new sharding. `labelsOf(index)` labels an input.
    template <class LabelsOf>
    void merge(std::span<Operand> inputs, const LabelsOf& labelsOf) {
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            offer(inputs[index], labelsOf(static_cast<int>(index)));
        }
        settle();
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            inputs[index].sharding = shardingOf(labelsOf(static_cast<int>(index)));
        }
    }

    [[nodiscard]] Sharding shardingOf(const Labels& labels) const;
    /// shardingOf(), and partial on the mesh dims of every cut label that is absent.
    [[nodiscard]] Sharding resultOf(const Labels& labels) const;

private:
    struct Label {
        std::int64_t size = 0;
        MeshDims cuts;
        bool fixed = false;
    };
    struct Offer {
        std::int8_t label = 0;
        MeshDims cuts;
    };

    void offer(const Operand& input, const Labels& labels);
    void settle();
    void settleClaims();

    const Mesh& m_mesh;
    std::array<Label, labelCount> m_labels{};
    SmallList<std::int8_t, labelCount> m_seen;
    std::vector<Offer> m_offers;
};

} // namespace bubblescope
