#pragma once

#include "frameworks/framework.h"
#include "graph/graph.h"
#include "schedule/layout.h"

#include <optional>

namespace bubblescope {

/// How the run does things: what the scenario says, else what its framework usually does. With no framework named,
/// that is a current, well-tuned one.
struct Habits {
    Habits() = default;
    /// `classicModel` as in ModelShape::isClassic().
    Habits(const Scenario& scenario, const Layout& layout, const Framework* framework, bool classicModel);

    bool training = true;
    DataType type = DataType::Half;
    bool fp8 = false; ///< The layers' products run in 8 bits or in 4.
    bool fp4 = false;
    double narrowBytes = 1;        ///< Of such a value, with its scales.
    double castPasses = 1;         ///< Over a tensor to make it narrow.
    bool gathersNarrow = true;     ///< Narrow weights also travel in that type.
    bool rowwise = false;          ///< Each row and column has a scale, so tensors travel in 16 bits.
    bool needsBlockScales = false; ///< In the matrix units themselves.
    bool fp8Attention = false;
    double gradientBytes = 4;
    double reductionBytes = 4;
    int zeroStage = 0;
    ParameterSync sync = ParameterSync::AllReduce;

    bool pytorchSharding = false;      ///< FSDP: the 32-bit weights are the only lasting copy.
    bool gathersForForward = false;    ///< Weights are gathered in every micro-batch,
    bool gathersForBackward = false;   ///< and again for its backward.
    bool scattersEachBackward = false; ///< Gradients are reduced in every micro-batch.
    bool reducesWhole = false;         ///< Gradients are all-reduced even where the optimiser is sharded.

    bool allReducesShards = false; ///< Even those of each micro-batch, by DeepSpeed's ZeRO-2.
    bool stateOverAll = false;     ///< The optimiser's state is sharded past the ZeRO group.
    bool wholeEmbedding = false;

    bool overlapsData = false;
    bool overlapsGather = false;
    bool overlapsSharedExperts = false;
    bool overlapsTensor = false;
    bool overlapsTensorBackward = false; ///< A column-parallel product's collectives run beside its two gradients.
    bool overlapsPipeline = false;
    bool waitsForTransfers = false;
    bool overlapsExperts = false;
    bool fusesExperts = false; ///< Expert traffic may hide inside fused forward-backward blocks.

    Launching launching = Launching::Library;
    AttentionKernel attentionKernel = AttentionKernel::Vendor;
    bool flashAttention = true;
    bool sequenceParallel = false;
    ContextMode contextMode = ContextMode::Ring;
    bool dropout = false;
    bool fusedProjections = true;
    bool fusedElementwise = true;
    LossFusion loss = LossFusion::None;
    int lossChunks = 1;
    bool wholeLogits = false;    ///< The loss gathers the vocabulary on every tp rank.
    bool keepsTransposes = true; ///< Of FP8 weights.
    CudaGraphs cudaGraphs = CudaGraphs::None;
    unsigned unfusedKernels = 0; ///< A bit for each Kernel.
    bool fp8Weights = false;
    bool fp32Residual = false;
    bool maskTensor = false;
    bool fusedAccumulation = true;      ///< The weight-gradient product adds into the gradient itself.
    bool keepsGradientStandIns = false; ///< One 16-bit stand-in for each shape of weight stays allocated.
    bool regathers = true;              ///< Gathered inputs are dropped, and gathered again in the backward.
    bool hasCommMode = false;
    RecomputeMode predictionMode = RecomputeMode::None; ///< Of the multi-token-prediction layers.
    bool splitsTransfers = false;     ///< Each tp rank sends its share of a replicated tensor to the next stage.
    bool stopsRecomputeEarly = false; ///< Recompute ends at the last tensor that the backward needs.

    bool repeatsForEachWeight = false;
    bool slicedCheckpoints = false;
    bool repeatsTensorTraffic = true;
    std::optional<int> predictionStage; ///< Where that is not the last.

    bool perOperator = false; ///< Selective recompute keeps attention and every second matrix product.
    Modules selected = 0;     ///< Otherwise, what it repeats.
    bool unevenExperts = false;
    bool paddedExperts = false;
    MoeDispatcher dispatcher = MoeDispatcher::AllToAll;
    double expertPadding = 1;             ///< Rows that the experts compute for each that is routed to them.
    std::optional<double> mostExpertLoad; ///< Over the mean. Tokens beyond it are dropped.

    std::optional<Lora> lora;
    std::vector<ModelPart> frozen;
    Offload offload;
    int muonSteps = 5;
    MuonTpMode muonTpMode = MuonTpMode::Duplicated;
    RecomputeMode towerMode = RecomputeMode::None;

    double momentBytes = 4;  ///< The mean of the optimiser's moments.
    double masterBytes = 4;  ///< The optimiser's own copy of a weight; 0 where the weight itself serves.
    double updatedBytes = 4; ///< A weight as the optimiser updates it, in that copy or in place.

    /// The size of a narrow value over that of a 16-bit one.
    [[nodiscard]] double narrowing() const { return narrowBytes / 2; }
    [[nodiscard]] bool fuses(Kernel kernel) const {
        return (unfusedKernels >> static_cast<unsigned>(kernel) & 1U) == 0;
    }
};

} // namespace bubblescope
