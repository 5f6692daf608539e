#pragma once

#include "project/loader.h"
#include "support/testing.h"

#include <QTemporaryDir>

namespace bubblescope::testing {

/// A folder that goes with the object.
class Scratch {
public:
    [[nodiscard]] std::filesystem::path path(std::string_view name = {}) const;
    std::filesystem::path write(std::string_view name,
                                std::string_view content) const; // NOLINT(modernize-use-nodiscard)

private:
    QTemporaryDir m_folder;
};

/// Loads texts as files named layer1, layer2 and so on.
Project loadTexts(const std::vector<std::string>& texts, std::vector<std::string> settings = {},
                  std::map<std::string, std::string> variables = {});
Scenario loadText(const std::string& text, std::vector<std::string> settings = {});
/// The project, saved in another folder and opened again.
Project reopened(const Project& project);
std::string refusalOfText(const std::string& text);

/// The text of a file in tests/fixtures/configs.
std::string configFixture(std::string_view name);
/// The text with the first `from` replaced. Throws when there is none.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// A dotted key's value as compact JSON.
std::string valueOf(const Scenario& scenario, std::string_view key);
/// The importers' notes, the launch problems and what is unpriced, one a line, each after its severity.
std::string problemsOf(const Scenario& scenario);

} // namespace bubblescope::testing

/// Compares a dotted key's value, as compact JSON.
#define COMPARE_KEY(scenario, key, json) QCOMPARE(bubblescope::testing::valueOf(scenario, key).c_str(), json)
