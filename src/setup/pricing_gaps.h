#pragma once

#include "base/diagnostic.h"
#include "scenario/scenario.h"

#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

// What a scenario holds that the estimator does not model.

/// The key of the refusal that asks for --ignore.
inline constexpr std::string_view ignoreKey = "ignore";

/// Those that bear on this scenario's figures, ignored or not.
std::vector<Unpriced> unpricedOf(const Scenario& scenario);

/// Those of them that stop the figures.
std::vector<Unpriced> unpricedObstacles(const Scenario& scenario);

/// Refuses a scenario with an obstacle, naming each.
void requirePriced(const Scenario& scenario);

Diagnostics unpricedWarnings(const Scenario& scenario);

/// The scenario with these names ignored too.
Scenario withIgnored(const Scenario& scenario, const std::vector<std::string>& names);

/// "--spec, --sft"; empty when the figures leave nothing out.
std::string namesLeftOut(const Scenario& scenario);

/// " Left out: --spec.", to follow a sentence on the figures; or empty.
std::string leftOutRemark(const Scenario& scenario);

} // namespace bubblescope
