#include "optimize/search/search.h"

#include "base/parallel_for.h"
#include "base/text.h"
#include "evaluate/explanation.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "optimize/balance/balance.h"
#include "optimize/search/survey.h"
#include "optimize/search/switches.h"
#include "optimize/target.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "setup/pricing_gaps.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace bubblescope {
namespace {

constexpr std::size_t balancedLayouts = 6;
constexpr double balancingEffort = 0.08;

/// The found scenario, with the origins of the values that it kept from the original.
Scenario withSearchOrigins(Scenario found, const Scenario& original) {
    const Json before = writeSettings(original);
    const Json after = writeSettings(found);
    found.provenance = original.provenance;
    if (found.launch && original.launch) {
        found.launch->pricedOptions = original.launch->pricedOptions;
    }
    found.provenance.origins.clear();
    for (const std::string& key : leafKeys(after)) {
        found.provenance.origins[key] =
            valueAt(before, key) == valueAt(after, key) ? originOf(original, key) : Origin::optimizer("search");
    }
    std::erase_if(found.provenance.notes, [](const ImportNote& note) {
        return note.key.starts_with("parallel") || note.key.starts_with("training.overlap") ||
               note.key.starts_with("training.recompute");
    });
    return found;
}

FoundLayout foundLayoutOf(Scenario scenario, bool balanced) {
    const Evaluation evaluation = evaluate(scenario, {TimelineDetail::FiguresOnly});
    FoundLayout found{std::move(scenario), evaluation.analysis.stepTime, evaluation.analysis.peakMemory(),
                      evaluation.analysis.bubbleShareOfStep(), balanced};
    found.launchProblems = launchErrors(found.scenario);
    found.fits = evaluation.analysis.fits;
    if (const auto explanation = explain(evaluation)) {
        found.interval = explanation->interval;
        found.throughput = explanation->throughput;
        found.budget = budgetOf(evaluation, explanation);
        for (const RankSplit& rank : explanation->ranks) {
            using enum Traffic;
            const std::array uses{rank.forward + rank.backward + rank.optimizer,
                                  rank.recompute,
                                  rank.bubble,
                                  rank.traffic[Data],
                                  rank.traffic[Tensor],
                                  rank.traffic[Expert],
                                  rank.traffic[Context],
                                  rank.traffic[Pipeline]};
            std::ranges::transform(found.useOfTime, uses, found.useOfTime.begin(),
                                   [&](double mean, double time) { return mean + time / evaluation.layout.pp(); });
        }
    }
    if (evaluation.costs.memoryLimit) {
        found.spareMemory = -evaluation.costs.excess(found.peakMemory);
    }
    return found;
}

void balanceBest(std::vector<FoundLayout>& layouts, const LayoutSpace& space, const Progress& progress) {
    const std::size_t count = std::min(balancedLayouts, layouts.size());
    for (std::size_t index = 0; index < count; ++index) {
        const Scenario& scenario = layouts[index].scenario;
        const auto fixedMode =
            space.pinsRecompute() ? std::optional(modeOfPolicy(*scenario.training.recompute)) : std::nullopt;
        BalanceResult result =
            balance(scenario, {.target = layouts[index].launchProblems.empty() ? frameworkOf(scenario) : nullptr,
                               .fixedMode = fixedMode,
                               .effort = balancingEffort,
                               .findsBound = false,
                               .progress = {progress.stop}});
        if (result.fits && result.keepsMargin && result.stepTime < layouts[index].stepTime * (1 - 1e-4) &&
            launchErrors(result.scenario).size() <= layouts[index].launchProblems.size()) {
            Training& training = result.scenario.training;
            if (!asksForMode(training, RecomputeMode::Select) && !asksForMode(training, RecomputeMode::Both)) {
                training.recomputeModules.clear();
                result.scenario.provenance.origins.erase("training.recompute_modules");
            }
            layouts[index] = foundLayoutOf(std::move(result.scenario), true);
        }
        progress.report(0.8 + 0.2 * static_cast<double>(index + 1) / static_cast<double>(count), "Balancing the best");
    }
}

auto choiceOf(const FoundLayout& layout) {
    const Parallel& parallel = layout.scenario.parallel;
    return std::tuple(*parallel.tp, *parallel.cp, *parallel.pp, *parallel.ep, parallel.schedule);
}

/// The layouts are in order of time.
void markTies(std::vector<FoundLayout>& layouts) {
    const auto end = std::ranges::find_if(layouts, [&](const FoundLayout& layout) {
        return !layout.interval || layout.stepTime > layouts.front().stepTime * (1 + shippedFit().pairError);
    });
    const std::span close(layouts.begin(), end);
    if (close.size() > 1) {
        std::ranges::for_each(close, [](FoundLayout& layout) { layout.tied = true; });
        std::ranges::min_element(close, {}, [](const FoundLayout& layout) {
            return std::tuple(!layout.launchProblems.empty(), layout.interval->atRisk, layout.interval->stepTime.high);
        })->preferred = true;
    }
}

void rankAndMarkFront(std::vector<FoundLayout>& layouts) {
    std::ranges::stable_sort(layouts, {},
                             [](const FoundLayout& layout) { return std::pair(layout.stepTime, layout.peakMemory); });
    std::vector<FoundLayout> listed;
    double leastMemory = std::numeric_limits<double>::infinity();
    for (FoundLayout& layout : layouts) {
        layout.onParetoFront = layout.peakMemory < leastMemory;
        leastMemory = std::min(leastMemory, layout.peakMemory);
        // Balancing can take away the memory that set a variant apart from a faster one of the same layout.
        if (layout.onParetoFront || std::ranges::find(listed, choiceOf(layout), choiceOf) == listed.end()) {
            listed.push_back(std::move(layout));
        }
    }
    layouts = std::move(listed);
    markTies(layouts);
}

Diagnostic noLayoutFits(const LayoutSpace& space, const Candidate& nearest) {
    const Evaluation evaluation = evaluate(scenarioOf(space, nearest), {TimelineDetail::FiguresOnly});
    const int fullest = evaluation.analysis.fullestRank();
    const double peak = evaluation.analysis.peakMemory();
    StageCosts costs = evaluation.costs;
    costs.memoryLimit = evaluation.memoryToFill();
    const Sizing& sizing = *nearest.sizing;
    return warning(
        "memory_limit",
        "no layout fits. The leanest found (dp {}, tp {}, cp {}, pp {}, ZeRO {}, recompute {}) is {} over the limit of "
        "{} on rank {}. Use about {:.1f} times the devices, or a device with more memory, or free pinned values{}.",
        sizing.dp, sizing.tp, sizing.cp, sizing.pp, sizing.zeroStage, nameOf(nearest.recompute->policy),
        formatMemory(costs.excess(peak), costs.units), formatMemory(*costs.memoryLimit, costs.units), fullest,
        std::ceil(10 * costs.reserve.needed(peak) / *costs.memoryLimit) / 10,
        evaluation.memoryMargin > 0 ? ", or lower memory_margin" : "");
}

/// With the cause that is commonest in a sample of the layouts.
Diagnostic noLayoutLaunches(const LayoutSpace& space, const Scenario& scenario) {
    std::map<std::string, std::pair<int, std::string>> causes;
    const auto& sizings = space.sizings();
    for (std::size_t index = 0; index < sizings.size(); index += 1 + sizings.size() / 64) {
        const Scenario layout = space.scenarioOf(sizings[index], space.pipelinesOf(sizings[index]).front(),
                                                 space.recomputeChoices().front());
        for (const Diagnostic& error : launchErrors(layout)) {
            causes[error.key] = {causes[error.key].first + 1, error.message};
        }
    }
    const auto commonest = std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.second.first; });
    return warning("training.framework",
                   "no layout that fits would launch in {}. Name another framework, or explore with --framework any.{}",
                   scenario.training.framework.value_or("DeepSpeed"),
                   commonest == causes.end() ? "" : " A common cause: " + commonest->second.second);
}

/// Nothing unless the scenario has a whole layout of its own, which runs.
std::optional<Analysis> ownAnalysis(const Scenario& scenario, const Progress& progress) {
    if (!scenario.parallel.pp.isGiven() || !scenario.parallel.tp.isGiven()) {
        return std::nullopt;
    }
    try {
        const Evaluation own = evaluate(scenario, {TimelineDetail::FiguresOnly, nullptr, {progress.stop}});
        return own.deadlock ? std::nullopt : std::optional(own.analysis);
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

Diagnostic bestWouldNotLaunch(const SearchResult& result, const std::string& framework) {
    const auto launchable =
        std::ranges::find_if(result.layouts, [](const FoundLayout& layout) { return layout.launchProblems.empty(); });
    return warning("search.launchable_only",
                   "the best layout would not launch in {}{}. Unset this to search only those that would.", framework,
                   launchable == result.layouts.end()
                       ? ""
                       : "; the fastest listed that would takes " + formatTime(launchable->stepTime, result.units));
}

void describeBest(SearchResult& result, bool launchableOnly) {
    const FoundLayout& layout = result.layouts.front();
    const Evaluation best = evaluate(layout.scenario, {TimelineDetail::FiguresOnly});
    result.units = best.costs.units;
    result.memoryLimit = best.costs.allocatable();
    result.diagnostics = best.diagnostics;
    result.terms = termsOfPlan(layout.scenario, launchableOnly ? best.framework : nullptr, best);
    if (const auto explanation = explain(best)) {
        result.trust = explanation->trust;
    }
    if (const auto& framework = layout.scenario.training.framework; framework && !layout.launchProblems.empty()) {
        result.diagnostics.push_back(bestWouldNotLaunch(result, *framework));
    }
}

void describeSearch(SearchResult& result, const Scenario& scenario, const Progress& progress) {
    if (const auto own = ownAnalysis(scenario, progress)) {
        result.originalStepTime = own->stepTime;
        result.originalFits = own->fits;
    }
    if (!result.layouts.empty()) {
        describeBest(result, *scenario.search.launchableOnly);
    }
    if (result.dropped.contains(droppedForTime)) {
        result.diagnostics.push_back(warning(
            "", "the time limit ended the search early, so a faster layout may exist. Raise it, or bound some axes."));
    }
}

void countOutcomes(SearchResult& result, const Tally& tally) {
    result.dropped = tally.dropped;
    result.simulated = tally.simulated;
    result.boundedSingly = tally.bounded;
    for (const char* reason : {droppedForMemory, droppedAsSlower, droppedAsUnlaunchable}) {
        result.evaluated += result.dropped[reason];
    }
    // Every simulated layout was counted as slower; the listed ones are not.
    result.dropped[droppedAsSlower] -= std::min(result.dropped[droppedAsSlower], std::ssize(result.layouts));
    std::erase_if(result.dropped, [](const auto& entry) { return entry.second == 0; });
}

Scenario searchedFormOf(const Scenario& scenario) {
    return *scenario.search.launchableOnly ? withFrameworkNamed(scenario) : scenario;
}

} // namespace

std::string SearchResult::summary() const {
    const std::string counts = fmt::format("{} layout{} priced, {} of them simulated.", fmt::group_digits(evaluated),
                                           evaluated == 1 ? "" : "s", fmt::group_digits(simulated));
    if (layouts.empty()) {
        return counts + " None is left.";
    }
    const double best = layouts.front().stepTime;
    const auto preferred = std::ranges::find_if(layouts, &FoundLayout::preferred);
    const std::string ties =
        preferred == layouts.end()
            ? ""
            : fmt::format(" The first {} are too close to tell apart, and the safest of those takes {}.",
                          std::ranges::count_if(layouts, &FoundLayout::tied), formatTime(preferred->stepTime, units));
    return fmt::format("{} The best takes {}{}{}.{}{}{}", counts, formatTime(best, units),
                       originalStepTime ? comparedWith(best, *originalStepTime, units) : "",
                       originalFits ? "" : ", which does not fit", ties, terms,
                       leftOutRemark(layouts.front().scenario));
}

std::size_t SearchResult::recommended() const {
    const auto preferred = std::ranges::find_if(layouts, &FoundLayout::preferred);
    return preferred == layouts.end() ? 0 : preferred - layouts.begin();
}

std::string SearchResult::whyBest() const {
    if (layouts.size() < 2) {
        return {};
    }
    auto saved = layouts[1].useOfTime;
    std::ranges::transform(saved, layouts[0].useOfTime, saved.begin(), std::minus());
    const auto [worst, best] = std::ranges::minmax_element(saved);
    const auto nameAt = [&](auto place) { return useOfTimeNames.at(place - saved.begin()); };
    if (*best < 1e-4 * layouts[0].stepTime) {
        return "The first two plans use their time alike.";
    }
    return fmt::format(
        "The first plan beats the second mainly by {} less {} in each step{}.", formatTime(*best, units), nameAt(best),
        -*worst > 0.1 * *best ? fmt::format(", though it has {} more {}", formatTime(-*worst, units), nameAt(worst))
                              : "");
}

std::string layoutInWords(const Scenario& scenario) {
    const Layout layout = resolveLayout(scenario);
    std::string words;
    for (const auto& [name, size] :
         {std::pair{"tp", layout.tp}, {"cp", layout.cp}, {"ep", layout.ep}, {"pp", layout.pp()}}) {
        words += size > 1 ? fmt::format("{} {}, ", name, size) : "";
    }
    return words + (layout.vpp() > 1 ? fmt::format("{} chunks, ", layout.vpp()) : "") + fmt::format("dp {}", layout.dp);
}

SearchResult search(const Scenario& given, const SearchOptions& options) {
    const Cluster& cluster = given.cluster;
    for (const auto& [key, isGiven] : {std::pair{"cluster.slowdown", !cluster.slowdown.empty()},
                                       {"cluster.link_slowdown", !cluster.linkSlowdown.empty()},
                                       {"cluster.device_per_rank", !cluster.devicePerRank.empty()}}) {
        if (isGiven) {
            refuse(key, "describes the ranks of one layout, which a search would change. Remove it, or use balance to "
                        "work around those ranks.");
        }
    }
    const Scenario scenario = searchedFormOf(given);
    const LayoutSpace space(scenario);
    requirePriced(scenario);
    const auto [ranking, tally] = surveyOf(space, scenario, options);
    const std::vector<Candidate>& kept = ranking.kept();
    SearchResult result{.layouts = std::vector<FoundLayout>(kept.size())};
    parallelFor(kept.size(), [&](std::size_t index) {
        Scenario found = scenarioOf(space, kept[index]);
        keepOnlyGains(space.openSwitches(), found);
        result.layouts[index] = foundLayoutOf(withSearchOrigins(std::move(found), scenario), false);
    });
    if (options.balancesBest && !space.pinsPlan()) {
        balanceBest(result.layouts, space, options.progress);
    }
    rankAndMarkFront(result.layouts);
    countOutcomes(result, tally);
    describeSearch(result, scenario, options.progress);
    if (result.layouts.empty() && tally.nearestMiss) {
        result.diagnostics.push_back(noLayoutFits(space, *tally.nearestMiss));
    }
    if (result.layouts.empty() && result.dropped.contains(droppedAsUnlaunchable)) {
        result.diagnostics.push_back(noLayoutLaunches(space, scenario));
    }
    if (space.sizings().size() == 1 && !*scenario.search.free) {
        result.diagnostics.push_back(
            warning("search.free", "the scenario's own values pin every size, so there was little to search. To try "
                                   "others, pass --free, or clear Keep the values set here."));
    }
    return result;
}

SavedSearch savedSearch(const Scenario& searched, const SearchResult& result) {
    SavedSearch saved{searched, {}, result.evaluated, result.simulated, result.dropped};
    for (const FoundLayout& layout : result.layouts) {
        saved.layouts.push_back({layout.scenario, layout.balanced});
        saved.layouts.back().settings.provenance = {};
    }
    return saved;
}

SearchResult restoredSearch(const SavedSearch& saved, const Progress& progress) {
    const Scenario searched = searchedFormOf(saved.of);
    SearchResult result{std::vector<FoundLayout>(saved.layouts.size()), saved.evaluated, saved.simulated, 0,
                        saved.dropped};
    parallelFor(saved.layouts.size(), [&](std::size_t index) {
        progress.throwIfCancelled();
        const auto& [settings, balanced] = saved.layouts[index];
        result.layouts[index] = foundLayoutOf(withSearchOrigins(settings, searched), balanced);
    });
    // Another release may estimate more memory than the one that searched.
    if (const auto overflowing = std::erase_if(result.layouts, [](const FoundLayout& found) { return !found.fits; })) {
        result.dropped[droppedForMemory] += static_cast<std::int64_t>(overflowing);
    }
    rankAndMarkFront(result.layouts);
    describeSearch(result, searched, progress);
    return result;
}

} // namespace bubblescope
