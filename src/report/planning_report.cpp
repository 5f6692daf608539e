#include "report/planning_report.h"

#include "scenario/scenario_json.h"

#include <cmath>

namespace bubblescope {
namespace {

Json numberOrNothing(std::optional<double> number) {
    return number ? Json(*number) : Json();
}

TableCell amountCell(std::optional<double> amount) {
    return amount ? TableCell{*amount < 1e4 ? formatNumber(*amount) : formatCount(*amount), amount} : TableCell();
}

Json suggestionsJson(const std::vector<Suggestion>& suggestions) {
    Json list = Json::array();
    for (const Suggestion& each : suggestions) {
        list.push_back({{"title", each.title},
                        {"set", each.settings},
                        {"step_time", each.stepTime},
                        {"peak_memory", each.peakMemory},
                        {"change", each.change},
                        {"spelling", each.spelling}});
    }
    return list;
}

/// Step time, its range, MFU, memory to spare, days and cost.
std::vector<TableCell> cellsOfPlan(const FoundLayout& plan) {
    const auto time = [](double seconds) { return formatTime(seconds, Units::Physical); };
    return {TableCell::time(plan.stepTime, Units::Physical),
            {plan.interval ? time(plan.interval->stepTime.low) + " to " + time(plan.interval->stepTime.high) : ""},
            plan.throughput ? TableCell::percent(plan.throughput->mfu) : TableCell(),
            plan.spareMemory ? TableCell::memory(*plan.spareMemory, Units::Physical) : TableCell(),
            amountCell(plan.budget ? std::optional(plan.budget->days) : std::nullopt),
            amountCell(plan.budget ? plan.budget->cost : std::nullopt)};
}

/// An estimate deserves no more than three digits.
std::string roughly(double value) {
    const double unit = std::pow(10, std::floor(std::log10(std::max(value, 1e-9))) - 2);
    return value >= 1000 ? fmt::to_string(fmt::group_digits(std::llround(std::round(value / unit) * unit)))
                         : fmt::format("{:.3g}", value);
}

Table assumptionsOf(const Evaluation& evaluation, const Budget& budget) {
    const Scenario& scenario = evaluation.scenario;
    const WholeRun& run = scenario.run;
    Table table{{"Assumption", "Value"}};
    const auto add = [&](const char* name, std::string value) { table.rows.push_back({{name}, {std::move(value)}}); };
    if (const auto parameters = evaluation.derived.parameters) {
        add("Size of the model", formatCount(static_cast<double>(*parameters)) + " parameters");
    }
    add("Amount of training", formatCount(*scenario.training.tokenBudget) + (scenario.graph ? " samples" : " tokens"));
    add("Software", evaluation.framework != nullptr ? std::string(evaluation.framework->title)
                                                    : "not named, so no launch was checked");
    add("How the work is shared out", layoutInWords(scenario));
    add("Price of one device for an hour",
        run.pricePerDeviceHour ? formatNumber(*run.pricePerDeviceHour) : "not given");
    add("Failures", !run.deviceLifeHours ? "none are counted"
                                         : fmt::format("one every {} hours; a restart takes {} minutes",
                                                       roughly(*run.deviceLifeHours / evaluation.layout.devices()),
                                                       roughly(*run.restartSeconds / 60)));
    if (budget.checkpointInterval) {
        add("Saving progress", fmt::format("every {} minutes, for {} seconds; {} of the time is useful",
                                           roughly(*budget.checkpointInterval / 60), roughly(*run.checkpointSeconds),
                                           formatPercent(budget.goodput)));
    }
    add("Not counted", "waiting for devices, experiments, evaluation, storage, hosts and cooling");
    return table;
}

} // namespace

std::string changeInWords(const Suggestion& suggestion) {
    return fmt::format("{:+.1f}%", 100 * suggestion.change);
}

Table robustnessTable(const std::vector<Mishap>& mishaps) {
    Table table{{"If this goes wrong", "The step is longer by"}};
    for (const Mishap& mishap : mishaps) {
        table.rows.push_back({{mishap.name}, TableCell::percent(mishap.cost)});
    }
    return table;
}

void addAdvice(Report& report, const Advice& advice) {
    const auto addList = [&](const std::vector<Suggestion>& suggestions) {
        for (const Suggestion& each : suggestions) {
            report.add({Paragraph(fmt::format("{}: ", each.title))
                            .add(changeInWords(each), Tone::Strong)
                            .add(fmt::format(", {} a step.", formatTime(each.stepTime, advice.units))),
                        Paragraph("    " + each.spelling)});
        }
    };
    report.add({Heading{"What to try"}, Paragraph(advice.summary() + advice.terms)});
    addList(advice.suggestions);
    if (!advice.altering.empty()) {
        report.add({Heading{"These change the numerics or the batch"}});
        addList(advice.altering);
    }
    if (!advice.robustness.empty()) {
        report.add({Heading{"How steady the plan is"}, robustnessTable(advice.robustness)});
    }
}

Json adviceJson(const Advice& advice) {
    Json json{{"step_time", advice.stepTime},
              {"mends", advice.mends},
              {"summary", advice.summary() + advice.terms},
              {"suggestions", suggestionsJson(advice.suggestions)},
              {"altering", suggestionsJson(advice.altering)},
              {"robustness", Json::array()}};
    for (const Mishap& mishap : advice.robustness) {
        json["robustness"].push_back({{"name", mishap.name}, {"cost", mishap.cost}});
    }
    return json;
}

Json budgetJson(const Budget& budget) {
    return {{"days", budget.days},
            {"device_hours", budget.deviceHours},
            {"cost", numberOrNothing(budget.cost)},
            {"goodput", budget.goodput},
            {"checkpoint_interval", numberOrNothing(budget.checkpointInterval)},
            {"energy_mwh", numberOrNothing(budget.energyMwh)},
            {"range", {budget.range.low, budget.range.high}}};
}

Report budgetPage(const Evaluation& evaluation, const std::string& choice) {
    const auto explanation = explain(evaluation);
    const auto budget = budgetOf(evaluation, explanation);
    if (!budget || !explanation->interval) {
        refuse("training.token_budget",
               "a budget needs the tokens of the whole run, and a full estimate from a model and a device.");
    }
    if (!evaluation.analysis.fits || launchFault(evaluation) != nullptr) {
        refuse("", "this plan does not fit or would not launch, so it has no budget. Use advise to mend it first.");
    }
    const auto rangeOf = [&](double value) {
        return fmt::format("likely {} to {}", roughly(value * budget->range.low), roughly(value * budget->range.high));
    };
    Figures figures{{{"Time to finish", roughly(budget->days) + " days", rangeOf(budget->days)}}};
    if (budget->cost) {
        figures.tiles.push_back({"Cost", roughly(*budget->cost), rangeOf(*budget->cost)});
    }
    figures.tiles.push_back({"Device-hours", roughly(budget->deviceHours), rangeOf(budget->deviceHours)});
    if (budget->energyMwh) {
        figures.tiles.push_back({"Energy", roughly(*budget->energyMwh) + " MWh", "at the devices' full power"});
    }
    const std::string model = evaluation.scenario.model && !evaluation.scenario.model->name.empty()
                                  ? evaluation.scenario.model->name
                                  : titleOf(evaluation);
    Report report{"Training budget: " + model, "An estimate, made before the run"};
    report.add(
        {Heading{"Recommendation"},
         Paragraph(fmt::format("Train on {} devices of the type {}. The run then takes about {} days{}. {}",
                               fmt::group_digits(evaluation.layout.devices()), explanation->device,
                               roughly(budget->days), budget->cost ? " and costs about " + roughly(*budget->cost) : "",
                               choice)),
         figures, Heading{"How sure this is"},
         Paragraph(fmt::format("The figures come from a simulation of one training step. Of five real runs like this, "
                               "four should end within the ranges above. {}{}",
                               explanation->typicalError ? "Published runs on this type of device stand behind that."
                                                         : explanation->trust.substr(explanation->trust.find(". ") + 2),
                               explanation->interval->atRisk
                                   ? " The plan leaves little memory free, so try it briefly before you commit to it."
                                   : "")),
         Heading{"What it assumes"}, assumptionsOf(evaluation, *budget)});
    return report;
}

Table planTable(const SearchResult& result, const std::vector<double>& steadiness) {
    Table table{
        {"Layout", "Step time", "Likely range", "MFU", "Memory to spare", "Days", "Cost", "Worst mishap", "Remarks"}};
    for (std::size_t index = 0; index < result.layouts.size(); ++index) {
        const FoundLayout& plan = result.layouts[index];
        auto& row = table.rows.emplace_back(cellsOfPlan(plan));
        row.insert(row.begin(), {layoutInWords(plan.scenario)});
        row.push_back(TableCell::percent(steadiness.at(index)));
        row.push_back({plan.preferred                           ? "preferred"
                       : plan.interval && plan.interval->atRisk ? "memory at risk"
                       : plan.tied                              ? "tied"
                                                                : ""});
    }
    return table;
}

Table scalingTable(const Scaling& scaling) {
    Table table{{"Device", "Count", "Layout", "Step time", "Likely range", "MFU", "Memory to spare", "Days", "Cost",
                 "Efficiency"}};
    for (const ScaledRun& run : scaling.runs) {
        auto& row = table.rows.emplace_back(
            std::vector{TableCell{run.device}, TableCell::count(run.devices),
                        TableCell{run.best ? layoutInWords(run.best->scenario) : "nothing fits"}});
        if (run.best) {
            std::ranges::copy(cellsOfPlan(*run.best), std::back_inserter(row));
            row.push_back(TableCell::percent(run.efficiency));
        }
        row.resize(table.columns.size());
    }
    return table;
}

Json scalingJson(const Scaling& scaling) {
    Json json{{"summary", scaling.summary()}, {"results", Json::array()}, {"unfit", Json::array()}};
    for (const ScaledRun& run : scaling.runs) {
        Json entry{{"device", run.device}, {"devices", run.devices}};
        if (!run.best) {
            entry["reason"] = run.objection;
            json["unfit"].push_back(entry);
            continue;
        }
        entry.update({{"step_time", run.best->stepTime},
                      {"efficiency", run.efficiency},
                      {"cheapest", &run == scaling.cheapest()},
                      {"scenario", writeSettings(run.best->scenario)}});
        if (run.best->budget) {
            entry["budget"] = budgetJson(*run.best->budget);
        }
        json["results"].push_back(entry);
    }
    return json;
}

} // namespace bubblescope
