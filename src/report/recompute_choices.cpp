#include "report/recompute_choices.h"

#include "report/figures.h"
#include "scenario/layering.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace bubblescope {
namespace {

struct RecomputeChoice {
    std::string name;
    Json patch;
};

std::vector<RecomputeChoice> recomputeChoicesFor(const Evaluation& evaluation) {
    const auto choice = [](std::string name, const char* policy, const Json& modules = {}) {
        return RecomputeChoice{std::move(name),
                               {{"training", {{"recompute", policy}, {"recompute_modules", modules}}}}};
    };
    std::vector choices{choice("None", "none"), choice("Selective", "selective")};
    const Framework* framework = evaluation.framework;
    for (const std::string_view module :
         framework != nullptr ? framework->recomputeModules : std::vector<std::string_view>()) {
        choices.push_back(choice(fmt::format("Only {}", module), "selective", Json::array({module})));
    }
    if (framework == nullptr || framework->hasPerOperatorRecompute) {
        choices.push_back(choice("Per operator", "per-operator"));
    }
    choices.push_back(choice("Full", "full"));
    return choices;
}

TableCell signedCell(const TableCell& size, double value, double whole) {
    const bool none = std::abs(value) <= 1e-9 * whole;
    return {none ? "0" : (value < 0 ? "\u2212" : "+") + size.text, value, size.unit};
}

} // namespace

RecomputeChoices recomputeChoices(const Evaluation& evaluation, int rank, const Progress& progress) {
    RecomputeChoices choices{{{"Recompute", "Memory", "Step", "Outcome"}}};
    if (!evaluation.profile) {
        return choices;
    }
    const double peak = evaluation.analysis.ranks[rank].peak.total;
    const double step = evaluation.analysis.stepTime;
    std::set<std::pair<double, double>> seen;
    for (const auto& [name, patch] : recomputeChoicesFor(evaluation)) {
        progress.throwIfCancelled();
        try {
            const Evaluation tried =
                evaluate(layered(evaluation.scenario, patch),
                         {.detail = TimelineDetail::FiguresOnly, .previous = &evaluation, .progress = progress});
            const double memory = tried.analysis.ranks[rank].peak.total - peak;
            const double time = tried.analysis.stepTime / step - 1;
            if (!seen.emplace(memory, time).second) {
                continue;
            }
            const char* outcome = launchFault(tried) != nullptr ? "will not launch"
                                  : !tried.analysis.fits        ? "does not fit"
                                  : tried.costs.memoryLimit     ? "fits"
                                                                : "";
            choices.table.rows.push_back(
                {{memory == 0 && time == 0 ? name + " (now)" : name},
                 signedCell(TableCell::memory(std::abs(memory), tried.costs.units), memory, peak),
                 signedCell(TableCell::percent(std::abs(time)), time, 1),
                 {outcome}});
            choices.patches.push_back(patch);
        } catch (const Refusal&) {
            // A measured profile may lack the mode, and a synthesised order may not exist under it.
        }
    }
    return choices;
}

} // namespace bubblescope
