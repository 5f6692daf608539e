#include "optimize/compare/compare.h"

#include "base/text.h"
#include "evaluate/preparation.h"
#include "optimize/compare/best_split.h"
#include "optimize/compare/compare_adaptation.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "setup/pricing_gaps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

std::string differencesBetween(const Json& first, const Json& other) {
    constexpr std::size_t mostListed = 8;
    std::set<std::string> keys;
    for (const Json* settings : {&first, &other}) {
        for (std::string& key : leafKeys(*settings)) {
            if (key != "name" && !key.starts_with("measured.") && !isKeyWithin(key, "annotations") &&
                valueAt(first, key) != valueAt(other, key)) {
                keys.insert(std::move(key));
            }
        }
    }
    std::vector<std::string> listed;
    for (const std::string& key : keys) {
        if (listed.size() == mostListed) {
            listed.push_back(fmt::format("and {} more", keys.size() - mostListed));
            break;
        }
        const Json value = valueAt(other, key);
        listed.push_back(value.is_null() ? key + " unset" : fmt::format("{} = {}", key, excerpt(valueAsTyped(value))));
    }
    return listed.empty() ? "the same settings" : fmt::format("{}", fmt::join(listed, "; "));
}

Variant variantOf(const Evaluation& evaluation, std::string label) {
    if (evaluation.deadlock) {
        return {.label = std::move(label),
                .scenario = evaluation.scenario,
                .refusal = Diagnostic{Severity::Error, "order", evaluation.deadlock->description()}};
    }
    const Layout& layout = evaluation.layout;
    return {.label = std::move(label),
            .scenario = evaluation.scenario,
            .analysis = evaluation.analysis,
            .units = evaluation.costs.units,
            .memoryLimit = evaluation.costs.allocatable(),
            .samples =
                static_cast<double>(layout.shape.microbatches) * layout.dp * *evaluation.scenario.training.microBatch,
            .diagnostics = evaluation.diagnostics,
            .sequence = evaluation.scenario.model ? evaluation.scenario.training.seqLen : std::nullopt};
}

Comparison compareVariants(std::vector<Variant> variants) {
    if (variants.empty()) {
        return {};
    }
    const Json first = writeSettings(variants.front().scenario);
    for (Variant& variant : std::span(variants).subspan(1)) {
        variant.note = differencesBetween(first, writeSettings(variant.scenario));
    }
    return {.variants = std::move(variants)};
}

} // namespace

std::string Comparison::title() const {
    return kind == Kind::Sweep ? "Sweep of " + varied : varied + "s compared";
}

std::string_view Comparison::unitOfWork() const {
    std::set<std::optional<int>> lengths;
    std::set<double> batches;
    for (const Variant& variant : variants) {
        if (!variant.refusal) {
            lengths.insert(variant.sequence);
            batches.insert(variant.samples);
        }
    }
    if (lengths.size() > 1 && !lengths.contains(std::nullopt)) {
        return "token";
    }
    return batches.size() > 1 ? "sample" : "step";
}

double Comparison::timeFor(const Variant& variant, std::string_view unit) {
    return variant.analysis.stepTime / (unit == "step" ? 1 : variant.samples) /
           (unit == "token" ? variant.sequence.value_or(1) : 1);
}

const Variant* Comparison::best() const {
    const std::string_view unit = unitOfWork();
    const Variant* fastest = nullptr;
    for (const Variant& variant : variants) {
        if (!variant.refusal && variant.analysis.fits &&
            (fastest == nullptr ||
             (variant.units == fastest->units && timeFor(variant, unit) < timeFor(*fastest, unit) * (1 - 1e-7)))) {
            fastest = &variant;
        }
    }
    return fastest;
}

std::string Comparison::nameOf(const Variant& variant) const {
    return kind == Kind::Sweep ? fmt::format("{} = {}", shortName(), variant.label) : variant.label;
}

Scenario Comparison::scenarioOf(const Variant& variant) const {
    Scenario scenario = variant.scenario;
    scenario.name = nameOf(variant);
    return scenario;
}

std::string Comparison::summary() const {
    const Variant* fastest = best();
    if (fastest == nullptr) {
        return "None of them both runs and fits in memory.";
    }
    const Variant& first = variants.front();
    std::string sentence =
        fmt::format("The fastest{} is {}", fastest->memoryLimit ? " that fits" : "", nameOf(*fastest));
    if (fastest != &first && !first.refusal && first.units == fastest->units) {
        const double change = timeFor(*fastest, unitOfWork()) / timeFor(first, unitOfWork()) - 1;
        sentence += fmt::format(", with {} {} time per {} than {}", formatPercent(std::abs(change)),
                                change < 0 ? "less" : "more", unitOfWork(), nameOf(first));
    }
    const auto partial = std::ranges::find_if(
        variants, [](const Variant& each) { return !each.refusal && !namesLeftOut(each.scenario).empty(); });
    return sentence + '.' + (partial != variants.end() ? leftOutRemark(partial->scenario) : "");
}

Variant tryVariant(std::string label, const std::function<std::pair<Scenario, std::string>()>& make,
                   const Progress& progress) {
    progress.throwIfCancelled();
    try {
        const auto [scenario, note] = make();
        Variant variant =
            variantOf(evaluate(scenario, {.detail = TimelineDetail::FiguresOnly, .progress = {progress.stop}}), label);
        variant.note = note;
        return variant;
    } catch (const Refusal& refusal) {
        return {.label = std::move(label), .refusal = refusal.diagnostic()};
    }
}

Comparison compareSchedules(const Scenario& scenario, const std::vector<std::string>& names, const Progress& progress) {
    const Prepared base = prepare(resolve(scenario));
    requirePriced(scenario);
    constexpr double mostSynthesisedPasses = 20'000;
    const double passes = static_cast<double>(base.layout.placement().stages()) * base.layout.shape.microbatches;
    std::vector<const Schedule*> tried{base.layout.schedule};
    for (const std::string& name : names.empty() ? scheduleNames() : names) {
        const Schedule* schedule = &scheduleNamed(name);
        if (std::ranges::find(tried, schedule) == tried.end() &&
            (schedule->source != OrderSource::Custom || !names.empty())) {
            tried.push_back(schedule);
        }
    }
    std::vector<Variant> variants;
    for (const Schedule* schedule : tried) {
        const std::string name(schedule->name);
        progress.report(static_cast<double>(variants.size()) / static_cast<double>(tried.size()), name);
        const auto make = [&] {
            if (names.empty() && schedule->source == OrderSource::Synthesised && schedule != base.layout.schedule &&
                passes > mostSynthesisedPasses) {
                refuse("",
                       "an order this large takes long to synthesise, so {} is tried only when it is chosen by name.",
                       name);
            }
            const auto adapted = underSchedule(base, *schedule);
            return schedule == base.layout.schedule ? adapted : withBestSplit(adapted, progress);
        };
        variants.push_back(tryVariant(name, make, progress));
    }
    variants.front().note = "as set up";
    // The scenario's own schedule gets the same help as the others.
    if (auto own = withBestSplit({scenario, ""}, progress); !own.second.empty()) {
        variants.push_back(tryVariant(
            variants.front().label + ", balanced", [&] { return std::move(own); }, progress));
    }
    std::ranges::stable_sort(std::span(variants).subspan(1), {}, [](const Variant& variant) {
        // Times that differ by rounding alone keep the order of the list of schedules.
        return std::tuple(variant.refusal.has_value(), !variant.analysis.fits,
                          static_cast<float>(variant.analysis.stepTime));
    });
    return {Comparison::Kind::Schedules, "Schedule", std::move(variants)};
}

Comparison compareScenarios(const std::vector<Scenario>& scenarios, const Progress& progress) {
    std::vector<Variant> variants;
    for (const Scenario& scenario : scenarios) {
        const std::string label =
            scenario.name.empty() ? fmt::format("Scenario {}", variants.size() + 1) : scenario.name;
        progress.report(static_cast<double>(variants.size()) / static_cast<double>(scenarios.size()), label);
        variants.push_back(tryVariant(
            label, [&] { return std::pair(scenario, std::string()); }, progress));
        variants.back().scenario = scenario;
    }
    return compareVariants(std::move(variants));
}

Comparison compareEvaluations(const std::vector<std::shared_ptr<const Evaluation>>& evaluations) {
    std::vector<Variant> variants(evaluations.size());
    std::ranges::transform(evaluations, variants.begin(),
                           [](const auto& each) { return variantOf(*each, titleOf(*each)); });
    return compareVariants(std::move(variants));
}

std::vector<std::shared_ptr<const Evaluation>> evaluateAll(const std::vector<Scenario>& scenarios,
                                                           const Progress& progress) {
    constexpr std::size_t mostStacked = 24;
    if (scenarios.size() > mostStacked) {
        refuse("", "{} timelines are too many for one chart. Choose at most {}.", scenarios.size(), mostStacked);
    }
    std::vector<std::shared_ptr<const Evaluation>> evaluations;
    for (const Scenario& scenario : scenarios) {
        progress.report(static_cast<double>(evaluations.size()) / static_cast<double>(scenarios.size()), scenario.name);
        evaluations.push_back(std::make_shared<const Evaluation>(evaluate(scenario, {.progress = {progress.stop}})));
        progress.throwIfCancelled();
    }
    return evaluations;
}

std::string valueAsTyped(const Json& value) {
    if (value.is_number_float()) {
        return fmt::format("{:.12g}", value.get<double>());
    }
    return value.is_string() ? value.get<std::string>() : value.dump();
}

} // namespace bubblescope
