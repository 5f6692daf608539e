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
    return precision == Precision::Fp8 ? 1 : 2;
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
        habits.reductionBytes =
            bytesOfPrecision(training.gradReduceDtype.value_or(usual == Precision::Fp8 ? Precision::Bf16 : usual));
        return;
    }
    // Megatron reduces its gradient buffer in place, so one type gives the other.
    const Precision usual = *training.precision == Precision::Fp16 ? Precision::Fp16 : Precision::Fp32;
    const Precision held = training.gradDtype.value_or(training.gradReduceDtype.value_or(usual));
    habits.gradientBytes = bytesOfPrecision(held);
    // Gradients that are scattered in every micro-batch travel as the backward makes them.
    const Precision made = *training.precision == Precision::Fp32 ? Precision::Fp32 : Precision::Bf16;
    habits.reductionBytes = bytesOfPrecision(training.gradReduceDtype.value_or(habits.zeroStage >= 2 ? made : held));
}

void setReplicaTraffic(Habits& habits, const Layout& layout, const Practice& practice) {
    // PyTorch's pipelines keep weights gathered and gradients unreduced until the last micro-batch.
    const bool keepsWhole = habits.pytorchSharding && layout.pp() > 1;
    const int stage = keepsWhole ? std::min(habits.zeroStage, 1) : habits.zeroStage;
    if (keepsWhole && habits.zeroStage >= 2) { // FSDP accumulates them in the type of the reduction.
        habits.gradientBytes = std::max(habits.gradientBytes, habits.reductionBytes);
    }
    habits.gathersForForward = stage == 3 || (stage == 2 && habits.pytorchSharding && habits.training);
    habits.gathersForBackward = stage == 3;
    habits.scattersEachBackward = stage >= 2;
    habits.reducesWhole = stage == 0 || (stage == 1 && practice.sharding.allReducesUnderZero1);
}

void setOverlap(Habits& habits, const Scenario& scenario, const Layout& layout, const Practice::Overlaps& usual) {
    const Overlap& overlap = scenario.training.overlap;
    const bool bucketsGiven = scenario.cluster.gradientFusion != GradientFusion();

    const bool usualForData =
        bucketsGiven || habits.zeroStage >= 2 || (usual.data && (usual.dataUnderPipeline || layout.pp() == 1));
    habits.overlapsData = overlap.dp.value_or(usualForData);
    habits.overlapsTensor = overlap.tp.value_or(false);
    habits.overlapsPipeline = overlap.pp.value_or(usual.pipeline);
    habits.overlapsTensorBackward = usual.tensorBackward;

    habits.overlapsExperts = overlap.ep.value_or(false) && !layout.schedule->fusesBlocks;
    habits.fusesExperts = overlap.ep.value_or(true) && !habits.overlapsExperts;
}

void setKernels(Habits& habits, const Scenario& scenario, const Practice::Kernels& usual, bool classicModel) {
    const bool compiled = *scenario.training.compiled;
    habits.launching = compiled ? Launching::Compiled : usual.launching;
    habits.attentionKernel = scenario.estimator.attentionKernel.value_or(
        usual.oldAttentionForClassicModels && classicModel && !compiled ? AttentionKernel::Flash1 : usual.attention);
    habits.dropout = habits.training && scenario.model &&
                     scenario.model->dropout.value_or(usual.dropoutInClassicModels && classicModel);
    habits.fusedProjections = !habits.pytorchSharding || classicModel;
    // A classic block's LayerNorm and GELU are single kernels even in eager PyTorch.
    habits.fusedElementwise = !habits.pytorchSharding || compiled || classicModel;
    habits.fusedLoss = scenario.training.fusedCrossEntropy.value_or(usual.fusedLoss || compiled);
    habits.fusedAccumulation = usual.fusedAccumulation;
    habits.keepsGradientStandIns = usual.keepsGradientStandIns && habits.training;
    habits.splitsTransfers = usual.splitsTransfers;
}

/// With no framework named: a current, well-tuned one.
constexpr Practice unnamedPractice{
    .kernels = {.launching = Launching::Eager, .fusedLoss = true, .keepsGradientStandIns = false}};

} // namespace

Habits::Habits(const Scenario& scenario, const Layout& layout, const Framework* framework, bool classicModel)
    : training(!layout.shape.forwardOnly), zeroStage(*scenario.parallel.zeroStage),
      sync(*scenario.cluster.parameterSync) {
    const Training& given = scenario.training;
    const Practice& practice = framework != nullptr ? framework->practice : unnamedPractice;
    selected = selectedModules(scenario, practice.recompute.selected);
    type = *given.precision == Precision::Fp32 ? DataType::Float : DataType::Half;
    fp8 = *given.precision == Precision::Fp8;
    pytorchSharding = practice.sharding.pytorch;
    setGradientTypes(*this, given, practice);
    momentBytes = bytesOfPrecision(*given.momentDtype);
    updatedBytes = pytorchSharding || type != DataType::Float ? bytesOfPrecision(*given.masterDtype) : 4;
    masterBytes = pytorchSharding || type == DataType::Float ? 0 : updatedBytes;
    setReplicaTraffic(*this, layout, practice);
    setOverlap(*this, scenario, layout, practice.overlaps);
    setKernels(*this, scenario, practice.kernels, classicModel);
    regathers = practice.recompute.regathers;
    const auto& byLayer = given.recomputeLayers;
    hasCommMode = practice.recompute.hasCommMode ||
                  (byLayer && (byLayer->counts[RecomputeMode::Comm] || byLayer->counts[RecomputeMode::Both]));
    stopsRecomputeEarly = practice.recompute.stopsEarly;

    predictionMode = modeOfPolicy(*given.recompute);
    flashAttention = *given.flashAttention;
    sequenceParallel = *scenario.parallel.sequenceParallel;
    contextMode = *given.cpMode;
    perOperator = *given.recompute == RecomputePolicy::PerOperator;
    unevenExperts = *given.moeRouting == MoeRouting::Dropless;
    deepEp = *given.moeDispatcher == MoeDispatcher::DeepEp;
}

} // namespace bubblescope
