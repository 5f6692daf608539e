#include "gui/reloading.h"

#include "gui/setting_text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <QObject>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

/// The settings, with their origins, that the user or an optimiser gave.
Json settingsFromNoFile(const Scenario& scenario) {
    const Json settings = writeSettings(scenario);
    Json kept = Json::object();
    for (const std::string& key : leafKeys(settings)) {
        const std::string origin = originOf(scenario, key);
        const auto isItsFile = [&](const std::string& file) {
            const std::string name = std::filesystem::path(file).filename().string();
            return origin == name || origin.starts_with(name + ':');
        };
        if (origin != "default" && std::ranges::none_of(scenario.provenance.files, isItsFile)) {
            kept[pointerTo(key)] = valueAt(settings, key);
            kept["provenance"]["origins"][key] = origin;
        }
    }
    return kept;
}

/// A removal is recorded as an origin of the user's for a key without a value, which a project file keeps.
std::set<std::string> removedKeys(const Scenario& scenario) {
    const Json settings = writeSettings(scenario);
    std::set<std::string> keys;
    for (const auto& [key, origin] : scenario.provenance.origins) {
        if (origin == userOrigin && valueAt(settings, key).is_null()) {
            keys.insert(key);
        }
    }
    return keys;
}

/// A section that loses its last key goes too: an empty one would still say where the costs come from.
Scenario withoutKeys(const Scenario& scenario, const std::set<std::string>& removed) {
    const std::vector<std::string> given = leafKeys(writeSettings(scenario));
    const auto keepsAKey = [&](const std::string& section) {
        return std::ranges::any_of(
            given, [&](const std::string& key) { return isKeyWithin(key, section) && !removed.contains(key); });
    };
    Json patch = Json::object();
    for (const std::string& key : given) {
        if (removed.contains(key)) {
            std::size_t end = key.find('.');
            while (end != std::string::npos && keepsAKey(key.substr(0, end))) {
                end = key.find('.', end + 1);
            }
            patch[pointerTo(key.substr(0, end))] = nullptr;
        }
    }
    Scenario result = layered(scenario, patch);
    for (const std::string& key : removed) {
        result.provenance.origins[key] = userOrigin;
    }
    return result;
}

QString keysInWords(const std::set<std::string>& keys) {
    constexpr qsizetype mostNamed = 6;
    QStringList names;
    std::ranges::transform(keys, std::back_inserter(names), QString::fromStdString);
    const QString named = names.mid(0, mostNamed).join(", ");
    return names.size() > mostNamed
               ? QObject::tr("%1 and %2 more").arg(named, QString::number(names.size() - mostNamed))
               : named;
}

} // namespace

Scenario withRemovalsRecorded(Scenario after, const Scenario& before) {
    if (before.provenance.files.empty() || before.provenance.files != after.provenance.files) {
        return after;
    }
    std::set<std::string> keys = removedKeys(before);
    std::ranges::copy(leafKeys(writeSettings(before)), std::inserter(keys, keys.end()));
    const Json settings = writeSettings(after);
    for (const std::string& key : keys) {
        if (valueAt(settings, key).is_null()) {
            after.provenance.origins[key] = userOrigin;
        }
    }
    return after;
}

Scenario reloaded(const Scenario& scenario, const Progress& progress) {
    const Json kept = settingsFromNoFile(scenario);
    const Provenance& provenance = scenario.provenance;
    // They go below as well, for the importers that look at the other layers.
    const Project project = load({.files = {provenance.files.begin(), provenance.files.end()},
                                  .variables = provenance.variables,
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

QString reloadInWords(const Scenario& before, const Scenario& after) {
    const Json old = writeSettings(before);
    const Json fresh = writeSettings(after);
    std::set<std::string> changed;
    for (const Json* settings : {&old, &fresh}) {
        std::ranges::copy_if(leafKeys(*settings), std::inserter(changed, changed.end()),
                             [&](const std::string& key) { return valueAt(old, key) != valueAt(fresh, key); });
    }
    const QString text = changed.empty() ? QObject::tr("The source files give the same settings as before.")
                                         : QObject::tr("The source files changed %1.").arg(keysInWords(changed));
    const std::set<std::string> removed = removedKeys(after);
    return removed.empty() ? text : text + QObject::tr(" Unset by you, and left so: %1.").arg(keysInWords(removed));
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
