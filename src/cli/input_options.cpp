#include "cli/input_options.h"

#include "base/text.h"
#include "frameworks/registry.h"
#include "project/sources.h"
#include "scenario/layering.h"
#include "setup/pricing_gaps.h"
#include "setup/setting_warnings.h"

#include <CLI/CLI.hpp>

#include <chrono>
#include <mutex>

namespace bubblescope {
namespace {

/// One line on a terminal, redrawn a few times a second once the work has taken a moment.
class ProgressLine {
public:
    explicit ProgressLine(std::ostream& terminal) : m_terminal(terminal) {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    ~ProgressLine() { m_terminal << (m_drawn ? clearLine : "") << std::flush; }

    void show(double share, const std::string& status) {
        const std::scoped_lock lock(m_mutex);
        if (const auto now = std::chrono::steady_clock::now(); now - m_lastDrawn > std::chrono::milliseconds(200)) {
            m_lastDrawn = now;
            m_drawn = true;
            m_terminal << fmt::format("{}{:3.0f}%  {}", clearLine, 100 * share, printable(excerpt(status)))
                       << std::flush;
        }
    }

private:
    static constexpr const char* clearLine = "\r\x1b[K";

    std::ostream& m_terminal;
    std::mutex m_mutex;
    std::chrono::steady_clock::time_point m_lastDrawn = std::chrono::steady_clock::now();
    bool m_drawn = false;
};

int scenarioIndex(const Project& project, const std::string& wanted) {
    std::vector<std::string> names(project.scenarios.size());
    std::ranges::transform(project.scenarios, names.begin(), &Scenario::name);
    if (const auto named = std::ranges::find(names, wanted); named != names.end()) {
        return static_cast<int>(named - names.begin());
    }
    const auto number = parseInteger(wanted);
    if (!number || *number < 1 || *number > std::ssize(names)) {
        refuse("--scenario", "there is no scenario '{}'. {} Or give its number, from 1 to {}.", excerpt(wanted),
               suggestion(wanted, names), names.size());
    }
    return static_cast<int>(*number) - 1;
}

std::string sourceOf(const Scenario& scenario, const std::string& key) {
    const Origin origin = key.empty() ? Origin() : originOf(scenario, key);
    if (origin.isUser()) {
        return "the command line";
    }
    if (origin != Origin()) {
        return origin.spelling == key && origin.fallback.empty() ? origin.source : origin.text();
    }
    std::string files;
    for (const std::string& file : scenario.provenance.files) {
        files += (files.empty() ? "" : ", ") + std::filesystem::path(file).filename().string();
    }
    return files;
}

} // namespace

void InputOptions::addTo(CLI::App& command) {
    addLayersTo(command);
    command.add_option("--scenario", scenario, "Which scenario of a project: its name, or its number from 1")
        ->type_name("NAME");
    command.add_flag("--reload", reload, "Read a project's source files again, and keep its edits on top");
    command.add_flag("--json", json, "Print one JSON object and nothing else");
}

void InputOptions::addLayersTo(CLI::App& command) {
    command.add_option("files", files, "Configs, profiles, orders, traces or a project, layered left to right")
        ->type_name("FILE");
    command.add_option("--set", settings, "Set a dotted key on top of the files; the value is JSON, else text")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command.add_option("--env", variables, "Give a launch script's variable")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command.add_option("--ignore", ignored, "Give figures without this unpriced setting, or without all of them")
        ->type_name("NAME|all")
        ->delimiter(',')
        ->allow_extra_args(false);
}

LoadRequest InputOptions::request() const {
    LoadRequest request{.files = {files.begin(), files.end()}, .settings = settings, .ignored = ignored};
    for (const std::string& variable : variables) {
        const std::size_t equals = variable.find('=');
        if (equals == 0 || equals == std::string::npos) {
            refuse("--env", "'{}' is not NAME=VALUE. Write it as in --env NNODES=16.", excerpt(variable));
        }
        request.variables[variable.substr(0, equals)] = variable.substr(equals + 1);
    }
    return request;
}

Project InputOptions::project(const Console& console) const {
    if (files.empty() && settings.empty()) {
        refuse("", "there is no input. Give a file, or settings with --set; --help shows how.");
    }
    LoadRequest loading = request();
    loading.progress = consoleProgress(console);
    loading.reloadsSources = reload;
    Project project = load(loading);
    if (!scenario.empty()) {
        project.current = scenarioIndex(project, scenario);
    }
    return project;
}

std::vector<std::filesystem::path> InputOptions::pathsBehind(const Project& project) const {
    std::set<std::string> paths(files.begin(), files.end());
    for (const Scenario& each : project.scenarios) {
        paths.merge(sourcesOf(each));
    }
    return {paths.begin(), paths.end()};
}

Progress consoleProgress(const Console& console) {
    if (!console.interactive) {
        return {};
    }
    return {{}, [line = std::make_shared<ProgressLine>(console.err)](double share, const std::string& status) {
                line->show(share, status);
            }};
}

void withOrigins(const Scenario& scenario, const std::function<void()>& work) {
    try {
        if (const auto needed = neededVariables(scenario); !needed.empty()) {
            refuse("", "the script's ${0} is not known, and the result depends on it. Give it with --env {0}=VALUE.",
                   needed.front());
        }
        work();
    } catch (const Refusal& refusal) {
        const bool isUnpriced = refusal.diagnostic().key == ignoreKey;
        const std::string source = sourceOf(scenario, isUnpriced ? "" : refusal.diagnostic().key);
        std::string text =
            (source.empty() ? "" : source + ": ") + (isUnpriced ? refusal.diagnostic().message : refusal.what());
        for (const Diagnostic& note : importNotes(scenario, frameworkOf(scenario))) {
            if (note.severity == Severity::Error && note != refusal.diagnostic()) {
                text += "\n  also: " + note.text();
            }
        }
        refuse("", "{}", text);
    }
}

} // namespace bubblescope
