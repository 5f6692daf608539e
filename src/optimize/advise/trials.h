#pragma once

#include "optimize/advise/advice.h"

namespace bubblescope {

/// A smaller gain is within the noise of any real run.
inline constexpr double leastAdvisedGain = 0.002;

/// Judges other scenarios against one plan.
class Trials {
public:
    /// `given` is the user's scenario; `plan` is the same with its framework named. It refers to both.
    Trials(const Scenario& given, const Evaluation& plan, const Progress& progress);

    [[nodiscard]] bool mends() const { return m_mends; }

    /// Nothing unless the scenario that `make` gives launches, fits, and is faster or mends the plan.
    [[nodiscard]] std::optional<Suggestion> judge(std::string title, const std::function<Scenario()>& make) const;

    /// Fills in Suggestion::spelling.
    void spell(Suggestion& suggestion) const;

private:
    [[nodiscard]] bool isSound(const Evaluation& tried) const;

    const Scenario& m_given;
    const Evaluation& m_plan;
    Progress m_progress;
    Json m_settings;
    bool m_mends;
};

} // namespace bubblescope
