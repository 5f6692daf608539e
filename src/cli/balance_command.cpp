#include "cli/option_checks.h"
#include "cli/simulation_outputs.h"
#include "frameworks/registry.h"
#include "frameworks/sapp/sapp.h"
#include "optimize/balance/balance.h"
#include "optimize/target.h"
#include "project/exporting.h"
#include "report/result_json.h"
#include "scenario/removals.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

/// SAPP's flags, which stand for scenario keys.
struct SappFlags {
    std::optional<std::string> stages;
    std::optional<std::string> microbatches;
    std::optional<std::string> chunks;
    std::optional<std::string> memory;
    std::optional<std::string> splits;
    bool lessMemory = false;

    void addTo(CLI::App& command) {
        const auto add = [&](const char* names, std::optional<std::string>& value, const char* help) {
            command.add_option(names, value, help)->type_name("N")->group("SAPP's flags");
        };
        add("-s,--stage", stages, "Pipeline ranks");
        add("--mb,--micro_batch", microbatches, "Micro-batches; also -mb");
        add("-i,--interleave_degree", chunks, "Chunks on each rank");
        add("--mem,--max_memory", memory, "Memory limit, 56000 with -s and a layer profile; also -mem");
        add("--seq", splits, "Sequence splits; also -seq");
        command.add_option("--lm,--less_memory", lessMemory, "true for the less-memory order; also -lm")
            ->expected(0, 1)
            ->default_str("true")
            ->group("SAPP's flags");
    }

    [[nodiscard]] std::vector<std::string> settings() const {
        std::vector<std::string> list;
        for (const auto& [key, value] : {std::pair{"parallel.pp", stages},
                                         {"parallel.microbatches", microbatches},
                                         {"parallel.vpp", chunks},
                                         {"memory_limit", memory},
                                         {"parallel.seq_splits", splits}}) {
            if (value) {
                list.push_back(fmt::format("{}={}", key, *value));
            }
        }
        if (lessMemory || chunks) {
            list.push_back(
                fmt::format("parallel.schedule={}", lessMemory ? "interleaved-less-memory" : "interleaved-mindspore"));
        }
        return list;
    }
};

struct BalanceCommand {
    InputOptions input;
    SimulationOutputs outputs;
    SappFlags sapp;
    std::optional<std::string> framework;
    BalanceOptions options;

    [[nodiscard]] const Framework* targetFor(const Scenario& scenario) const {
        if (framework) {
            return framework == "any" ? nullptr : &frameworkNamed(*framework);
        }
        return sapp.stages ? &sappTarget() : frameworkOf(scenario);
    }

    void run(const Console& console) {
        const auto fromFlags = sapp.settings();
        input.settings.insert(input.settings.begin(), fromFlags.begin(), fromFlags.end());
        Project project = input.project(console);
        outputs.files.protect(input.pathsBehind(project));
        Scenario scenario = project.scenarios[project.current];
        if (sapp.stages && scenario.layerProfile && !scenario.memoryLimit) {
            scenario.memoryLimit = 56'000;
        }
        if (framework != "any" && !sapp.stages) {
            scenario = withFrameworkNamed(scenario, framework ? &frameworkNamed(*framework) : nullptr);
        }
        options.target = targetFor(scenario);
        BalanceResult result;
        withOrigins(scenario, [&] {
            BalanceOptions watched = options;
            watched.progress = consoleProgress(console);
            result = balance(scenario, watched);
        });
        result.scenario = derivedScenario(result.scenario, scenario,
                                          scenario.name.empty() ? "Balanced" : scenario.name + ", balanced");
        project.scenarios.insert(project.scenarios.begin() + ++project.current, result.scenario);
        print(result, *outputs.produce(project, console), console);
    }

    /// In the terms of the framework that the plan was held to, else of the one that can express the most.
    [[nodiscard]] std::optional<FrameworkSettings> settingsFor(const Scenario& scenario) const {
        if (costSourceOf(scenario) == CostSource::Graph) {
            return std::nullopt;
        }
        if (options.target != nullptr && options.target->dialect == nullptr) {
            return FrameworkSettings{fmt::format(
                "# No settings to paste: there is no export to {}. The plan is above.\n", options.target->title)};
        }
        try {
            return exportSettings(scenario,
                                  options.target != nullptr ? *options.target->dialect : mostExpressiveDialect());
        } catch (const Refusal& refusal) {
            return FrameworkSettings{fmt::format("# No settings to paste: {}\n", printable(refusal.what()))};
        }
    }

    [[nodiscard]] std::string_view targetName() const {
        if (options.target == nullptr) {
            return "any";
        }
        return options.target->dialect != nullptr ? options.target->dialect->key : options.target->name;
    }

    void print(const BalanceResult& result, const Evaluation& evaluation, const Console& console) const {
        const auto settings = settingsFor(evaluation.scenario);
        const Json plan = planJson(evaluation.plan, evaluation.layout.placement());
        if (input.json) {
            Json json = outputs.json(evaluation, console);
            for (const Json& diagnostic : diagnosticsJson(result.diagnostics)) {
                json["diagnostics"].push_back(diagnostic);
            }
            const auto orNull = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
            json["plan"] = plan;
            json["balance"] = {
                {"summary", result.summary()},
                {"framework", targetName()},
                {"original_step_time", orNull(result.originalStepTime)},
                {"lower_bound", orNull(result.lowerBound)},
                {"gap", result.lowerBound ? Json(std::max(0.0, result.stepTime / *result.lowerBound - 1)) : Json()}};
            if (settings) {
                json["balance"]["settings"] = settings->text;
            }
            console.print(json);
            return;
        }
        outputs.print(evaluation, console);
        console.out << '\n' << result.summary() << "\n\nLayers in each recompute mode, by [chunk][rank]:\n";
        std::vector<std::vector<std::string>> rows;
        for (const auto& mode : plan.items()) {
            rows.push_back({mode.key(), mode.value().dump()});
        }
        console.printTable(rows, 2);
        console.printDiagnostics(result.diagnostics);
        if (settings) {
            console.out << '\n' << settings->text;
        }
    }
};

} // namespace

void addBalanceCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("balance", "Choose each stage's layers and recompute, then simulate");
    const auto state = std::make_shared<BalanceCommand>();
    state->input.addTo(*command);
    state->outputs.addTo(*command);
    std::vector<std::string> targets = frameworkNames();
    targets.insert(targets.begin(), "any");
    command
        ->add_option("--framework", state->framework,
                     "Keep to what it launches; any is for exploring. Default: the scenario's")
        ->transform(CLI::IsMember(targets, CLI::ignore_case));
    command->add_option("--effort", state->options.effort, "A factor on the work budget")
        ->check(numberWithin(0.001, 1000));
    command
        ->add_option("-t,--time-limit,--time_limit", state->options.timeLimit,
                     "Seconds to run for, instead of a work budget")
        ->check(numberWithin(0.001, 1e6));
    state->sapp.addTo(*command);
    command->callback([=, &console] { state->run(console); });
}

} // namespace bubblescope
