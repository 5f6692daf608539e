#include "optimize/advise/trials.h"

#include "base/text.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/settings.h"
#include "syntax/edit/script_text.h"

#include <fmt/ranges.h>

namespace bubblescope {
namespace {

bool hasError(const Evaluation& evaluation) {
    return std::ranges::count(evaluation.diagnostics, Severity::Error, &Diagnostic::severity) > 0;
}

double timeOfSample(const Evaluation& evaluation) {
    const Layout& layout = evaluation.layout;
    return evaluation.analysis.stepTime / layout.shape.microbatches / layout.dp /
           *evaluation.scenario.training.microBatch;
}

/// Unset keys come first, so that none of them removes what is then set.
Json settingsThatChange(const Json& before, const Json& after) {
    const auto counts = [](const std::string& key) {
        return key != "name" && !isKeyWithin(key, "search") && !isKeyWithin(key, "measured") &&
               !isKeyWithin(key, "annotations") && !isKeyWithin(key, "launch.priced_options");
    };
    Json changed = Json::object();
    for (const std::string& key : leafKeys(before)) {
        if (counts(key) && valueAt(after, key).is_null()) {
            changed[key] = nullptr;
        }
    }
    for (const std::string& key : leafKeys(after)) {
        if (counts(key) && valueAt(after, key) != valueAt(before, key)) {
            changed[key] = valueAt(after, key);
        }
    }
    return changed;
}

std::vector<Assignment> assignmentsOf(const Prepared& prepared, const ExportDialect& dialect) {
    return joined(dialect.topics({prepared.scenario, prepared.layout, prepared.plan}));
}

std::string spelt(const std::string& name, const Json& value) {
    if (value.is_null()) {
        return "no " + name;
    }
    const auto wordOf = [](const Json& item) { return item.is_string() ? item.get<std::string>() : item.dump(); };
    std::vector<std::string> words;
    std::ranges::transform(name.starts_with('-') && value.is_array() ? value : Json::array({value}),
                           std::back_inserter(words), wordOf);
    const std::string text = fmt::to_string(fmt::join(words, " "));
    const char* quote = needsShellQuotes(text) ? "\"" : "";
    return name.starts_with('-') ? (value == true ? name : fmt::format("{0} {1}{2}{1}", name, quote, text))
                                 : name + '=' + text;
}

} // namespace

Trials::Trials(const Scenario& given, const Evaluation& plan, const Progress& progress)
    : m_given(given), m_plan(plan), m_progress{progress.stop}, m_settings(writeSettings(given)),
      m_mends(!plan.analysis.fits || hasError(plan)) {}

/// It keeps the margin of memory, unless the plan that fits today has less to spare.
bool Trials::isSound(const Evaluation& tried) const {
    StageCosts withMargin = tried.costs;
    withMargin.memoryLimit = tried.memoryToFill();
    bool keepsMargin = true;
    for (int rank = 0; rank < std::ssize(tried.analysis.ranks); ++rank) {
        keepsMargin = keepsMargin && withMargin.excess(tried.analysis.ranks[rank].peak.total, rank) <= 0;
    }
    return !tried.deadlock && tried.analysis.fits && !hasError(tried) &&
           (keepsMargin ||
            (m_plan.analysis.fits && tried.analysis.peakMemory() <= 1.001 * m_plan.analysis.peakMemory()));
}

std::optional<Suggestion> Trials::judge(std::string title, const std::function<Scenario()>& make) const {
    m_progress.throwIfCancelled();
    try {
        Scenario wanted = make();
        mendLaunch(wanted, frameworkOf(wanted));
        Suggestion suggestion{std::move(title), settingsThatChange(m_settings, writeSettings(wanted))};
        // What is judged is what the user gets by typing these settings.
        std::vector<std::string> typed;
        for (const auto& setting : suggestion.settings.items()) {
            typed.push_back(setting.key() + '=' + setting.value().dump());
        }
        suggestion.scenario = withTypedSettings(m_given, typed);
        const Evaluation tried = evaluate(suggestion.scenario, {TimelineDetail::FiguresOnly, nullptr, m_progress});
        if (!isSound(tried)) {
            return std::nullopt;
        }
        suggestion.stepTime = tried.analysis.stepTime;
        suggestion.peakMemory = tried.analysis.peakMemory();
        suggestion.change = timeOfSample(tried) / timeOfSample(m_plan) - 1;
        return m_mends || suggestion.change < -leastAdvisedGain ? std::optional(std::move(suggestion)) : std::nullopt;
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

void Trials::spell(Suggestion& suggestion) const {
    std::vector<std::string> words;
    try {
        if (const ExportDialect* dialect = m_plan.framework != nullptr ? m_plan.framework->dialect : nullptr) {
            const std::vector<Assignment> before = assignmentsOf(m_plan, *dialect);
            for (const Assignment& now : assignmentsOf(prepare(resolve(suggestion.scenario)), *dialect)) {
                const auto was = std::ranges::find(before, now.name, &Assignment::name);
                if ((was == before.end() ? Json() : was->value) != now.value) {
                    words.push_back(spelt(now.name, now.value));
                }
            }
        }
    } catch (const Refusal&) {
        words.clear(); // The framework has no words for one of the two plans.
    }
    const Json keys = words.empty() ? suggestion.settings : Json::object();
    for (const auto& setting : keys.items()) {
        words.push_back(spelt(setting.key(), setting.value()));
    }
    suggestion.spelling = fmt::to_string(fmt::join(words, ", "));
}

} // namespace bubblescope
