#include "model/layer_pattern.h"

#include "base/diagnostic.h"
#include "base/text.h"

#include <algorithm>
#include <set>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::size_t mostBlocksInALayer = 16;

BlockSpec specNamed(const std::string& name, const ModelShape& shape, int layer) {
    const Model& model = shape.model;
    const int every = *model.fullAttentionEvery;
    const bool slides = *model.slidingWindow > 0 && (every == 0 || (layer + 1) % every != 0);
    const std::string exact = name == "attention" ? (slides ? "sliding" : "full")
                              : name == "mlp"     ? (shape.hasExpertsIn(layer) ? "experts" : "dense")
                                                  : name;
    const bool attends = exact == "sliding" || exact == "full";
    auto found = model.blocks.find(exact);
    found = found != model.blocks.end() ? found : model.blocks.find(attends ? "attention" : name);
    BlockSpec spec = found != model.blocks.end() ? found->second : BlockSpec();
    if (spec.kind.empty()) {
        spec.kind = kindNamed(exact);
    }
    if (exact == "sliding" && !spec.window) {
        spec.window = *model.slidingWindow;
    }
    return spec;
}

} // namespace

std::string_view kindNamed(std::string_view name) {
    return name == "sliding" || name == "full" ? "attention" : name == "dense" ? "mlp" : name;
}

std::vector<PlacedBlock> blocksNamed(std::string_view names, const ModelShape& shape, int layer) {
    std::vector<PlacedBlock> blocks;
    bool beside = false;
    for (const std::string_view joined : splitAt(names, "+")) {
        for (const std::string_view name : splitAt(joined, " ")) {
            if (!name.empty()) {
                blocks.push_back({specNamed(std::string(name), shape, layer), std::exchange(beside, false)});
            }
        }
        beside = !blocks.empty();
    }
    if (blocks.empty() || blocks.size() > mostBlocksInALayer) {
        refuse("model.layer_blocks", "'{}' must name 1 to {} blocks, such as 'attention mlp'.", excerpt(names),
               mostBlocksInALayer);
    }
    return blocks;
}

std::vector<PlacedBlock> blocksOfLayer(const ModelShape& shape, int layer) {
    const std::vector<std::string>& pattern = shape.model.layerBlocks;
    return blocksNamed(pattern.empty() ? std::string_view("attention mlp") : pattern[layer % pattern.size()], shape,
                       layer);
}

std::vector<BlockSpec> blocksInUse(const Model& model) {
    std::set<std::string_view> names;
    for (const std::string& entry : model.layerBlocks) {
        const std::vector<std::string_view> own = splitAt(entry, " +");
        names.insert(own.begin(), own.end());
    }
    names.erase("");
    std::vector<BlockSpec> blocks;
    for (const std::string_view name : names) {
        const auto found = model.blocks.find(std::string(name));
        BlockSpec& spec = blocks.emplace_back(found != model.blocks.end() ? found->second : BlockSpec());
        if (spec.kind.empty()) {
            spec.kind = kindNamed(name);
        }
    }
    return blocks;
}

bool hasSparseAttention(const Model& model) {
    return std::ranges::any_of(blocksInUse(model), [](const BlockSpec& block) { return block.topK.has_value(); });
}

} // namespace bubblescope
