#include "project/studies_json.h"

#include "scenario/scenario_json.h"

#include <algorithm>

namespace bubblescope {
namespace {

Scenario scenarioAt(const ConfigValue& value) {
    try {
        return readScenario(value.json());
    } catch (const Refusal& refusal) {
        refuse("", "{}: {}", value.name(), refusal.what());
    }
}

std::int64_t layoutCountAt(const ConfigValue& value) {
    return static_cast<std::int64_t>(std::clamp(value.numberOr(0), 0.0, 1e18));
}

std::vector<ConfigValue> itemsAt(const ConfigValue& list) {
    return list ? list.items() : std::vector<ConfigValue>();
}

} // namespace

Json writeStudies(const Studies& studies) {
    Json json = Json::object();
    if (const auto& search = studies.search) {
        json["search"] = {{"of", writeScenario(search->of)},
                          {"evaluated", search->evaluated},
                          {"simulated", search->simulated},
                          {"dropped", search->dropped},
                          {"layouts", Json::array()}};
        for (const auto& [settings, balanced] : search->layouts) {
            json["search"]["layouts"].push_back({{"balanced", balanced}, {"scenario", writeSettings(settings)}});
        }
    }
    if (const auto& comparison = studies.comparison) {
        json["comparison"] = {{"of", writeScenario(comparison->of)},
                              {"key", comparison->key},
                              {"values", comparison->values},
                              {"schedules", comparison->schedules}};
    }
    return json;
}

Studies readStudies(const ConfigValue& project) {
    Studies studies;
    if (const ConfigValue search = project["search"]) {
        studies.search = {
            scenarioAt(search["of"]), {}, layoutCountAt(search["evaluated"]), layoutCountAt(search["simulated"])};
        for (const ConfigValue& layout : itemsAt(search["layouts"])) {
            studies.search->layouts.push_back({scenarioAt(layout["scenario"]), layout["balanced"].flag()});
        }
        for (const auto& item : search["dropped"].json().items()) {
            studies.search->dropped[item.key()] = layoutCountAt({&item.value(), "search.dropped"});
        }
    }
    if (const ConfigValue comparison = project["comparison"]) {
        studies.comparison = {scenarioAt(comparison["of"]), comparison["key"].text(), comparison["values"].text()};
        for (const ConfigValue& schedule : itemsAt(comparison["schedules"])) {
            studies.comparison->schedules.push_back(schedule.text());
        }
    }
    return studies;
}

} // namespace bubblescope
