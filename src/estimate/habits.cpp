#include "estimate/habits.h"

#include "base/text.h"
#include "scenario/field_traits.h"

namespace bubblescope {
namespace {

double bytesOfPrecision(Precision precision) {
    if (precision == Precision::Fp32) {
        return 4;
    }
    return precision == Precision::Fp8 ? 1 : 2;
}

Modules selectedModules(const Scenario& scenario) {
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
    return scenario.training.framework == Framework::MindFormers
               ? bitOf(Module::MlpActivation) | bitOf(Module::MoeActivation)
               : bitOf(Module::CoreAttention);
}

void setGradientTypes(Habits& habits, const Training& training) {
    if (habits.pytorchSharding) {
        const Precision usual = training.framework == Framework::Torchtitan ? Precision::Fp32 : *training.precision;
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

void setReplicaTraffic(Habits& habits, const Scenario& scenario, const Layout& layout) {
    // PyTorch's pipelines keep weights gathered and gradients unreduced until the last micro-batch.
    const bool keepsWhole = habits.pytorchSharding && layout.pp() > 1;
    const int stage = keepsWhole ? std::min(habits.zeroStage, 1) : habits.zeroStage;
    if (keepsWhole && habits.zeroStage >= 2) { // FSDP accumulates them in the type of the reduction.
        habits.gradientBytes = std::max(habits.gradientBytes, habits.reductionBytes);
    }
    habits.gathersForForward = stage == 3 || (stage == 2 && habits.pytorchSharding && habits.training);
    habits.gathersForBackward = stage == 3;
    habits.scattersEachBackward = stage >= 2;
    habits.reducesWhole = stage == 0 || (stage == 1 && scenario.training.framework == Framework::MegatronDeepSpeed);
}

void setOverlap(Habits& habits, const Scenario& scenario, const Layout& layout, bool early) {
    const Overlap& overlap = scenario.training.overlap;
    const bool bucketsGiven = scenario.cluster.gradientFusion != GradientFusion();
    const bool mindFormers = scenario.training.framework == Framework::MindFormers;
    const bool usualForData = bucketsGiven || habits.zeroStage >= 2 || !(early || (mindFormers && layout.pp() > 1));
    habits.overlapsData = overlap.dp.value_or(usualForData);
    habits.overlapsTensor = overlap.tp.value_or(false);
    habits.overlapsPipeline = overlap.pp.value_or(!early);

    habits.overlapsExperts = overlap.ep.value_or(false) && !layout.schedule->fusesBlocks;
    habits.fusesExperts = overlap.ep.value_or(true) && !habits.overlapsExperts;
}

AttentionKernel usualKernel(Framework framework, bool compiled, bool classicModel) {
    if (framework == Framework::MegatronTe || framework == Framework::MindFormers) {
        return AttentionKernel::Vendor;
    }
    // Without rotary positions a bias is added to the scores, which PyTorch's eager path leaves to older kernels.
    return framework == Framework::Fsdp && classicModel && !compiled ? AttentionKernel::Flash1
                                                                     : AttentionKernel::Flash2;
}

} // namespace

Habits::Habits(const Scenario& scenario, const Layout& layout, bool classicModel)
    : training(!layout.shape.forwardOnly), zeroStage(*scenario.parallel.zeroStage),
      sync(*scenario.cluster.parameterSync), selected(selectedModules(scenario)) {
    const Training& given = scenario.training;
    const Framework framework = given.framework.value_or(Framework::MegatronTe);
    const bool early = framework == Framework::Megatron || framework == Framework::MegatronDeepSpeed;
    const bool mindFormers = framework == Framework::MindFormers;
    type = *given.precision == Precision::Fp32 ? DataType::Float : DataType::Half;
    fp8 = *given.precision == Precision::Fp8;
    pytorchSharding = framework == Framework::Torchtitan || framework == Framework::Fsdp;
    setGradientTypes(*this, given);
    momentBytes = bytesOfPrecision(*given.momentDtype);
    updatedBytes = pytorchSharding || type != DataType::Float ? bytesOfPrecision(*given.masterDtype) : 4;
    masterBytes = pytorchSharding || type == DataType::Float ? 0 : updatedBytes;
    setReplicaTraffic(*this, scenario, layout);
    setOverlap(*this, scenario, layout, early);
    overlapsTensorBackward = framework == Framework::Megatron || framework == Framework::MegatronTe;

    if (*given.compiled || mindFormers) {
        launching = Launching::Compiled;
    } else if (given.framework != Framework::MegatronTe) {
        launching = Launching::Eager;
    }
    attentionKernel =
        scenario.estimator.attentionKernel.value_or(usualKernel(framework, *given.compiled, classicModel));
    dropout = training && scenario.model && scenario.model->dropout.value_or(early && classicModel);
    fusedProjections = !pytorchSharding || classicModel;
    // A classic block's LayerNorm and GELU are single kernels even in eager PyTorch.
    fusedElementwise = !pytorchSharding || *given.compiled || classicModel;
    fusedLoss = given.fusedCrossEntropy.value_or(!given.framework || framework == Framework::Fsdp || *given.compiled);
    fusedAccumulation = framework == Framework::Megatron || framework == Framework::MegatronTe;
    keepsGradientStandIns = given.framework == Framework::MegatronTe && training;
    regathers = !pytorchSharding && !mindFormers;
    const auto& byLayer = given.recomputeLayers;
    hasCommMode =
        mindFormers || (byLayer && (byLayer->counts[RecomputeMode::Comm] || byLayer->counts[RecomputeMode::Both]));
    splitsTransfers = early;
    stopsRecomputeEarly = framework == Framework::Torchtitan;

    perOperator = *given.recompute == RecomputePolicy::PerOperator;
    unevenExperts = *given.moeRouting == MoeRouting::Dropless;
    deepEp = *given.moeDispatcher == MoeDispatcher::DeepEp;
}

} // namespace bubblescope
