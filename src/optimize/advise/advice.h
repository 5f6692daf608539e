#pragma once

#include "base/json.h"
#include "evaluate/robustness.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

/// A change that was simulated, and that fits and launches.
struct Suggestion { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
    std::string title;
    Json settings;     ///< Dotted keys and their values, as --set takes them. Null unsets a key.
    Scenario scenario; ///< The original with those.
    double stepTime = 0;
    double peakMemory = 0;
    double change = 0;    ///< In the time for a sample, as a share of the original's.
    std::string spelling; ///< What changes in the framework's own file.
};

struct Advice {
    double stepTime = 0;
    Units units = Units::Physical;
    bool mends = false;       ///< The job does not fit or launch, so a suggestion may be slower.
    bool knowsMemory = false; ///< Without a limit, nothing can be said to fit.
    bool knowsLaunch = false;
    std::vector<Suggestion> suggestions; ///< Fastest first.
    std::vector<Suggestion> altering;    ///< These change the numerics or the batch.
    std::vector<Mishap> robustness;
    std::string terms; ///< See termsOfPlan().
    std::string fault; ///< What there is to mend, as a clause.

    [[nodiscard]] std::string summary() const;
};

/// Quick advice tries single changes and their best combination. Thorough advice also balances the layers, and
/// searches the neighbouring layouts.
enum class AdviceDepth { Quick, Thorough };

Advice advise(const Scenario& scenario, AdviceDepth depth = AdviceDepth::Thorough, const Progress& progress = {});

} // namespace bubblescope
