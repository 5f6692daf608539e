#include "setup/habits.h"

#include "base/text.h"
#include "scenario/field_traits.h"
#include "schedule/layer_plan.h"

namespace bubblescope {
namespace {

double bytesOfPrecision(Precision precision) {
    if (precision == Precision::Fp32) {
        return 4;
    }
    return precision == Precision::Fp4 ? 0.5 : precision == Precision::Fp8 ? 1 : 2;
}

Modules selectedModules(const Scenario& scenario, Modules usual) {
    Modules modules = 0;
    constexpr auto names = enumNames(Module{});
    for (const std::string& name : scenario.training.recomputeModules) {
        const auto* const found = std::ranges::find(names, lowerCase(trimmed(name)));
        if (found == names.end()) {
            refuse("training.recompute_modules", "'{}' is not known. {}", excerpt(name),
                   suggestion(name, choicesOf<Module>()));
        }
        modules |= bitOf(static_cast<Module>(found - names.begin()));
    }
    if (modules != 0) {
        return modules;
    }
    if (costSourceOf(scenario) == CostSource::Graph) {
        return bitOf(Module::Norm) | bitOf(Module::MlpActivation);
    }
    return usual;
}

void setGradientTypes(Habits& habits, const Training& training, const Practice& practice) {
    if (habits.pytorchSharding) {
        const Precision usual = practice.sharding.reducesInFp32 ? Precision::Fp32 : *training.precision;
        habits.gradientBytes = bytesOfPrecision(training.gradDtype.value_or(Precision::Fp32));
        habits.reductionBytes = bytesOfPrecision(training.gradReduceDtype.value_or(
            usual == Precision::Fp8 || usual == Precision::Fp4 ? Precision::Bf16 : usual));
        return;
    }
    // Megatron reduces its gradient buffer in place, so one type gives the other.
    const Precision accumulated = *training.precision == Precision::Fp16 ? Precision::Fp16 : Precision::Fp32;
    const Precision usual =
        practice.sharding.slicesWeights && training.masterDtype.isGiven() ? *training.masterDtype : accumulated;
    const Precision held = training.gradDtype.value_or(training.gradReduceDtype.value_or(usual));
    habits.gradientBytes = bytesOfPrecision(held);
    // Gradients that are scattered in every micro-batch travel as the backward makes them.
    const Precision made = *training.precision == Precision::Fp32 ? Precision::Fp32 : Precision::Bf16;
    habits.reductionBytes = bytesOfPrecision(training.gradReduceDtype.value_or(habits.zeroStage >= 2 ? made : held));
}

void setReplicaTraffic(Habits& habits, const Parallel& parallel, const Layout& layout, const Practice& practice) {
    // PyTorch's pipelines keep weights gathered and gradients unreduced until the last micro-batch.
    const bool keepsWhole = habits.pytorchSharding && layout.pp() > 1;
    const int stage = keepsWhole ? std::min(habits.zeroStage, 1) : habits.zeroStage;
    if (keepsWhole && habits.zeroStage >= 2) { // FSDP accumulates them in the type of the reduction.
        habits.gradientBytes = std::max(habits.gradientBytes, habits.reductionBytes);
    }
    habits.gathersForForward = stage == 3 || (stage == 2 && habits.pytorchSharding && habits.training);
    habits.gathersForBackward = stage == 3;
    const bool hasOneBackward = layout.pp() == 1 && layout.shape.microbatches == 1;
    habits.scattersEachBackward = stage >= 2 || (stage == 1 && practice.sharding.slicesWeights && hasOneBackward);
    const bool deepSpeed = parallel.zeroEngine == ZeroEngine::DeepSpeed;
    habits.reducesWhole = stage == 0 || (stage == 1 && (practice.sharding.allReducesUnderZero1 || deepSpeed));
    habits.allReducesShards = stage == 2 && deepSpeed;
    habits.stateOverAll = *parallel.zeroStateOverAll;
    habits.wholeEmbedding = *parallel.wholeEmbedding && layout.pp() == 1;
}

void setOverlap(Habits& habits, const Scenario& scenario, const Layout& layout, const Practice::Overlaps& usual) {
    const Overlap& overlap = scenario.training.overlap;
    const bool bucketsGiven = scenario.cluster.gradientFusion != GradientFusion();

    const bool usualForData =
        bucketsGiven || habits.zeroStage >= 2 || (usual.data && (usual.dataUnderPipeline || layout.pp() == 1));
    const bool isForced = usual.alwaysUnderFsdp && habits.zeroStage >= 2;
    habits.overlapsData = isForced || overlap.dp.value_or(usualForData);
    habits.overlapsGather = isForced || overlap.gather.value_or(habits.overlapsData && usual.gather);
    habits.waitsForTransfers = usual.waitsForTransfers && layout.pp() > 1 && overlap.pp != true;
    habits.overlapsSharedExperts = overlap.sharedExperts.value_or(false);
    habits.overlapsTensor = overlap.tp.value_or(false);
    habits.overlapsPipeline = overlap.pp.value_or(usual.pipeline);
    habits.overlapsTensorBackward = usual.tensorBackward;

    habits.overlapsExperts = overlap.ep.value_or(false) && !layout.fusesBlocks();
    habits.fusesExperts = overlap.ep.value_or(true) && !habits.overlapsExperts;
}

void setKernels(Habits& habits, const Scenario& scenario, const Practice::Kernels& usual, bool classicModel) {
    const bool compiled = *scenario.training.compiled;
    habits.launching = compiled ? Launching::Compiled : usual.launching;
    habits.attentionKernel = scenario.estimator.attentionKernel.value_or(
        compiled ? usual.attention : usual.uncompiledAttention.value_or(usual.attention));
    habits.dropout = habits.training && scenario.model &&
                     scenario.model->dropout.value_or(usual.dropoutInClassicModels && classicModel);
    habits.fusedProjections = !habits.pytorchSharding || classicModel;
    // A classic block's LayerNorm and GELU are single kernels even in eager PyTorch.
    habits.fusedElementwise = !habits.pytorchSharding || compiled || classicModel;
    habits.loss =
        scenario.training.fusedCrossEntropy.value_or(usual.fusedLoss || compiled ? LossFusion::Lean : LossFusion::None);
    habits.keepsTransposes = *scenario.training.fp8Transposes;
    habits.lossChunks = *scenario.training.lossChunks;
    habits.cudaGraphs = *scenario.training.cudaGraphs;
    for (const Kernel kernel : scenario.training.unfused) {
        habits.unfusedKernels |= 1U << static_cast<unsigned>(kernel);
    }
    if (!usual.fusesGate && !compiled) {
        habits.unfusedKernels |=
            1U << static_cast<unsigned>(Kernel::Gate) | 1U << static_cast<unsigned>(Kernel::Rotary);
    }
    habits.wholeLogits = !usual.cutsLoss && habits.loss == LossFusion::None;
    habits.fusedAccumulation = usual.fusedAccumulation && habits.fuses(Kernel::Accumulation);
    habits.keepsGradientStandIns = usual.keepsGradientStandIns && habits.fuses(Kernel::Accumulation) && habits.training;
    habits.splitsTransfers = usual.splitsTransfers;
}

void setNarrowType(Habits& habits, const Training& training, Fp8Recipe recipe) {
    habits.fp4 = *training.precision == Precision::Fp4;
    habits.fp8 = habits.fp4 || *training.precision == Precision::Fp8;
    habits.fp8Weights = habits.fp8 && *training.fp8Weights;
    habits.fp8Attention = habits.fp8 && *training.fp8Attention;
    // A scale is 8 bits for 16 values in NVFP4 and for 32 in MXFP8, and 32 bits for a block of 128.
    const bool byBlocks = recipe == Fp8Recipe::Blockwise || recipe == Fp8Recipe::Mxfp8;
    habits.narrowBytes = habits.fp4 ? 0.5 + 1.0 / 16 : byBlocks ? 1 + 1.0 / 32 : 1;
    // Scales of a whole tensor or a whole column take a read of their own before the cast.
    habits.castPasses = habits.fp4 || recipe == Fp8Recipe::Current || recipe == Fp8Recipe::Rowwise ? 1.5 : 1;
    habits.rowwise = habits.fp8 && !habits.fp4 && recipe == Fp8Recipe::Rowwise;
    habits.needsBlockScales = habits.fp8 && !habits.fp4 && recipe == Fp8Recipe::Mxfp8;
    habits.gathersNarrow = !habits.rowwise && !habits.needsBlockScales;
}

void setMethods(Habits& habits, const Training& training) {
    habits.lora = training.lora;
    habits.frozen = training.frozen;
    habits.muonSteps = *training.muonSteps;
    habits.muonTpMode = *training.muonTpMode;
    if (habits.training) {
        habits.offload = training.offload;
    }
    const auto namesAPart = [](const std::string& target) {
        return target == "query" || target == "key" || target == "value" || target.ends_with("_gate");
    };
    if (habits.lora && std::ranges::any_of(habits.lora->targets, namesAPart)) {
        habits.fusedProjections = false;
    }
}

void setTypes(Habits& habits, const Training& training, const Layout& layout, const Practice::Sharding& usual) {
    const bool hasReplicas = layout.dp * layout.cp > 1;
    const bool staysWide = usual.mixesPrecisionByFsdp && !hasReplicas && layout.devices() > 1 &&
                           *training.masterDtype == Precision::Fp32 && habits.training;
    habits.type = *training.precision == Precision::Fp32 || staysWide ? DataType::Float : DataType::Half;

    habits.fp32Residual = *training.fp32Residual && habits.type == DataType::Half;
    habits.momentBytes = (bytesOfPrecision(*training.momentDtype) +
                          bytesOfPrecision(training.secondMomentDtype.value_or(*training.momentDtype))) /
                         2;
    const bool keepsRemainder = usual.keepsRemainders && habits.momentBytes < 4 && !training.masterDtype.isGiven() &&
                                *training.precision != Precision::Fp16;
    const double master = keepsRemainder ? 2 : bytesOfPrecision(*training.masterDtype);
    habits.updatedBytes = usual.pytorch || habits.type != DataType::Float ? master : 4;
    const bool gathersOnce = hasReplicas && habits.zeroStage > 0 && habits.zeroStage < 3;
    const bool inPlace =
        usual.pytorch || habits.type == DataType::Float || (usual.slicesWeights && master == 2 && !gathersOnce);
    habits.masterBytes = inPlace ? 0 : habits.updatedBytes;
}

void setRecompute(Habits& habits, const Scenario& scenario, const Practice::Recompute& usual) {
    const Training& training = scenario.training;
    const auto& byLayer = training.recomputeLayers;
    habits.selected = selectedModules(scenario, usual.selected);
    habits.perOperator = *training.recompute == RecomputePolicy::PerOperator;
    habits.regathers = usual.regathers;
    habits.hasCommMode = usual.hasCommMode ||
                         (byLayer && (byLayer->counts[RecomputeMode::Comm] || byLayer->counts[RecomputeMode::Both]));
    habits.stopsRecomputeEarly = training.recomputeStopsEarly.value_or(usual.stopsEarly);
    habits.repeatsForEachWeight = usual.repeatsForEachWeight;
    habits.slicedCheckpoints = *training.slicedCheckpoints && !habits.sequenceParallel;
    habits.repeatsTensorTraffic = *training.recomputeTpTraffic;
    habits.towerMode = modeOfPolicy(*training.recompute);
    const bool isSpared = usual.sparesPrediction && byLayer;
    habits.predictionMode = isSpared ? RecomputeMode::None : modeOfPolicy(*training.recompute);
}

void setRouting(Habits& habits, const Training& training) {
    const bool padded = *training.moeRouting == MoeRouting::Padded;
    habits.unevenExperts = *training.moeRouting == MoeRouting::Dropless;
    habits.paddedExperts = padded;
    habits.dispatcher = *training.moeDispatcher;
    habits.expertPadding = padded ? training.expertCapacity.value_or(1) : 1;
    habits.mostExpertLoad = padded ? std::nullopt : training.expertCapacity;
}

/// With no framework named: a current, well-tuned one.
constexpr Practice unnamedPractice{
    .kernels = {.launching = Launching::Eager, .fusedLoss = true, .keepsGradientStandIns = false}};

/// No framework and a portable attention kernel: a trainer written in plain PyTorch, without the vendor's library.
constexpr Practice handWrittenPractice{
    .sharding = {.allReducesUnderZero1 = true},
    .overlaps = {.pipeline = false, .tensorBackward = false, .gather = false, .waitsForTransfers = true},
    .kernels = {.launching = Launching::Eager,
                .fusesGate = false,
                .cutsLoss = false,
                .fusedLoss = true,
                .keepsGradientStandIns = false}};

const Practice& practiceOf(const Scenario& scenario, const Framework* framework) {
    if (framework != nullptr) {
        return framework->practice;
    }
    const bool hasVendorKernels =
        scenario.estimator.attentionKernel.value_or(AttentionKernel::Vendor) == AttentionKernel::Vendor;
    return hasVendorKernels ? unnamedPractice : handWrittenPractice;
}

} // namespace

Habits::Habits(const Scenario& scenario, const Layout& layout, const Framework* framework, bool classicModel)
    : training(!layout.shape.forwardOnly), zeroStage(*scenario.parallel.zeroStage),
      sync(*scenario.cluster.parameterSync) {
    const Training& given = scenario.training;
    const Practice& practice = practiceOf(scenario, framework);
    pytorchSharding = practice.sharding.pytorch;
    flashAttention = *given.flashAttention;
    maskTensor = *given.maskTensor;
    sequenceParallel = *scenario.parallel.sequenceParallel;
    contextMode = *given.cpMode;
    if (const auto stage = scenario.parallel.mtpStage; stage && *stage < layout.placement().stages() - 1) {
        predictionStage = stage;
    }
    setTypes(*this, given, layout, practice.sharding);
    setNarrowType(*this, given, fp8RecipeOf(given, framework != nullptr ? framework->abilities : Abilities()));
    setGradientTypes(*this, given, practice);
    setReplicaTraffic(*this, scenario.parallel, layout, practice);
    setOverlap(*this, scenario, layout, practice.overlaps);
    setKernels(*this, scenario, practice.kernels, classicModel);
    setRecompute(*this, scenario, practice.recompute);
    setRouting(*this, given);
    setMethods(*this, given);
}

} // namespace bubblescope
