#include "graph/sharding/label_merge.h"

namespace bubblescope {

void LabelMerge::offer(const Operand& input, const Labels& labels) {
    for (int dim = 0; dim < labels.size(); ++dim) {
        if (labels[dim] == uncutLabel) {
            continue;
        }
        Label& label = m_labels[labels[dim]];
        if (label.size == 0) {
            label.size = input.shape[dim];
            m_seen.append(labels[dim]);
        }
        if (input.fixed) {
            label.cuts = input.sharding.dims[dim];
            label.fixed = true;
        } else if (!input.sharding.dims[dim].empty()) {
            m_offers.push_back({labels[dim], input.sharding.dims[dim]});
        }
    }
}

void LabelMerge::settle() {
    std::ranges::sort(m_offers, [&](const Offer& left, const Offer& right) {
        const auto weightOf = [&](const MeshDims& cuts) { return std::pair(cuts.size(), shardsOf(cuts, m_mesh)); };
        return weightOf(left.cuts) != weightOf(right.cuts)
                   ? weightOf(left.cuts) > weightOf(right.cuts)
                   : std::ranges::lexicographical_compare(left.cuts, right.cuts);
    });
    for (const Offer& offered : m_offers) {
        Label& label = m_labels[offered.label];
        for (const std::int8_t meshDim : offered.cuts) {
            if (!label.fixed && !label.cuts.contains(meshDim)) {
                label.cuts.append(meshDim);
            }
        }
    }
    for (const std::int8_t index : m_seen) {
        Label& label = m_labels[index];
        while (!label.fixed && label.cuts.size() > 1 && label.size % shardsOf(label.cuts, m_mesh) != 0) {
            label.cuts.removeLast();
        }
    }
    settleClaims();
}

void LabelMerge::settleClaims() {
    for (std::int8_t meshDim = 0; meshDim < static_cast<std::int8_t>(m_mesh.size()); ++meshDim) {
        Label* owner = nullptr;
        for (const std::int8_t index : m_seen) {
            Label* claimant = &m_labels[index];
            if (!claimant->cuts.contains(meshDim)) {
                continue;
            }
            if (owner == nullptr || std::pair(claimant->fixed, claimant->size) > std::pair(owner->fixed, owner->size)) {
                std::swap(owner, claimant);
            }
            if (claimant != nullptr) {
                claimant->cuts.remove(meshDim);
            }
        }
    }
}

Sharding LabelMerge::shardingOf(const Labels& labels) const {
    Sharding sharding;
    for (const std::int8_t label : labels) {
        sharding.dims.append(label == uncutLabel ? MeshDims() : m_labels[label].cuts);
    }
    return sharding;
}

Sharding LabelMerge::resultOf(const Labels& labels) const {
    Sharding sharding = shardingOf(labels);
    for (const std::int8_t label : m_seen) {
        for (const std::int8_t meshDim : labels.contains(label) ? MeshDims() : m_labels[label].cuts) {
            sharding.partial.append(meshDim);
        }
    }
    std::ranges::stable_sort(sharding.partial);
    return sharding;
}

} // namespace bubblescope
