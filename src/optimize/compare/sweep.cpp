#include "optimize/compare/sweep.h"

#include "base/text.h"
#include "evaluate/preparation.h"
#include "frameworks/key_choices.h"
#include "optimize/compare/best_split.h"
#include "optimize/compare/compare_adaptation.h"
#include "optimize/value_list.h"
#include "scenario/layering.h"
#include "scenario/schema.h"
#include "syntax/json/json_text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

constexpr auto sweepExamples = "Write a list such as 4,8,16, or a range such as 4..16, 4..64:4 or 4..64:x2.";

void addSweepValue(Json& values, const std::string& key, Json value) {
    if (values.size() == mostSweepValues) {
        refuse(key, "a sweep takes at most {} values. Use a larger step.", mostSweepValues);
    }
    values.push_back(std::move(value));
}

Json sweepNumber(double value) {
    // Twelve digits drop what repeated steps of 0.1 leave behind.
    return numberAsTyped(parseNumber(fmt::format("{:.12g}", value)).value_or(value));
}

void addSweepRange(Json& values, const std::string& key, std::string_view range) {
    const std::size_t dots = range.find("..");
    const auto rest = splitAt(range.substr(dots + 2), ":");
    const std::string step = rest.size() > 1 ? lowerCase(trimmed(rest[1])) : "1";
    const bool geometric = step.starts_with('x');
    const auto first = parseNumber(trimmed(range.substr(0, dots)));
    const auto last = parseNumber(trimmed(rest[0]));
    const auto by = parseNumber(step.substr(geometric ? 1 : 0));
    if (!first || !last || !by || rest.size() > 2 || *first > *last || *by <= (geometric ? 1 : 0) ||
        (geometric && *first <= 0)) {
        refuse(key, "'{}' is not a rising range. {}", excerpt(range), sweepExamples);
    }
    for (int index = 0;; ++index) {
        const double value = geometric ? *first * std::pow(*by, index) : *first + *by * index;
        if (value > *last + std::abs(*last) * 1e-12) {
            return;
        }
        addSweepValue(values, key, sweepNumber(value));
    }
}

Json everyChoice(const std::string& key, const Json& schema) {
    if (schema.value("type", Json()) == "boolean") {
        return Json::array({false, true});
    }
    std::vector<std::string> names = choicesOfKey(key);
    std::erase(names, "custom");
    if (names.empty()) {
        refuse(key, "needs values to sweep. {}", sweepExamples);
    }
    return names;
}

std::pair<Scenario, std::string> sweptScenario(const Scenario& scenario, const std::optional<Prepared>& base,
                                               const std::string& key, const Json& value, const Progress& progress) {
    if (base && key == "parallel.schedule" && value.is_string()) {
        return withBestSplit(underSchedule(*base, scheduleNamed(value.get<std::string>())), progress);
    }
    if (base && (key == "parallel.pp" || key == "parallel.vpp")) {
        return withBestSplit(withPipeline(scenario, {{"parallel", {{key.substr(key.find('.') + 1), value}}}}),
                             progress);
    }
    return {withSetting(scenario, key, value), ""};
}

/// Nothing for a scenario that only the swept key completes.
std::optional<Prepared> preparedIfComplete(const Scenario& scenario) {
    try {
        return prepare(resolve(scenario));
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

} // namespace

Json sweepValues(const std::string& key, std::string_view text) {
    const Json& schema = schemaOf(key);
    if (!schema.is_object()) {
        requireKnownKey(key);
        refuse(key, "is not a setting. Write a dotted key, such as parallel.microbatches.");
    }
    text = trimmed(text);
    if (text.empty()) {
        return everyChoice(key, schema);
    }
    Json values = Json::array();
    if (text.starts_with('[')) {
        const auto shallow = [](int depth, auto /*event*/, Json& /*value*/) {
            return depth <= limits::nesting ||
                   (refuse("", "The values are nested deeper than {}.", limits::nesting), false);
        };
        const Json list = Json::parse(text, shallow, false);
        if (!list.is_array()) {
            refuse(key, "'{}' is not a JSON array. {}", excerpt(text), sweepExamples);
        }
        std::ranges::for_each(list, [&](const Json& value) { addSweepValue(values, key, value); });
        text = {};
    }
    for (const std::string_view word : listedWords(text, key)) {
        const std::string lower = lowerCase(word);
        if (word.find("..") != std::string_view::npos) {
            addSweepRange(values, key, word);
        } else if (const auto number = parseNumber(word)) {
            addSweepValue(values, key, sweepNumber(*number));
        } else {
            addSweepValue(values, key, lower == "true" || lower == "false" ? Json(lower == "true") : Json(word));
        }
    }
    if (values.empty()) {
        refuse(key, "needs values to sweep. {}", sweepExamples);
    }
    return values;
}

Comparison sweep(const Scenario& scenario, const std::string& key, const Json& values, const Progress& progress) {
    const std::optional<Prepared> base = preparedIfComplete(scenario);
    std::vector<Variant> variants;
    for (const Json& value : values) {
        const std::string label = excerpt(valueAsTyped(value));
        progress.report(static_cast<double>(variants.size()) / static_cast<double>(values.size()),
                        fmt::format("{} = {}", key, label));
        variants.push_back(tryVariant(
            label, [&] { return sweptScenario(scenario, base, key, value, progress); }, progress));
    }
    if (!variants.empty() &&
        std::ranges::all_of(variants, [](const Variant& each) { return each.refusal.has_value(); })) {
        throw Refusal(*variants.front().refusal);
    }
    return {Comparison::Kind::Sweep, key, std::move(variants)};
}

Comparison ComparisonRequest::run(const Progress& progress) const {
    return key.empty() ? compareSchedules(of, schedules, progress) : sweep(of, key, sweepValues(key, values), progress);
}

} // namespace bubblescope
