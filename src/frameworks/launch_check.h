#pragma once

#include "base/diagnostic.h"
#include "frameworks/framework.h"
#include "scenario/layering.h"

#include <algorithm>
#include <initializer_list>

namespace bubblescope {

inline constexpr std::string_view otherReleaseRemark =
    " The file is for a fork or another release, whose rule may differ.";

/// One row of a framework's rules. In the message, {a.key} stands for that key as the user's file spells it, followed
/// by its value if that is a number.
struct LaunchRule {
    bool isBroken = false;
    Key key;
    std::string_view message;
};

/// A scenario under the launch rules: its sizes, and messages in the keys of the user's own files.
class LaunchCheck {
public:
    LaunchCheck(const Scenario& checked, const Framework* itsFramework)
        : scenario(checked), framework(itsFramework), parallel(checked.parallel), training(checked.training),
          pp(*parallel.pp), tp(*parallel.tp), cp(*parallel.cp) {}

    const Scenario& scenario;
    const Framework* framework; ///< Null if it names none.
    const Parallel& parallel;
    const Training& training;
    std::int64_t pp;
    std::int64_t tp;
    std::int64_t cp;
    std::optional<std::int64_t> dp;           ///< Where it is known.
    std::optional<std::int64_t> microbatches; ///< In one run of the pipeline, where there is one and it is known.
    Diagnostics problems;
    bool wordsProblems = true; ///< False where only their keys are wanted.

    void apply(std::initializer_list<LaunchRule> rules, Severity severity = Severity::Error);
    /// For rules that a fork or another release may not have.
    void applyOfRelease(std::initializer_list<LaunchRule> rules);

    /// Of the scenario's `launch`. Empty for one that is not there.
    [[nodiscard]] std::string_view option(const std::string& name) const;
    [[nodiscard]] bool has(const std::string& name) const { return !option(name).empty(); }
    [[nodiscard]] bool recomputes(RecomputeMode mode) const;
    [[nodiscard]] bool hasExperts() const { return scenario.model && *scenario.model->experts > 0; }
    [[nodiscard]] std::int64_t ep() const { return *parallel.ep; }
    [[nodiscard]] std::int64_t expertTp() const { return parallel.expertTp.value_or(*parallel.tp); }
    [[nodiscard]] bool hasUsualRankOrder() const;

    [[nodiscard]] std::string nameOf(Key key) const { return spellingOf(scenario, key); }
    [[nodiscard]] std::string setting(Key key, std::int64_t value) const {
        return fmt::format("{} ({})", nameOf(key), value);
    }
    [[nodiscard]] std::string nameOfBatch() const {
        return parallel.microbatches ? nameOf("parallel.microbatches") : nameOf("training.global_batch");
    }
    [[nodiscard]] std::string schedule() const;

    template <class... Args>
    void error(Key key, fmt::format_string<Args...> format, Args&&... args) {
        problems.push_back({Severity::Error, key.text(), fmt::format(format, std::forward<Args>(args)...)});
    }
    /// Says whether there are that many, or may be. `who` needs them.
    bool requireMicrobatches(std::int64_t least, std::string_view who);
};

/// The rules that all frameworks share. The first finds the replicas, and the second the micro-batches.
void checkSizes(LaunchCheck& check);
void checkBatchAndSchedule(LaunchCheck& check);
/// Needs a framework.
void checkAbilities(LaunchCheck& check);

} // namespace bubblescope
