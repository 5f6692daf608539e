#include "base/text.h"
#include "cli/input_options.h"
#include "cli/option_checks.h"
#include "cli/output_files.h"
#include "frameworks/registry.h"
#include "report/result_json.h"
#include "report/search_table.h"
#include "scenario/layering.h"
#include "scenario/removals.h"
#include "scenario/scenario_json.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

Json searchJson(const SearchResult& result) {
    Json json{{"evaluated", result.evaluated}, {"simulated", result.simulated},
              {"dropped", result.dropped},     {"summary", result.summary()},
              {"trust", result.trust},         {"diagnostics", diagnosticsJson(result.diagnostics)},
              {"results", Json::array()}};
    for (const FoundLayout& layout : result.layouts) {
        json["results"].push_back({{"step_time", layout.stepTime},
                                   {"peak_memory", layout.peakMemory},
                                   {"pareto", layout.onParetoFront},
                                   {"balanced", layout.balanced},
                                   {"tied", layout.tied},
                                   {"preferred", layout.preferred},
                                   {"launch_problems", diagnosticsJson(layout.launchProblems)},
                                   {"scenario", writeSettings(layout.scenario)}});
    }
    return json;
}

void printSearch(const SearchResult& result, const Console& console) {
    console.out << result.summary() << "\n\n";
    if (!result.layouts.empty()) {
        console.printTable(searchTable(result).textRows(), 0);
        console.out
            << '\n'
            << result.whyBest() << (result.layouts.size() > 1 ? " " : "") << printable(result.trust)
            << "\n--save writes the preferred plan into a project, for 'simulate' to explain and 'export' to turn into "
               "settings.\n\n";
    }
    std::vector<std::vector<std::string>> rows{{"Dropped because", "Layouts"}};
    for (const auto& [reason, count] : result.dropped) {
        rows.push_back({reason, std::to_string(count)});
    }
    console.printTable(rows);
    console.printDiagnostics(result.diagnostics);
}

struct SearchCommand {
    InputOptions input;
    std::vector<std::string> tried;
    bool free = false;
    bool launchable = false;
    std::optional<std::string> framework;
    OutputFiles files;
    std::optional<double> timeLimit;

    [[nodiscard]] Scenario bounded(Scenario scenario) const {
        for (const std::string& text : tried) {
            const std::size_t equals = text.find('=');
            if (equals == std::string::npos) {
                refuse("--try", "'{}' is not AXIS=VALUES. Write it as in --try tp=2,4,8 or --try pp=4..16.",
                       excerpt(text));
            }
            scenario = withSearchValues(scenario, text.substr(0, equals), text.substr(equals + 1));
        }
        scenario.search.free = *scenario.search.free || free;
        if (framework && framework != "any") {
            scenario = withSetting(scenario, "training.framework", *framework);
        }
        if (launchable || framework) {
            scenario.search.launchableOnly = framework != "any";
        }
        return scenario;
    }

    void run(const Console& console) {
        Project project = input.project(console);
        files.protect(input.pathsBehind(project));
        const Scenario scenario = bounded(project.scenarios[project.current]);
        SearchResult result;
        withOrigins(scenario,
                    [&] { result = search(scenario, {.timeLimit = timeLimit, .progress = consoleProgress(console)}); });
        if (!result.layouts.empty()) {
            project.scenarios.insert(
                project.scenarios.begin() + ++project.current,
                derivedScenario(result.layouts[result.recommended()].scenario, scenario,
                                scenario.name.empty() ? "Best layout" : scenario.name + ", best layout"));
            project.studies.search = savedSearch(scenario, result);
        }
        files.write({{"--csv", [&](const auto&) { return csvText(searchTable(result)); }},
                     {"--save", [&](const auto& path) { return projectText(project, path); }}});
        if (input.json) {
            console.print(searchJson(result));
        } else {
            printSearch(result, console);
        }
    }
};

} // namespace

void addSearchCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("search", "Rank the parallel layouts of a model, a cluster and a global batch");
    const auto state = std::make_shared<SearchCommand>();
    state->input.addTo(*command);
    command
        ->add_option("--try", state->tried,
                     "Bound an axis under `search` in 'bubblescope keys', as in tp=2,4,8 or pp=4..16")
        ->type_name("AXIS=VALUES")
        ->allow_extra_args(false);
    command->add_flag("--free", state->free, "Ignore the layout in the files; otherwise each value there is pinned");
    std::vector<std::string> targets = frameworkNames();
    targets.insert(targets.begin(), "any");
    CLI::Option* framework = command
                                 ->add_option("--framework", state->framework,
                                              "Keep to what it launches; any is for exploring. Default: the scenario's")
                                 ->transform(CLI::IsMember(targets, CLI::ignore_case));
    command
        ->add_flag("--launchable", state->launchable,
                   "Keep to what launches, even if the scenario's search.launchable_only is false")
        ->excludes(framework);
    state->files.add(*command, "--csv", OutputKind::Table, "OUT.csv", "Write the table");
    state->files.add(*command, "--save", OutputKind::Project, "OUT.bubblescope",
                     "Write a project with the results, and the preferred plan beside the original");
    command->add_option("--time-limit", state->timeLimit, "Seconds after which nothing more is simulated")
        ->check(numberWithin(0.001, 1e6));
    command->callback([=, &console] { state->run(console); });
}

} // namespace bubblescope
