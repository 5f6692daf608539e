#pragma once

#include "scenario/patch.h"
#include "schedule/layer_plan.h"

// What the frameworks' importers have in common.
namespace bubblescope {

inline constexpr Key splitKey = "parallel.layers_per_stage";

/// Decoder layers, from the layer profile or else the model.
std::optional<int> layerCountIn(const Scenario& scenario);

/// The value that all the layers together give a setting, else this file's own.
int finalValue(const Setting<int>& ofWhole, int own);

/// The split that a scenario takes by default. Where layers are too few for one, the last stages stay empty.
std::vector<int> defaultSplit(int layers, const Placement& placement);

/// Sets the layers of each stage, in model order. An even split is left unset, so that it follows later changes.
void setSplit(std::span<const int> byStage, const Placement& placement, const ConfigValue& from, Patch& patch);

/// Sets training.recompute, and training.recompute_layers where the layers are not all alike.
void setRecomputePlan(const LayerPlan& plan, const Placement& placement, const ConfigValue& from, Patch& patch);

/// Sets a precision key from a type's name such as "bfloat16", "torch.float16" or "16-mixed", if there is one.
void copyPrecision(Key key, const ConfigValue& type, Patch& patch);

/// Whether `whole` is what all the layers gave, rather than the nothing of a first reading.
bool isSecondReading(const Scenario& whole);

/// dp, given or left over by the devices.
std::optional<int> replicasIn(const Scenario& whole);

} // namespace bubblescope
