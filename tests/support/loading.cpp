#include "support/loading.h"

#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "setup/pricing_gaps.h"
#include "syntax/files.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace bubblescope::testing {

std::filesystem::path Scratch::path(std::string_view name) const {
    return std::filesystem::path(m_folder.path().toStdString()) / name;
}

std::filesystem::path Scratch::write(std::string_view name, std::string_view content) const {
    std::filesystem::create_directories(path(name).parent_path());
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
}

Project loadTexts(const std::vector<std::string>& texts, std::vector<std::string> settings,
                  std::map<std::string, std::string> variables) {
    const Scratch scratch;
    LoadRequest request{.settings = std::move(settings), .variables = std::move(variables)};
    for (const std::string& text : texts) {
        request.files.push_back(scratch.write(fmt::format("layer{}", request.files.size() + 1), text));
    }
    return load(request);
}

Scenario loadText(const std::string& text, std::vector<std::string> settings) {
    return loadTexts({text}, std::move(settings)).scenarios.at(0);
}

Project reopened(const Project& project) {
    const Scratch scratch;
    return load({{scratch.write("plan", projectText(project, scratch.path("plan")))}});
}

std::string refusalOfText(const std::string& text) {
    return refusalOf([&] { loadText(text); });
}

std::string configFixture(std::string_view name) {
    return readTextFile(sourcePath("tests/fixtures/configs") / name);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

std::string valueOf(const Scenario& scenario, std::string_view key) {
    return valueAt(writeScenario(scenario), key).dump();
}

std::string problemsOf(const Scenario& scenario) {
    std::string text;
    for (const ImportNote& note : scenario.provenance.notes) {
        text += fmt::format("{} {}\n", nameOf(note.severity), note.message);
    }
    for (const Diagnostic& problem : launchProblems(scenario, frameworkOf(scenario))) {
        text += fmt::format("{} {}\n", nameOf(problem.severity), problem.message);
    }
    for (const Diagnostic& gap : unpricedWarnings(scenario)) {
        text += fmt::format("{} {}\n", nameOf(gap.severity), gap.message);
    }
    return text;
}

} // namespace bubblescope::testing
