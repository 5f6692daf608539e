#include "report/table_of_results.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "setup/pricing_gaps.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

struct RankCell {
    RankColumns group;
    const char* title;
    TableCell cell;
};

/// One number of decimals for a whole column, so that the points line up.
int decimalsFor(double whole, DisplayUnit unit) {
    return whole > 0 ? std::clamp(3 - static_cast<int>(std::floor(std::log10(whole / unit.size))), 0, 12) : 0;
}

/// A part of a whole in the whole's unit and to its last digit, so that the parts line up and add up.
TableCell inUnitOf(TableCell cell, double whole, DisplayUnit unit) {
    // What is left of a difference of equal sums is rounding.
    cell.number = std::abs(*cell.number) > 1e-9 * whole ? *cell.number : 0;
    const int decimals = decimalsFor(whole, unit);
    const double scale = std::pow(10, decimals);
    cell.text = fmt::format("{:.{}f}{}{}", std::round(*cell.number / unit.size * scale) / scale + 0.0, decimals,
                            unit.symbol.empty() ? "" : " ", unit.symbol);
    return cell;
}

std::vector<RankCell> cellsOfRank(const Analysis& analysis, const StageCosts& costs, std::size_t index, double fullest,
                                  bool prefixed) {
    const RankAnalysis& rank = analysis.ranks[index];
    const StaticMemory& held = costs.ranks[index].staticMemory;
    const auto time = [&](double value) {
        return inUnitOf(TableCell::time(value, costs.units), analysis.stepTime,
                        timeUnitFor(analysis.stepTime, costs.units));
    };
    const auto memory = [&](double value) {
        return inUnitOf(TableCell::memory(value, costs.units), fullest, memoryUnitFor(fullest, costs.units));
    };
    using enum RankColumns;
    std::vector<RankCell> cells{
        {When, "Compute", time(rank.compute)},
        {When, "Recompute", time(rank.recompute)},
        {When, "Communication", time(rank.communication)},
        {When, "Idle in warm-up", time(rank.idle.warmup)},
        {When, "Idle in steady state", time(rank.idle.steady)},
        {When, "Idle in cool-down", time(rank.idle.cooldown)},
        {Why, prefixed ? "Lost to the schedule" : "Schedule", time(rank.lost.ideal)},
        {Why, prefixed ? "Lost to imbalance" : "Imbalance", time(rank.lost.imbalance)},
        {Why, prefixed ? "Lost to communication" : "Communication", time(rank.lost.communication)},
        {Why, prefixed ? "Lost to recompute" : "Recompute", time(rank.lost.recompute)},
        {Why, "Lost in all", time(rank.lost.total())},
        {Why, "Share of the step", TableCell::percent(rank.lost.total() / analysis.stepTime)},
        {Memory, "Weights", memory(held.weights)},
        {Memory, "Gradients", memory(held.gradients)},
        {Memory, "Optimiser state", memory(held.optimizer)},
        {Memory, "Other static", memory(held.other)},
        {Memory, "Activations", memory(std::max(0.0, rank.peak.total - held.total()))},
        {Memory, "Peak memory", memory(rank.peak.total)},
        {Memory, "Most in flight", TableCell::count(rank.peak.inflight)}};
    if (costs.memoryLimit) {
        cells.push_back({Memory, "Fits", {rank.fits ? "yes" : "no"}});
    }
    return cells;
}

/// A step in seconds and one in the user's own units have no ratio.
TableCell changeFrom(const Variant& first, const Variant& variant, std::string_view unit) {
    if (first.refusal || first.units != variant.units) {
        return {};
    }
    TableCell cell = TableCell::percent(Comparison::timeFor(variant, unit) / Comparison::timeFor(first, unit) - 1);
    cell.text = (*cell.number >= 0.05 ? "+" : "") + cell.text;
    return cell;
}

} // namespace

Table rankTable(const Analysis& analysis, const StageCosts& costs, RankColumns which) {
    Table table{{"Rank"}};
    const double fullest = analysis.peakMemory();
    for (std::size_t rank = 0; rank < analysis.ranks.size(); ++rank) {
        table.rows.push_back({TableCell::count(static_cast<double>(rank))});
        for (RankCell& each : cellsOfRank(analysis, costs, rank, fullest, which == RankColumns::All)) {
            if (which == RankColumns::All || which == each.group) {
                table.rows.back().push_back(std::move(each.cell));
                if (rank == 0) {
                    table.columns.emplace_back(each.title);
                }
            }
        }
    }
    return table;
}

Table narrowRankTable(const Analysis& analysis, const StageCosts& costs) {
    const Units units = costs.units;
    const auto bare = [](double value, double whole, DisplayUnit unit) {
        return TableCell{fmt::format("{:.{}f}", value / unit.size, decimalsFor(whole, unit)), value};
    };
    const double fullest = analysis.peakMemory();
    Table table{{"", "busy:", "", "", "idle:", "", "", "lost to:", "", "", "peak", "in", ""}};
    table.rows.push_back({{"rank"},
                          {"compute"},
                          {"recompute"},
                          {"comm"},
                          {"warm-up"},
                          {"steady"},
                          {"cool-down"},
                          {"ideal"},
                          {"imbalance"},
                          {"comm"},
                          {"memory"},
                          {"flight"},
                          {}});
    for (int index = 0; const RankAnalysis& rank : analysis.ranks) {
        auto& row = table.rows.emplace_back(1, TableCell::count(index++));
        for (const double value : {rank.compute, rank.recompute, rank.communication, rank.idle.warmup, rank.idle.steady,
                                   rank.idle.cooldown, rank.lost.ideal, rank.lost.imbalance, rank.lost.communication}) {
            row.push_back(bare(value, analysis.stepTime, timeUnitFor(analysis.stepTime, units)));
        }
        row.insert(row.end(),
                   {fullest > 0 ? bare(rank.peak.total, fullest, memoryUnitFor(fullest, units)) : TableCell{"-"},
                    TableCell::count(rank.peak.inflight),
                    {rank.fits ? "" : "over"}});
    }
    if (std::ranges::any_of(costs.ranks, &RankCosts::parameters)) {
        table.columns.insert(table.columns.end() - 1, "parameters");
        for (std::size_t index = 0; index < table.rows.size(); ++index) {
            const auto count = static_cast<double>(index == 0 ? 0 : costs.ranks[index - 1].parameters);
            table.rows[index].insert(table.rows[index].end() - 1,
                                     index == 0 ? TableCell{"per device"} : TableCell{formatCount(count), count});
        }
    }
    return table;
}

Table measuredRankTable(const Simulation& measured) {
    const auto time = [&](double value) { return TableCell::time(value, measured.timeline.units); };
    Table table{{"Rank", "Busy", "Warm-up", "Steady idle", "Cool-down"}};
    for (int index = 0; const RankAnalysis& rank : measured.analysis.ranks) {
        table.rows.push_back({TableCell::count(index++), time(rank.compute + rank.recompute + rank.communication),
                              time(rank.idle.warmup), time(rank.idle.steady), time(rank.idle.cooldown)});
    }
    return table;
}

Table setupTable(const Scenario& scenario) {
    constexpr std::size_t longestValue = 400;
    const Json settings = writeSettings(scenario);
    const auto& origins = scenario.provenance.origins;
    Table table{{"Setting", "Value", "From"}};
    for (const std::string& key : leafKeys(settings)) {
        if (key != "name" && !key.starts_with("measured.trace.") && !isKeyWithin(key, "annotations")) {
            const auto origin = origins.find(key);
            const std::string value = valueAsTyped(valueAt(settings, key));
            table.rows.push_back({{key},
                                  {value.size() > longestValue ? excerpt(value) : value},
                                  {(origin != origins.end() ? origin->second : Origin::user()).text()}});
        }
    }
    return table;
}

Table comparisonTable(const Comparison& comparison) {
    const std::vector<Variant>& variants = comparison.variants;
    const std::string_view unit = comparison.unitOfWork();
    Table table{{comparison.shortName(), "Step time"}};
    if (unit != "step") {
        table.columns.push_back(fmt::format("Per {}", unit));
    }
    table.columns.insert(table.columns.end(), {"Change", "Bubble of step", "Peak memory", "Fits", "Notes"});
    for (const Variant& variant : variants) {
        const Analysis& analysis = variant.analysis;
        std::vector<TableCell>& row = table.rows.emplace_back(1, TableCell{variant.label});
        if (variant.refusal) {
            row.resize(table.columns.size());
            row.back().text = "not run: " + variant.refusal->text();
            continue;
        }
        row.push_back(TableCell::time(analysis.stepTime, variant.units));
        if (unit != "step") {
            row.push_back(TableCell::time(Comparison::timeFor(variant, unit), variant.units));
        }
        row.insert(row.end(), {changeFrom(variants.front(), variant, unit),
                               TableCell::percent(analysis.bubbleShareOfStep()),
                               TableCell::memory(analysis.peakMemory(), variant.units),
                               {!variant.memoryLimit ? ""
                                : analysis.fits      ? "yes"
                                                     : "no"},
                               {std::string(trimmed(variant.note + leftOutRemark(variant.scenario)))}});
    }
    return table;
}

} // namespace bubblescope
