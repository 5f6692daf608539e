#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// One row of a comparison or sweep. It keeps no timeline, so that many large ones fit in memory.
struct Variant {
    std::string label;
    Scenario scenario;
    std::string note;                  ///< What differs from the first, or what was adapted.
    std::optional<Diagnostic> refusal; ///< Why it cannot run. The rest is then empty.

    Analysis analysis;
    Units units = Units::UsersOwn;
    std::optional<double> memoryLimit; ///< The most that a rank can allocate.
    double samples = 0;                ///< In a step, over all replicas.
    Diagnostics diagnostics;
    std::optional<int> sequence; ///< Tokens in a sample, where the costs know them.
};

struct Comparison {
    enum class Kind { Scenarios, Schedules, Sweep };

    Kind kind = Kind::Scenarios;
    std::string varied = "Scenario"; ///< What the labels name: "Scenario", "Schedule" or the swept key.
    std::vector<Variant> variants;

    [[nodiscard]] std::string title() const;
    /// `varied` without the sections of its key.
    [[nodiscard]] std::string shortName() const { return varied.substr(varied.rfind('.') + 1); }
    /// "token" where the sequences differ in length, else "sample" where the batches differ, else "step".
    [[nodiscard]] std::string_view unitOfWork() const;
    /// The variant's time for one of those, by which it is ranked.
    [[nodiscard]] static double timeFor(const Variant& variant, std::string_view unit);
    /// The fastest of those that fit; null when none does.
    [[nodiscard]] const Variant* best() const;
    /// The label, with the key if it is a swept value.
    [[nodiscard]] std::string nameOf(const Variant& variant) const;
    /// The variant's scenario under that name.
    [[nodiscard]] Scenario scenarioOf(const Variant& variant) const;
    /// One sentence on the best.
    [[nodiscard]] std::string summary() const;
};

/// Evaluates what `make` returns. A refusal, by either, goes into the variant.
Variant tryVariant(std::string label, const std::function<std::pair<Scenario, std::string>()>& make,
                   const Progress& progress);

/// Each notes the settings in which it differs from the first.
Comparison compareScenarios(const std::vector<Scenario>& scenarios, const Progress& progress = {});
Comparison compareEvaluations(const std::vector<std::shared_ptr<const Evaluation>>& evaluations);

/// The scenario under its own schedule and then under each other, or each of `names`: those that fit first and the
/// fastest first among them, and those that cannot run last. Refuses an incomplete scenario.
/// A large order is synthesised only for a schedule that is named.
Comparison compareSchedules(const Scenario& scenario, const std::vector<std::string>& names = {},
                            const Progress& progress = {});

/// With their timelines, for stacking. Refuses more than can be told apart on one chart.
std::vector<std::shared_ptr<const Evaluation>> evaluateAll(const std::vector<Scenario>& scenarios,
                                                           const Progress& progress = {});

/// A setting's value as --set takes it.
std::string valueAsTyped(const Json& value);

} // namespace bubblescope
