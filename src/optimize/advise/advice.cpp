#include "optimize/advise/advice.h"

#include "base/parallel_for.h"
#include "base/text.h"
#include "frameworks/registry.h"
#include "optimize/advise/changes.h"
#include "optimize/advise/trials.h"
#include "optimize/balance/balance.h"
#include "optimize/search/search.h"
#include "optimize/target.h"
#include "setup/pricing_gaps.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::size_t mostSuggestions = 8;

std::string inLowerCase(std::string title) {
    return title.replace(0, 1, lowerCase(title.substr(0, 1)));
}

std::vector<int> neighboursOf(int size) {
    return size % 2 == 0 ? std::vector{size / 2, size, size * 2} : std::vector{size, size * 2};
}

/// It names the framework, since that may be an assumed one.
std::string faultOf(const Evaluation& plan) {
    return !plan.analysis.fits         ? "The job does not fit"
           : plan.framework != nullptr ? fmt::format("{} would not launch the job", plan.framework->title)
                                       : "The job would not launch";
}

class Adviser {
public:
    Adviser(const Scenario& given, const Progress& progress)
        : m_named(costSourceOf(given) == CostSource::Model ? withFrameworkNamed(given) : given),
          m_plan(evaluate(m_named, {TimelineDetail::FiguresOnly, nullptr, {progress.stop}})),
          m_trials(given, m_plan, progress), m_progress(progress) {
        if (m_plan.deadlock) {
            refuse("order", "{}", m_plan.deadlock->description());
        }
        m_advice = {.stepTime = m_plan.analysis.stepTime,
                    .units = m_plan.costs.units,
                    .mends = m_trials.mends(),
                    .knowsMemory = m_plan.costs.memoryLimit.has_value(),
                    .knowsLaunch = m_plan.framework != nullptr,
                    .robustness = robustnessOf(m_plan),
                    .terms = termsOfPlan(m_named, m_plan.framework, m_plan) + leftOutRemark(given),
                    .fault = faultOf(m_plan)};
    }

    void trySingleChanges() {
        m_changes = quickChangesOf(m_plan);
        m_changes.push_back({"launch", "Set what the framework asks for", std::identity()});
        std::vector<std::optional<Suggestion>> judged(m_changes.size());
        parallelFor(m_changes.size(), [&](std::size_t index) {
            judged[index] = m_trials.judge(m_changes[index].title, [&] { return m_changes[index].apply(m_named); });
        });
        const bool needsOnlyMending = judged.back().has_value();
        std::map<std::string, std::size_t> bestOfTopic;
        for (std::size_t index = 0; index < judged.size(); ++index) {
            // Once the launch's own settings mend the plan, another change must also gain something.
            if (judged[index] && (!needsOnlyMending || index + 1 == judged.size() ||
                                  judged[index]->change < judged.back()->change - leastAdvisedGain)) {
                std::size_t& best = bestOfTopic.try_emplace(m_changes[index].topic, index).first->second;
                best = judged[index]->change < judged[best]->change ? index : best;
            }
        }
        for (const auto& [topic, index] : bestOfTopic) {
            if (m_changes[index].altersTraining) {
                m_advice.altering.push_back(*judged[index]);
            } else {
                m_advice.suggestions.push_back(*judged[index]);
                m_topics.emplace(m_changes[index].title, topic);
            }
        }
    }

    /// From the best single change, it adds whichever change of another topic gains most, for as long as one does.
    void combine() {
        if (m_advice.suggestions.empty()) {
            return;
        }
        Suggestion best = std::ranges::min(m_advice.suggestions, {}, &Suggestion::stepTime);
        std::vector titles{inLowerCase(best.title)};
        std::set<std::string> used{m_topics.at(best.title), "launch"};
        for (bool gains = true; std::exchange(gains, false);) {
            std::vector<std::optional<Suggestion>> judged(m_changes.size());
            parallelFor(m_changes.size(), [&](std::size_t index) {
                if (const Change& change = m_changes[index]; !change.altersTraining && !used.contains(change.topic)) {
                    judged[index] = m_trials.judge(change.title, [&] { return change.apply(best.scenario); });
                }
            });
            const auto next =
                std::ranges::min_element(judged, {}, [](const auto& each) { return each ? each->stepTime : INFINITY; });
            if (*next && (*next)->stepTime < best.stepTime * 0.997) {
                best = **next;
                titles.push_back(inLowerCase(best.title));
                used.insert(m_changes[next - judged.begin()].topic);
                gains = true;
            }
        }
        if (titles.size() > 1) {
            best.title = fmt::format("Together: {}", fmt::join(titles, "; "));
            m_advice.suggestions.push_back(std::move(best));
        }
    }

    void tryBalancing() {
        m_progress.report(0.2, "Balancing the layers");
        if (m_plan.profile && m_plan.layout.pp() > 1) {
            offer(m_trials.judge("Balance the layers and their recompute", [&] {
                return balance(m_named, {.target = m_plan.framework,
                                         .effort = 0.1,
                                         .findsBound = false,
                                         .progress = {m_progress.stop}})
                    .scenario;
            }));
        }
    }

    /// Each size may halve or double. If nothing mends the plan then, any layout may.
    void tryLayouts() {
        m_progress.report(0.4, "Trying other layouts");
        if (costSourceOf(m_named) != CostSource::Model) {
            return;
        }
        const Layout& layout = m_plan.layout;
        offerLayout({.tp = neighboursOf(layout.tp),
                     .pp = neighboursOf(layout.pp()),
                     .cp = neighboursOf(layout.cp),
                     .ep = neighboursOf(layout.ep)});
        if (m_advice.mends && m_advice.suggestions.empty()) {
            offerLayout({});
        }
    }

    Advice finish() && {
        for (std::vector<Suggestion>* list : {&m_advice.suggestions, &m_advice.altering}) {
            std::ranges::stable_sort(*list, {}, &Suggestion::change);
            list->resize(std::min(list->size(), mostSuggestions));
            std::ranges::for_each(*list, [&](Suggestion& suggestion) { m_trials.spell(suggestion); });
        }
        return std::move(m_advice);
    }

private:
    void offer(std::optional<Suggestion> suggestion) {
        const auto isSame = [&](const Suggestion& other) { return other.stepTime == suggestion->stepTime; };
        if (suggestion && std::ranges::none_of(m_advice.suggestions, isSame)) {
            m_advice.suggestions.push_back(std::move(*suggestion));
        }
    }

    void offerLayout(SearchSpace space) {
        space.free = true;
        space.results = 2;
        Scenario searched = m_named;
        searched.search = std::move(space);
        std::optional<Suggestion> found = m_trials.judge("", [&] {
            const SearchResult result = search(searched, {.progress = {m_progress.stop}});
            return result.layouts.empty() ? m_named : result.layouts.front().scenario;
        });
        if (found && (m_advice.suggestions.empty() ||
                      found->stepTime < std::ranges::min(m_advice.suggestions, {}, &Suggestion::stepTime).stepTime)) {
            found->title = "Change the layout to " + layoutInWords(found->scenario);
            offer(std::move(found));
        }
    }

    Scenario m_named;
    Evaluation m_plan;
    Trials m_trials;
    const Progress& m_progress;
    std::vector<Change> m_changes;
    std::map<std::string, std::string> m_topics; ///< By title.
    Advice m_advice;
};

} // namespace

std::string Advice::summary() const {
    if (mends) {
        return suggestions.empty() ? fault + ", and nothing that was tried mends that. Use more devices."
                                   : fault + ". Each of these mends that, and the cheapest comes first.";
    }
    if (suggestions.empty()) {
        return "Nothing that was tried makes the step faster.";
    }
    if (!knowsMemory) {
        return "Each of these was simulated. There is no memory limit, so whether it fits is not known.";
    }
    return knowsLaunch ? "Each of these was simulated, fits and launches." : "Each of these was simulated, and fits.";
}

Advice advise(const Scenario& scenario, AdviceDepth depth, const Progress& progress) {
    Adviser adviser(scenario, progress);
    adviser.trySingleChanges();
    adviser.combine();
    if (depth == AdviceDepth::Thorough) {
        adviser.tryBalancing();
        adviser.tryLayouts();
    }
    return std::move(adviser).finish();
}

} // namespace bubblescope
