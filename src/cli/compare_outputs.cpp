#include "cli/compare_outputs.h"

#include "charts/export/documents.h"
#include "report/result_json.h"
#include "report/table_of_results.h"
#include "scenario/removals.h"
#include "scenario/scenario_json.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

Json comparisonJson(const Comparison& comparison) {
    const Variant* best = comparison.best();
    Json json{{"varied", comparison.kind == Comparison::Kind::Sweep       ? comparison.varied
                         : comparison.kind == Comparison::Kind::Schedules ? "parallel.schedule"
                                                                          : "scenario"},
              {"best", best != nullptr ? Json(best->label) : Json()},
              {"summary", comparison.summary()},
              {"results", Json::array()},
              {"refused", Json::array()}};
    for (const Variant& variant : comparison.variants) {
        if (variant.refusal) {
            json["refused"].push_back({{"name", variant.label}, {"message", variant.refusal->text()}});
            continue;
        }
        const Analysis& analysis = variant.analysis;
        json["results"].push_back(
            {{"name", variant.label},
             {"step_time", analysis.stepTime},
             {"time_per_sample", Comparison::timeFor(variant, "sample")},
             {"time_per_token", variant.sequence ? Json(Comparison::timeFor(variant, "token")) : Json()},
             {"bubble", bubbleJson(analysis.bubble)},
             {"peak_memory", analysis.peakMemory()},
             {"fits", analysis.fits},
             {"note", variant.note},
             {"diagnostics", diagnosticsJson(variant.diagnostics)},
             {"scenario", writeSettings(variant.scenario)}});
        json["results"].back()["bubble"]["of_step"] = analysis.bubbleShareOfStep();
    }
    return json;
}

/// Notes are too long for a column, so they follow the table, with the warnings.
void printComparison(const Comparison& comparison, const Console& console) {
    auto rows = comparisonTable(comparison).textRows();
    std::vector<std::pair<std::vector<std::string>, std::string>> notes;
    const auto addNote = [&](const std::string& label, const std::string& note) {
        const auto same = std::ranges::find(notes, note, &decltype(notes)::value_type::second);
        if (same != notes.end()) {
            same->first.push_back(label);
        } else if (!note.empty()) {
            notes.push_back({{label}, note});
        }
    };
    for (std::size_t index = 0; index < comparison.variants.size(); ++index) {
        const Variant& variant = comparison.variants[index];
        addNote(variant.label, rows[index + 1].back());
        for (const Diagnostic& diagnostic : variant.diagnostics) {
            // The table already says what does not fit.
            addNote(variant.label, diagnostic.key == "memory_limit" && !variant.analysis.fits ? "" : diagnostic.text());
        }
    }
    std::ranges::for_each(rows, [](auto& row) { row.pop_back(); });
    std::erase_if(rows, [](const auto& row) { return row[1].empty(); });
    console.printTable(rows);
    console.out << '\n' << printable(comparison.summary()) << (notes.empty() ? "\n" : "\n\n");
    for (const auto& [labels, note] : notes) {
        const bool ofAll = labels.size() > 2 && labels.size() + 1 == rows.size() && !note.starts_with("not run");
        console.out << console.styled(ofAll ? "all" : printable(fmt::format("{}", fmt::join(labels, ", "))), "1")
                    << ": " << printable(note) << '\n';
    }
}

/// The project with the rows that it lacks after its own scenarios.
Project withRowsAdded(Project project, const std::vector<Scenario>& rows) {
    for (Scenario row : rows) {
        const std::string name = row.name;
        const auto namesake = [&] { return std::ranges::find(project.scenarios, row.name, &Scenario::name); };
        for (int copy = 2; namesake() != project.scenarios.end() && writeSettings(*namesake()) != writeSettings(row);
             ++copy) {
            row.name = fmt::format("{} {}", name, copy);
        }
        if (namesake() == project.scenarios.end()) {
            project.scenarios.push_back(std::move(row));
        }
    }
    return project;
}

} // namespace

void CompareOutputs::addTo(CLI::App& command) {
    files.add(command, "--csv", OutputKind::Table, "OUT.csv", "Write the table");
    command.add_flag_callback(
        "--unfolded", [this] { folding = Folding::Never; }, "Draw every period of a long steady state");
    files.add(command, "--chart", OutputKind::Chart, "OUT.png|svg|pdf", "Write the plot");
    files.add(command, "--timelines", OutputKind::Chart, "OUT.png|svg|pdf",
              "Write the timelines, stacked on one time axis");
    files.add(command, "--report", OutputKind::Report, "OUT.html|pdf",
              "Write a report on the first, with the comparison");
    files.add(command, "--save", OutputKind::Project, "OUT.bubblescope",
              "Write a project with a scenario for each row");
}

void CompareOutputs::produce(const Comparison& comparison, const Project& project, bool json,
                             const Console& console) const {
    const bool ofScenarios = comparison.kind == Comparison::Kind::Scenarios;
    std::vector<Scenario> scenarios;
    for (const Variant& variant : comparison.variants) {
        if (!variant.refusal) {
            const Scenario& original = ofScenarios ? variant.scenario : project.scenarios[project.current];
            scenarios.push_back(derivedScenario(variant.scenario, original, comparison.nameOf(variant)));
        }
    }
    if (scenarios.empty()) {
        throw Refusal(*comparison.variants.front().refusal);
    }
    const Project saved = files.updatesInput("--save")
                              ? withRowsAdded(project, ofScenarios ? std::vector<Scenario>() : scenarios)
                              : Project{.scenarios = scenarios, .studies = project.studies};
    const Variant& first =
        *std::ranges::find_if(comparison.variants, [](const Variant& each) { return !each.refusal; });
    files.write({
        {"--csv", [&](const auto&) { return csvText(comparisonTable(comparison)); }},
        {"--chart", [&](const auto& path) { return plotDocument(comparison, path); }},
        {"--timelines",
         [&](const auto& path) {
             return chartDocument(evaluateAll(scenarios, consoleProgress(console)), path, folding);
         }},
        {"--report",
         [&](const auto& path) {
             return reportDocument(documentReport(evaluateAll({first.scenario}), comparison), path, folding);
         }},
        {"--save", [&](const auto& path) { return projectText(saved, path); }},
    });
    if (json) {
        console.print(comparisonJson(comparison));
    } else {
        printComparison(comparison, console);
    }
}

} // namespace bubblescope
