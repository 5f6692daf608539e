#pragma once

#include "estimate/layer_profile.h"
#include "schedule/layer_plan.h"

#include <algorithm>

namespace bubblescope {

/// Which layers of a profile each stage of a plan holds. It refers to both.
class StageLayers {
public:
    StageLayers(const LayerProfile& profile, const LayerPlan& plan) : m_profile(profile), m_plan(plan) {
        m_firstLayer.reserve(plan.size() + 1);
        m_firstLayer.push_back(0);
        for (const StagePlan& stage : plan) {
            m_firstLayer.push_back(m_firstLayer.back() + stage.layers());
        }
        if (profile.prediction) {
            const auto afterLayers = std::ranges::find(m_firstLayer, m_firstLayer.back()) - m_firstLayer.begin();
            m_predictionStage = std::max(profile.predictionStage, static_cast<int>(afterLayers) - 1);
        }
    }

    /// Calls visit(kind, mode) in model order, for head and tail too.
    template <class Visit>
    void forEach(int stage, const Visit& visit) const {
        forEachOf(m_profile.onStage(stage), stage, visit);
    }

    /// The same at the costs of one rank, for a stage that two ranks hold.
    template <class Visit>
    void forEachOf(const LayerProfile& profile, int stage, const Visit& visit) const {
        if (stage == 0 && profile.head) {
            visit(*profile.head, RecomputeMode::None);
        }
        for (int layer = m_firstLayer[stage]; layer < m_firstLayer[stage + 1]; ++layer) {
            visit(profile.kinds[profile.body[layer]], m_plan[stage].modeOfLayer(layer - m_firstLayer[stage]));
        }
        if (stage == m_predictionStage) {
            visit(*profile.prediction, RecomputeMode::None);
        }
        if (stage + 1 == std::ssize(m_plan) && profile.tail) {
            visit(*profile.tail, RecomputeMode::None);
        }
    }

    /// As forEach(), but calls visit(name, kind, mode). A model's repeated layers are numbered from 0.
    template <class Visit>
    void forEachNamed(int stage, const Visit& visit) const {
        int layer = m_firstLayer[stage];
        forEach(stage, [&](const LayerKind& kind, RecomputeMode mode) {
            const bool inBody =
                layer < m_firstLayer[stage + 1] && &kind == &m_profile.onStage(stage).kinds[m_profile.body[layer]];
            visit(inBody ? kind.name + ' ' + std::to_string(layer++) : kind.name, kind, mode);
        });
    }

    /// What one device sends from this stage to the next.
    [[nodiscard]] double bytesAfter(int stage) const {
        if (m_profile.prediction && stage >= m_predictionStage) {
            return m_profile.prediction->detail.outputBytes;
        }
        const int last = m_firstLayer[stage + 1] - 1;
        if (last < 0) {
            return m_profile.head ? m_profile.head->detail.outputBytes : 0;
        }
        return m_profile.kinds[m_profile.body[last]].detail.outputBytes;
    }

private:
    const LayerProfile& m_profile;
    const LayerPlan& m_plan;
    std::vector<int> m_firstLayer;
    int m_predictionStage = -1;
};

} // namespace bubblescope
