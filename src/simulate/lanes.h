#pragma once

#include <array>
#include <string_view>

namespace bubblescope {

/// What a rank does apart from its blocks and transfers. Each kind has a line in `laneDescriptors`.
enum class LaneKind { Reduction, ExposedReduction, Optimizer };

/// Spans run beside the blocks at no cost to the rank, or else after its last block: there they hold it, which counts
/// as communication, or are work, which counts as compute.
enum class LaneRole { Beside, Hold, Work };
enum class LaneColour { Reduction, Optimizer };

struct LaneDescriptor {
    LaneRole role;
    LaneColour colour;
    std::string_view traceName; ///< Of its spans in traces and project files, so it never changes.
    std::string_view name;      ///< Kinds of one name share an entry in the legend.
    std::string_view spanName;
    std::string_view description;
};

/// Indexed by LaneKind.
inline constexpr auto laneDescriptors = std::to_array<LaneDescriptor>({
    {LaneRole::Beside, LaneColour::Reduction, "REDUCE", "Gradient reduction", "Gradient bucket", ""},
    {LaneRole::Hold, LaneColour::Reduction, "EXPOSED_REDUCE", "Gradient reduction", "Exposed gradient reduction",
     "The part of the reduction that no backward pass hides."},
    {LaneRole::Work, LaneColour::Optimizer, "OPTIMIZER", "Optimiser", "Optimiser step",
     "It starts once every rank has reduced its gradients."},
});

constexpr const LaneDescriptor& descriptorOf(LaneKind kind) {
    return laneDescriptors[static_cast<std::size_t>(kind)];
}

constexpr bool runsBeside(LaneKind kind) {
    return descriptorOf(kind).role == LaneRole::Beside;
}

} // namespace bubblescope
