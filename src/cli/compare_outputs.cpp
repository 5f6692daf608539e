#include "cli/compare_outputs.h"

#include "charts/documents.h"
#include "formats/files.h"
#include "formats/result_json.h"
#include "formats/table_of_results.h"
#include "scenario/scenario_json.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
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
        json["results"].push_back({{"name", variant.label},
                                   {"step_time", analysis.stepTime},
                                   {"time_per_sample", variant.timePerSample()},
                                   {"bubble",
                                    {{"real", analysis.bubble.total()},
                                     {"ideal", analysis.bubble.ideal},
                                     {"imbalance", analysis.bubble.imbalance},
                                     {"communication", analysis.bubble.communication},
                                     {"recompute", analysis.bubble.recompute},
                                     {"of_step", analysis.bubbleShareOfStep()}}},
                                   {"peak_memory", analysis.peakMemory()},
                                   {"fits", analysis.fits},
                                   {"note", variant.note},
                                   {"diagnostics", diagnosticsJson(variant.diagnostics)},
                                   {"scenario", writeSettings(variant.scenario)}});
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

} // namespace

void CompareOutputs::addTo(CLI::App& command) {
    command.add_option("--csv", csv, "Write the table")->type_name("OUT.csv");
    command.add_option("--chart", chart, "Write the plot")->type_name("OUT.png|svg|pdf");
    command.add_option("--timelines", timelines, "Write the timelines, stacked on one time axis")
        ->type_name("OUT.png|svg|pdf");
    command.add_option("--report", report, "Write a report on the first, with the comparison")
        ->type_name("OUT.html|pdf");
    command.add_option("--save", save, "Write a project with a scenario for each row")->type_name("OUT.bubblescope");
}

void CompareOutputs::produce(const Comparison& comparison, bool json, const Console& console) const {
    std::vector<Scenario> scenarios;
    for (const Variant& variant : comparison.variants) {
        if (!variant.refusal) {
            scenarios.push_back(comparison.scenarioOf(variant));
        }
    }
    if (scenarios.empty()) {
        throw Refusal(*comparison.variants.front().refusal);
    }
    std::vector<std::pair<std::filesystem::path, std::string>> files;
    if (!csv.empty()) {
        files.emplace_back(csv, csvText(comparisonTable(comparison)));
    }
    if (!chart.empty()) {
        files.emplace_back(chart, plotDocument(comparison, chart));
    }
    if (!timelines.empty()) {
        files.emplace_back(timelines,
                           stackedChartDocument(evaluateAll(scenarios, consoleProgress(console)), timelines));
    }
    if (!report.empty()) {
        const Variant& first =
            *std::ranges::find_if(comparison.variants, [](const Variant& each) { return !each.refusal; });
        files.emplace_back(report, reportDocument(evaluateAll({first.scenario}).front(), comparison, report));
    }
    if (!save.empty()) {
        files.emplace_back(save, projectText({scenarios}));
    }
    writeFilesAtomically(files);
    if (json) {
        console.print(comparisonJson(comparison));
    } else {
        printComparison(comparison, console);
    }
}

} // namespace bubblescope
