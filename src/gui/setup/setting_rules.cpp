#include "gui/setup/setting_rules.h"

#include "evaluate/values_in_effect.h"
#include "gui/setup/setting_text.h"

namespace bubblescope {

QString unitSuffix(const std::string& key, const Scenario& scenario) {
    const CostSource source = costSourceOf(scenario);
    const bool estimated = source == CostSource::Model || source == CostSource::Graph;
    if (key == "memory_limit" && estimated) {
        return ", GiB";
    }
    const bool inSeconds = estimated ? *scenario.estimator.metric == CostMetric::Time
                                     : scenario.measured && scenario.measured->hasPhysicalCosts();
    return key == "p2p.time" && inSeconds ? ", s" : "";
}

QString defaultText(const std::string& key, const Scenario& scenario, const Outcome& outcome) {
    constexpr int longestInAField = 16;
    // While an edit is being simulated, the last result's values stand in, so that the fields do not flicker.
    const Json value =
        valueInEffect(key, scenario, outcome.inspection.derived, outcome.refusal ? nullptr : outcome.evaluation.get());
    const QString text = value.is_null() ? QString() : settingText(value);
    return value.is_string() && text.contains(' ') && text.size() > longestInAField ? QString() : text;
}

} // namespace bubblescope
