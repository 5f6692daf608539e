#pragma once

#include "base/diagnostic.h"
#include "frameworks/key_spelling.h"

#include <algorithm>

namespace bubblescope {

/// What the launch rules share: the sizes, and messages in the keys of the user's own files.
class LaunchCheck {
public:
    LaunchCheck(const Scenario& scenario, Diagnostics& problems)
        : m_scenario(scenario), m_parallel(scenario.parallel), m_training(scenario.training), m_pp(*m_parallel.pp),
          m_tp(*m_parallel.tp), m_cp(*m_parallel.cp), m_problems(problems) {}

protected:
    [[nodiscard]] std::string nameOfKey(const std::string& key) const { return spellingOf(m_scenario, key); }

    [[nodiscard]] std::string setting(const std::string& key, std::int64_t value) const {
        return fmt::format("{} ({})", nameOfKey(key), value);
    }

    [[nodiscard]] bool isOneOf(std::initializer_list<Framework> frameworks) const {
        return m_training.framework && std::ranges::find(frameworks, *m_training.framework) != frameworks.end();
    }

    [[nodiscard]] bool isMegatron() const { return isOneOf({Framework::Megatron, Framework::MegatronTe}); }

    template <class... Args>
    void error(std::string key, fmt::format_string<Args...> format, Args&&... args) {
        m_problems.push_back({Severity::Error, std::move(key), fmt::format(format, std::forward<Args>(args)...)});
    }

    const Scenario& m_scenario;
    const Parallel& m_parallel;
    const Training& m_training;
    std::int64_t m_pp;
    std::int64_t m_tp;
    std::int64_t m_cp;
    Diagnostics& m_problems;
};

/// The rules on the batch, the schedule and recompute.
void checkScheduleRules(const Scenario& scenario, std::optional<std::int64_t> replicas, Diagnostics& problems);

} // namespace bubblescope
