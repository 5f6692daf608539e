#include "model/architecture.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "model/layer_pattern.h"

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

constexpr std::size_t mostKindsOfLayer = 256;

/// Gives layers with the same blocks the same kind.
class KindCollector {
public:
    KindCollector(const ModelShape& shape, std::span<const BlockKind> known, std::vector<LayerSpec>& kinds)
        : m_shape(shape), m_known(known), m_kinds(kinds) {}

    int kindOf(const std::vector<PlacedBlock>& blocks) {
        const auto index = std::ranges::find(m_seen, blocks) - m_seen.begin();
        if (index == std::ssize(m_seen)) {
            if (m_seen.size() == mostKindsOfLayer) {
                refuse("model.layer_blocks", "has more than {} kinds of layer. Give like layers the same blocks.",
                       mostKindsOfLayer);
            }
            m_seen.push_back(blocks);
            m_kinds.push_back(specOf(blocks));
        }
        return static_cast<int>(index);
    }

    /// Of each of the model's layers. Only an entry's first use in each setting of the window and the experts is worked
    /// out.
    std::vector<int> layers() {
        const Model& model = m_shape.model;
        std::map<std::tuple<std::string_view, bool, bool>, int> worked;
        std::vector<int> layers(m_shape.layers);
        for (int layer = 0; layer < m_shape.layers; ++layer) {
            const std::tuple key(model.layerBlocks.empty() ? std::string_view()
                                                           : model.layerBlocks[layer % model.layerBlocks.size()],
                                 *model.fullAttentionEvery > 0 && (layer + 1) % *model.fullAttentionEvery == 0,
                                 m_shape.hasExpertsIn(layer));
            const auto found = worked.find(key);
            layers[layer] = found != worked.end() ? found->second : worked[key] = kindOf(blocksOfLayer(m_shape, layer));
        }
        return layers;
    }

private:
    [[nodiscard]] std::shared_ptr<const LayerBlock> blockOf(const BlockSpec& spec) const {
        const auto kind = std::ranges::find(m_known, spec.kind, &BlockKind::name);
        if (kind == m_known.end()) {
            std::vector<std::string> names;
            std::ranges::transform(m_known, std::back_inserter(names),
                                   [](const BlockKind& each) { return std::string(each.name); });
            refuse("model.layer_blocks", "'{}' is neither in model.blocks nor a kind of block. {}", excerpt(spec.kind),
                   suggestion(spec.kind, names));
        }
        return kind->make(m_shape, spec);
    }

    [[nodiscard]] LayerSpec specOf(const std::vector<PlacedBlock>& blocks) const {
        LayerSpec spec;
        for (const PlacedBlock& placed : blocks) {
            const auto& block = (placed.besidePrevious ? spec.groups.back() : spec.groups.emplace_back())
                                    .emplace_back(blockOf(placed.spec));
            if (const std::string_view adjective = block->adjective();
                !adjective.empty() && spec.name.find(adjective) == std::string::npos) {
                spec.name.append(adjective).append(" ");
            }
        }
        const std::string stem = (spec.name.empty() ? "attention " : spec.name) + "layer";
        spec.name = stem;
        for (char mark = 'B'; std::ranges::count(m_kinds, spec.name, &LayerSpec::name) > 0; ++mark) {
            spec.name = mark <= 'Z' ? stem + ' ' + mark : stem + " #" + std::to_string(m_kinds.size());
        }
        return spec;
    }

    const ModelShape& m_shape;
    std::span<const BlockKind> m_known;
    std::vector<LayerSpec>& m_kinds;
    std::vector<std::vector<PlacedBlock>> m_seen;
};

Tower towerOf(const VisionTower& vision, std::span<const BlockKind> known) {
    Model model{.layers = *vision.layers,
                .hidden = *vision.hidden,
                .ffnHidden = vision.ffnHidden,
                .heads = *vision.heads,
                .headDim = vision.headDim.value_or(std::max(1, *vision.hidden / *vision.heads)),
                .vocab = 1,
                .gatedMlp = vision.gatedMlp,
                .slidingWindow = vision.window,
                .norm = vision.norm,
                .normsPerLayer = vision.normsPerLayer,
                .qkNorm = vision.qkNorm,
                .qkvBias = vision.qkvBias,
                .attentionOutputBias = vision.attentionOutputBias,
                .mlpBias = vision.mlpBias};
    for (int layer = 0; layer < *vision.layers; ++layer) {
        model.layerBlocks.emplace_back(std::ranges::count(vision.fullLayers, layer) > 0 ? "full mlp" : "attention mlp");
    }
    Tower tower{ModelShape(model)};
    tower.layers = KindCollector(tower.shape, known, tower.kinds).layers();
    for (LayerSpec& kind : tower.kinds) {
        kind.name = kind.name.starts_with("windowed") ? "windowed vision layer" : "vision layer";
    }
    return tower;
}

} // namespace

Architecture::Architecture(const Model& model, std::span<const BlockKind> known) : shape(model) {
    KindCollector collector(shape, known, kinds);
    layers = collector.layers();
    for (const std::string& names : *model.mtpLayers > 0 ? model.mtpBlocks : std::vector<std::string>()) {
        predictionLayers.push_back(collector.kindOf(blocksNamed(names, shape, shape.layers - 1)));
    }
    if (predictionLayers.empty()) {
        predictionLayers = {layers.back()};
    }
    if (*model.encoderLayers > 0) {
        std::vector<LayerSpec> one;
        KindCollector(shape, known, one).kindOf(blocksNamed("full dense", shape, 0));
        encoderLayer = {"encoder layer", one.front().groups};
    }
    if (model.vision) {
        vision = towerOf(*model.vision, known);
    }
}

std::vector<const LayerBlock*> Architecture::blocks() const {
    std::vector<const LayerBlock*> all;
    for (const LayerSpec& kind : kinds) {
        for (const auto& group : kind.groups) {
            std::ranges::transform(group, std::back_inserter(all), [](const auto& block) { return block.get(); });
        }
    }
    return all;
}

std::vector<std::string> Architecture::unmeasuredParts() const {
    std::set<std::string> parts;
    for (const LayerBlock* block : blocks()) {
        if (!block->isMeasured()) {
            parts.insert(std::string(block->adjective()) + " blocks");
        }
    }
    for (const auto& [has, name] : {std::pair(vision.has_value(), "a vision tower"),
                                    {encoderLayer.has_value(), "a text encoder"},
                                    {*shape.model.residualStreams > 1, "several residual streams"}}) {
        if (has) {
            parts.insert(name);
        }
    }
    return {parts.begin(), parts.end()};
}

void Architecture::checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const {
    for (const LayerBlock* block : blocks()) {
        block->checkDivisible(sizes, diagnostics);
    }
    if (*shape.model.experts == 0 && sizes.ep > 1) {
        refuse("parallel.ep", "is {}, but the model has no experts. Set it to 1.", sizes.ep);
    }
}

} // namespace bubblescope
