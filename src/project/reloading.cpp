#include "project/reloading.h"

#include "project/kept_variables.h"
#include "project/loader.h"
#include "scenario/layering.h"
#include "scenario/removals.h"
#include "scenario/scenario_json.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

/// The settings, with their origins, that the user or an optimiser gave.
Json settingsFromNoFile(const Scenario& scenario) {
    const Json settings = writeSettings(scenario);
    Json kept = Json::object();
    for (const std::string& key : leafKeys(settings)) {
        const Origin origin = originOf(scenario, key);
        const auto isItsFile = [&](const std::string& file) {
            return origin.isFrom(std::filesystem::path(file).filename().string());
        };
        if (key != "unpriced" && origin != Origin() && std::ranges::none_of(scenario.provenance.files, isItsFile)) {
            kept[pointerTo(key)] = valueAt(settings, key);
            kept["provenance"]["origins"][key] = origin.text();
        }
    }
    return kept;
}

std::string keysInWords(const std::set<std::string>& keys) {
    const std::size_t named = std::min<std::size_t>(keys.size(), 6);
    const std::string text = fmt::format("{}", fmt::join(keys.begin(), std::next(keys.begin(), named), ", "));
    return named < keys.size() ? fmt::format("{} and {} more", text, keys.size() - named) : text;
}

} // namespace

Scenario reloaded(const Scenario& scenario, const Progress& progress) {
    const Json kept = settingsFromNoFile(scenario);
    const Provenance& provenance = scenario.provenance;
    // They go below as well, for the importers that look at the other layers.
    const Project project = load({.files = {provenance.files.begin(), provenance.files.end()},
                                  .variables = variablesOf(provenance),
                                  .base = layered({}, kept),
                                  .progress = progress});
    const auto same = project.scenarios.size() == 1
                          ? project.scenarios.begin()
                          : std::ranges::find(project.scenarios, scenario.name, &Scenario::name);
    if (same == project.scenarios.end()) {
        refuse("", "the files hold several scenarios, and none is called '{}'. Open them beside this one instead.",
               scenario.name);
    }
    return withoutKeys(layered(*same, kept), removedKeys(scenario));
}

std::set<std::string> changedKeys(const Scenario& before, const Scenario& after) {
    const Json old = writeSettings(before);
    const Json fresh = writeSettings(after);
    std::set<std::string> changed;
    for (const Json* settings : {&old, &fresh}) {
        std::ranges::copy_if(leafKeys(*settings), std::inserter(changed, changed.end()),
                             [&](const std::string& key) { return valueAt(old, key) != valueAt(fresh, key); });
    }
    return changed;
}

std::string reloadInWords(const Scenario& before, const Scenario& after) {
    const std::set<std::string> changed = changedKeys(before, after);
    const std::set<std::string> removed = removedKeys(after);
    return (changed.empty() ? "The source files give the same settings as before."
                            : fmt::format("The source files changed {}.", keysInWords(changed))) +
           (removed.empty() ? "" : fmt::format(" Unset by you, and left so: {}.", keysInWords(removed)));
}

bool belongsOver(const Scenario& alone, const Scenario& current) {
    const CostSource source = costSourceOf(alone);
    const CostSource currentSource = costSourceOf(current);
    if (source == CostSource::None || currentSource == CostSource::None) {
        return true;
    }
    if (alone.measured && alone.measured->trace) {
        return false;
    }
    const auto hasLayout = [](const Scenario& scenario) { return scenario.parallel != Parallel(); };
    const auto hasWholeModel = [](const Scenario& scenario) {
        return !scenario.model || (scenario.model->layers && scenario.model->hidden);
    };
    // A model and a training config complete each other, in either order.
    return source == currentSource &&
           (!hasLayout(alone) || !hasLayout(current) || hasWholeModel(alone) != hasWholeModel(current));
}

} // namespace bubblescope
