#include "setup/pricing_gaps.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

/// A flag is ignored with or without its dashes.
std::string bareName(std::string_view name) {
    name = trimmed(name);
    std::string bare = lowerCase(name.substr(std::min(name.find_first_not_of('-'), name.size())));
    std::ranges::replace(bare, '-', '_');
    return bare;
}

bool isIgnored(const Unpriced& unpriced, const Scenario& scenario) {
    return std::ranges::any_of(scenario.ignore, [&](const std::string& name) {
        return bareName(name) == "all" || bareName(name) == bareName(unpriced.name);
    });
}

} // namespace

std::vector<Unpriced> unpricedOf(const Scenario& scenario) {
    if (scenario.unpriced.empty()) {
        return {};
    }
    // Measured costs hold whatever the run did, but not its schedule.
    const bool isMeasured = scenario.stages || scenario.layerProfile;
    const Json settings = writeSettings(scenario);
    std::vector<Unpriced> bearing;
    std::ranges::copy_if(scenario.unpriced, std::back_inserter(bearing), [&](const Unpriced& each) {
        const Json size = valueAt(settings, each.needs);
        return (!isMeasured || each.key == "parallel.schedule") &&
               (each.needs.empty() || (size.is_number() && size > 1));
    });
    return bearing;
}

std::vector<Unpriced> unpricedObstacles(const Scenario& scenario) {
    std::vector<Unpriced> obstacles = unpricedOf(scenario);
    std::erase_if(obstacles, [&](const Unpriced& each) { return isIgnored(each, scenario); });
    return obstacles;
}

void requirePriced(const Scenario& scenario) {
    const std::vector<Unpriced> obstacles = unpricedObstacles(scenario);
    if (obstacles.empty()) {
        return;
    }
    std::string causes;
    for (const Unpriced& each : obstacles) {
        causes += fmt::format("{} is not priced. {} ", each.name, each.reason);
    }
    refuse(std::string(ignoreKey), "there are no figures, because {}To estimate without {}, add --ignore {}.", causes,
           obstacles.size() == 1 ? "it" : "them", obstacles.size() == 1 ? obstacles[0].name : "all");
}

Diagnostics unpricedWarnings(const Scenario& scenario) {
    Diagnostics warnings;
    for (const Unpriced& each : unpricedOf(scenario)) {
        warnings.push_back(warning("unpriced", "{} is not priced{}. {}", each.name,
                                   isIgnored(each, scenario) ? ", and the figures leave it out" : "", each.reason));
    }
    return warnings;
}

Scenario withIgnored(const Scenario& scenario, const std::vector<std::string>& names) {
    std::vector<std::string> all = scenario.ignore;
    for (const std::string& name : names) {
        if (std::ranges::count(all, validUtf8(name)) == 0) {
            all.push_back(validUtf8(name));
        }
    }
    return names.empty() ? scenario : withSetting(scenario, ignoreKey, all);
}

std::string namesLeftOut(const Scenario& scenario) {
    std::vector<std::string> names;
    std::ranges::transform(unpricedOf(scenario), std::back_inserter(names), &Unpriced::name);
    return fmt::to_string(fmt::join(names, ", "));
}

std::string leftOutRemark(const Scenario& scenario) {
    const std::string names = namesLeftOut(scenario);
    return names.empty() ? "" : fmt::format(" Left out: {}.", names);
}

} // namespace bubblescope
