#include "optimize/scale/scaling.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "setup/pricing_gaps.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr std::size_t mostScaledRuns = 64;

/// A price, a calibration and a limit of memory belong to the scenario's own device.
Scenario onDevice(Scenario scenario, const DeviceChoice& choice) {
    const std::string preset = devicePreset(choice.preset).key;
    if (scenario.cluster.device && devicePreset(*scenario.cluster.device).key != preset) {
        scenario.cluster = {.parameterSync = scenario.cluster.parameterSync};
        scenario.run.pricePerDeviceHour.reset();
        scenario.estimator.calibration = {};
        scenario.memoryLimit.reset();
    }
    scenario.run.pricePerDeviceHour = choice.price ? choice.price : scenario.run.pricePerDeviceHour;
    return withSetting(scenario, "cluster.device", preset);
}

/// The batch is the job's, so it is written down before the devices change.
Scenario withBatchFixed(Scenario scenario) {
    if (!scenario.training.globalBatch && scenario.parallel.microbatches &&
        (scenario.parallel.dp.isGiven() || scenario.cluster.devices)) {
        const Layout own = resolveLayout(scenario);
        scenario = withSetting(scenario, "training.global_batch",
                               std::int64_t{own.dp} * own.shape.microbatches * *scenario.training.microBatch);
    }
    scenario.search.free = true;
    scenario.search.results = 2;
    return scenario;
}

} // namespace

std::string ScaledRun::name() const {
    return fmt::format("{} {}", devices, device);
}

const ScaledRun* Scaling::cheapest() const {
    const bool hasPrices = std::ranges::all_of(
        runs, [](const ScaledRun& run) { return !run.best || (run.best->budget && run.best->budget->cost); });
    const auto priceOf = [&](const ScaledRun& run) {
        return hasPrices ? *run.best->budget->cost : run.best->budget->deviceHours;
    };
    const ScaledRun* found = nullptr;
    for (const ScaledRun& run : runs) {
        if (run.best && run.best->budget && run.best->budget->days <= withinDays.value_or(run.best->budget->days) &&
            (found == nullptr || priceOf(run) < priceOf(*found))) {
            found = &run;
        }
    }
    return found;
}

std::string Scaling::summary() const {
    const auto fewest =
        std::ranges::min_element(runs, {}, [](const ScaledRun& run) { return std::pair(!run.best, run.devices); });
    if (fewest == runs.end() || !fewest->best) {
        return "The job fits on none of these. Try more devices.";
    }
    const std::string text = fmt::format("Of these, the fewest devices that fit are {}.", fewest->name());
    const std::string deadline = withinDays ? fmt::format(" within {} days", formatNumber(*withinDays)) : "";
    if (const ScaledRun* run = cheapest()) {
        const Budget& budget = *run->best->budget;
        const bool isClose = withinDays && budget.days * budget.range.high > *withinDays;
        return fmt::format("{} The cheapest way to finish{} is {}: {} days and {}.{}{}", text, deadline, run->name(),
                           formatNumber(budget.days),
                           budget.cost ? "a cost of " + formatCount(*budget.cost)
                                       : formatCount(budget.deviceHours) + " device-hours",
                           isClose ? fmt::format(" At the top of its range it takes {} days.",
                                                 formatNumber(budget.days * budget.range.high))
                                   : "",
                           terms);
    }
    return text +
           (fewest->best->budget ? fmt::format(" None finishes{}.", deadline)
                                 : " Set training.token_budget for days and cost.") +
           terms;
}

Scaling scale(const Scenario& scenario, const ScalingRequest& request, const Progress& progress) {
    std::vector<Scenario> kinds;
    std::ranges::transform(
        request.devices, std::back_inserter(kinds),
        [base = withBatchFixed(scenario)](const DeviceChoice& choice) { return onDevice(base, choice); });
    if (kinds.empty()) {
        kinds.push_back(withBatchFixed(scenario));
    }
    const std::size_t total = kinds.size() * request.counts.size();
    if (total == 0 || total > mostScaledRuns) {
        refuse("--devices", "asks for {} searches. Give counts and devices for 1 to {}.", total, mostScaledRuns);
    }
    if (request.withinDays && !scenario.training.tokenBudget) {
        refuse("training.token_budget",
               "is missing, so no run has a length in days. Give the tokens of the whole run, such as 1e12.");
    }
    Scaling scaling{.withinDays = request.withinDays};
    for (const Scenario& kind : kinds) {
        std::optional<double> firstWork;
        for (const int count : request.counts) {
            progress.report(static_cast<double>(scaling.runs.size()) / static_cast<double>(total),
                            "Searching " + counted(count, "device"));
            ScaledRun& run = scaling.runs.emplace_back(
                ScaledRun{kind.cluster.device ? devicePreset(*kind.cluster.device).key : "of your devices", count});
            const SearchResult result =
                search(withSetting(kind, "cluster.devices", count), {.progress = {progress.stop}});
            progress.throwIfCancelled();
            if (result.layouts.empty()) {
                run.objection = result.diagnostics.empty() ? "no layout divides the batch and the devices."
                                                           : result.diagnostics.front().message;
                continue;
            }
            run.best = result.layouts.front();
            run.best->scenario.search = scenario.search;
            firstWork = firstWork.value_or(run.best->stepTime * count);
            run.efficiency = *firstWork / (run.best->stepTime * count);
            scaling.terms = (kinds.size() == 1 ? result.terms : "") + leftOutRemark(scenario);
        }
    }
    return scaling;
}

std::vector<int> deviceCountsIn(std::string_view text) {
    std::vector<int> counts;
    for (const std::string_view word : splitAt(text, ",; ")) {
        const auto count = parseInteger(word);
        if (!word.empty() && (count.value_or(0) < 1 || *count > limits::devices || word.starts_with('0'))) {
            refuse("--devices", "'{}' is no count from 1 to {}. Write them as in 64,128,1024.", excerpt(word),
                   limits::devices);
        }
        if (count) {
            counts.push_back(static_cast<int>(*count));
        }
    }
    return counts;
}

std::vector<DeviceChoice> deviceChoicesIn(std::string_view text) {
    std::vector<DeviceChoice> choices;
    for (const std::string_view item : splitAt(text, ",;")) {
        const auto parts = splitAt(item, "=");
        const auto price = parts.size() == 2 ? parseNumber(trimmed(parts[1])) : std::nullopt;
        if ((parts.size() > 1 && !(price >= 0.0 && price <= 1e9)) || parseNumber(trimmed(item))) {
            refuse("--on",
                   "'{}' is no device with a price for an hour. Write them as in h100-80g=2.5,b200=4, with decimal "
                   "points.",
                   excerpt(item));
        }
        if (!trimmed(item).empty()) {
            choices.push_back({devicePreset(parts[0]).key, price});
        }
    }
    return choices;
}

} // namespace bubblescope
