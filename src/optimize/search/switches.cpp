#include "optimize/search/switches.h"

#include "cluster/device.h"
#include "evaluate/evaluation.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "scenario/layering.h"

#include <array>
#include <limits>

namespace bubblescope {
namespace {

struct Switch {
    bool Switches::*isOpen;
    std::string_view key;
    bool (*hasTraffic)(const Parallel&);
    bool (*isGiven)(const Training&);
    void (*set)(Training&, std::optional<bool>);
};

bool hasExpertTraffic(const Parallel& parallel) {
    return *parallel.ep > 1;
}

/// The dispatcher is first, as the overlap of its traffic may need it.
constexpr std::array allSwitches{
    Switch{&Switches::deepEp, "training.moe_dispatcher", hasExpertTraffic,
           [](const Training& training) { return training.moeDispatcher.isGiven(); },
           [](Training& training, std::optional<bool> isOn) {
               training.moeDispatcher.reset();
               if (isOn == true) {
                   training.moeDispatcher = MoeDispatcher::DeepEp;
               }
           }},
    Switch{&Switches::expertOverlap, "training.overlap.ep", hasExpertTraffic,
           [](const Training& training) { return training.overlap.ep.has_value(); },
           [](Training& training, std::optional<bool> isOn) { training.overlap.ep = isOn; }},
    Switch{&Switches::tensorOverlap, "training.overlap.tp", [](const Parallel& parallel) { return *parallel.tp > 1; },
           [](const Training& training) { return training.overlap.tp.has_value(); },
           [](Training& training, std::optional<bool> isOn) { training.overlap.tp = isOn; }},
    Switch{&Switches::dataOverlap, "training.overlap.dp",
           [](const Parallel& parallel) { return *parallel.dp > 1 || *parallel.cp > 1; },
           [](const Training& training) { return training.overlap.dp || training.overlap.gather; },
           [](Training& training, std::optional<bool> isOn) {
               training.overlap.dp = isOn;
               training.overlap.gather.reset();
           }}};

double stepTimeIfItFits(const Scenario& scenario) {
    const Evaluation evaluation = evaluate(scenario, {TimelineDetail::FiguresOnly});
    const StageCosts limit{.memoryLimit = evaluation.memoryToFill(), .reserve = evaluation.costs.reserve};
    return limit.excess(evaluation.analysis.peakMemory()) <= 0 ? evaluation.analysis.stepTime
                                                               : std::numeric_limits<double>::infinity();
}

} // namespace

Switches takeOpenSwitches(Scenario& scenario) {
    constexpr int hopper = 9;
    const Framework* framework = frameworkOf(scenario);
    if (framework == nullptr || costSourceOf(scenario) != CostSource::Model ||
        (scenario.launch && *scenario.launch->otherRelease)) {
        return {};
    }
    Switches open = framework->switches;
    const Device device = deviceIfKnown(scenario.cluster);
    open.deepEp = open.deepEp && device.library == CollectiveLibrary::Nccl && device.computeCapability >= hopper;
    for (const Switch& each : allSwitches) {
        open.*each.isOpen = open.*each.isOpen && (!each.isGiven(scenario.training) ||
                                                  (*scenario.search.free && !originOf(scenario, each.key).isUser()));
        if (open.*each.isOpen) {
            each.set(scenario.training, std::nullopt);
        }
    }
    return open;
}

void turnOn(Switches open, Scenario& scenario) {
    std::optional<std::size_t> errors;
    for (const Switch& each : allSwitches) {
        if (!(open.*each.isOpen) || !each.hasTraffic(scenario.parallel)) {
            continue;
        }
        errors = errors ? errors : keysAgainstLaunch(scenario).size();
        each.set(scenario.training, true);
        if (const std::size_t now = keysAgainstLaunch(scenario).size(); now > errors) {
            each.set(scenario.training, std::nullopt);
        } else {
            errors = now;
        }
    }
}

void keepOnlyGains(Switches open, Scenario& scenario) {
    std::optional<double> stepTime;
    open.dataOverlap = false; // It costs nothing to have.
    for (const Switch& each : allSwitches) {
        if (!(open.*each.isOpen) || !each.isGiven(scenario.training)) {
            continue;
        }
        Scenario plainer = scenario;
        each.set(plainer.training, std::nullopt);
        mendLaunch(plainer, frameworkOf(plainer));
        stepTime = stepTime ? stepTime : stepTimeIfItFits(scenario);
        if (const double without = stepTimeIfItFits(plainer);
            without <= stepTime && keysAgainstLaunch(plainer).empty()) {
            scenario = std::move(plainer);
            stepTime = without;
        }
    }
}

} // namespace bubblescope
