#pragma once

#include "evaluate/budget.h"
#include "evaluate/evaluation.h"
#include "evaluate/interval.h"

#include <map>

namespace bubblescope {

inline constexpr std::array useOfTimeNames{"compute",
                                           "recompute",
                                           "idle time",
                                           "data-parallel traffic",
                                           "tensor-parallel traffic",
                                           "expert traffic",
                                           "context-parallel traffic",
                                           "pipeline traffic"};

struct FoundLayout {
    Scenario scenario; ///< Complete, with every searched value given.
    double stepTime = 0;
    double peakMemory = 0;
    double bubble = 0;          ///< As a share of the step.
    bool balanced = false;      ///< Its layers and recompute were chosen stage by stage.
    bool onParetoFront = false; ///< No other result is both faster and smaller.
    Diagnostics launchProblems; ///< Why training.framework would not launch it.
    bool fits = true;
    std::optional<EstimateInterval> interval;
    std::optional<Throughput> throughput;
    std::optional<Budget> budget;
    std::optional<double> spareMemory;
    /// The mean rank's time by its use, in the order of useOfTimeNames.
    std::array<double, useOfTimeNames.size()> useOfTime{};
    bool tied = false;      ///< The estimator cannot tell it from the fastest, and another plan is as close.
    bool preferred = false; ///< Of the tied plans, the one whose range ends lowest.
};

struct SearchResult {
    std::vector<FoundLayout> layouts; ///< Fastest first; all fit.
    std::int64_t evaluated = 0;       ///< Priced: bounded or simulated.
    std::int64_t simulated = 0;
    std::int64_t boundedSingly = 0; ///< Ruled out by a bound of their own, rather than one that many share.
    std::map<std::string, std::int64_t> dropped; ///< Counts by reason.
    Units units = Units::Physical;
    std::optional<double> memoryLimit;
    std::optional<double> originalStepTime; ///< Where the scenario has a whole layout of its own.
    Diagnostics diagnostics;                ///< When nothing fits: by how much, where, and what would help.
    bool originalFits = true;
    std::string trust; ///< How far the estimate of the best may be off, as one sentence.
    std::string terms; ///< See termsOfPlan().

    /// The best step time and the gain over the original, in words.
    [[nodiscard]] std::string summary() const;
    /// The place of the layout to run: the preferred one among ties, else the fastest.
    [[nodiscard]] std::size_t recommended() const;
    /// What the fastest saves against the next, in a sentence; empty without two layouts.
    [[nodiscard]] std::string whyBest() const;
};

struct SearchOptions {
    bool prunes = true; ///< False simulates every layout that fits.
    bool balancesBest = true;
    std::optional<double> timeLimit; ///< Seconds after which nothing more is simulated.
    Progress progress;
};

/// Ranks the layouts of scenario.search for a model, a cluster and a global batch.
SearchResult search(const Scenario& given, const SearchOptions& options = {});

/// What a project keeps of a search. It has no figures: those are worked out again, so they are never out of date.
struct SavedSearch {
    struct Layout {
        Scenario settings; ///< Without provenance.
        bool balanced = false;

        bool operator==(const Layout&) const = default;
    };

    Scenario of;
    std::vector<Layout> layouts;
    std::int64_t evaluated = 0;
    std::int64_t simulated = 0;
    std::map<std::string, std::int64_t> dropped;

    bool operator==(const SavedSearch&) const = default;
};

SavedSearch savedSearch(const Scenario& searched, const SearchResult& result);
/// Simulates and ranks the saved layouts again, without searching.
SearchResult restoredSearch(const SavedSearch& saved, const Progress& progress = {});

/// "tp 8, pp 4 x 5 chunks, dp 2": the sizes above 1.
std::string layoutInWords(const Scenario& scenario);

/// The keys under `search` that take a list of values.
std::vector<std::string> searchAxes();

/// Sets one axis from text: "4", "1,2,8", "2..16" (every whole number in the range), or "" for no bound.
Scenario withSearchValues(const Scenario& scenario, std::string_view axis, std::string_view values);

} // namespace bubblescope
