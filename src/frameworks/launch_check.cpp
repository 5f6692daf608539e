#include "frameworks/launch_check.h"

#include "base/text.h"
#include "scenario/scenario_json.h"
#include "schedule/layer_plan.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

std::string wordedFor(const Scenario& scenario, std::string_view message) {
    const Json settings = writeSettings(scenario);
    std::string text;
    for (std::size_t open = message.find('{'); open != std::string_view::npos; open = message.find('{')) {
        const std::size_t close = message.find('}', open);
        const Key key = Key::checked(message.substr(open + 1, close - open - 1));
        const Json value = valueAt(settings, key);
        text += fmt::format("{}{}{}", message.substr(0, open), spellingOf(scenario, key),
                            value.is_number() ? " (" + value.dump() + ')' : "");
        message.remove_prefix(close + 1);
    }
    return text.append(message);
}

} // namespace

void LaunchCheck::apply(std::initializer_list<LaunchRule> rules, Severity severity) {
    for (const LaunchRule& rule : rules) {
        if (rule.isBroken) {
            problems.push_back({severity, rule.key.text(), wordsProblems ? wordedFor(scenario, rule.message) : ""});
        }
    }
}

void LaunchCheck::applyOfRelease(std::initializer_list<LaunchRule> rules) {
    const bool mayDiffer = scenario.launch && *scenario.launch->otherRelease;
    const std::size_t first = problems.size();
    apply(rules, mayDiffer ? Severity::Warning : Severity::Error);
    for (std::size_t index = first; mayDiffer && index < problems.size(); ++index) {
        problems[index].message += otherReleaseRemark;
    }
}

std::string_view LaunchCheck::option(const std::string& name) const {
    if (!scenario.launch) {
        return {};
    }
    const auto found = scenario.launch->options.find(name);
    return found == scenario.launch->options.end() ? std::string_view() : found->second;
}

bool LaunchCheck::recomputes(RecomputeMode mode) const {
    return asksForMode(training, mode);
}

bool LaunchCheck::hasUsualRankOrder() const {
    return lowerCase(*parallel.rankOrder) == *Parallel().rankOrder || pp == 1 || dp == 1;
}

} // namespace bubblescope
