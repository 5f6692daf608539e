#include "support/testing.h"

#include "scenario/scenario_json.h"

#include <QApplication>
#include <QTemporaryDir>
#include <nlohmann/json.hpp>

#include <map>

namespace bubblescope::testing {
namespace {

std::map<std::string, TestFactory>& registry() {
    static std::map<std::string, TestFactory> tests;
    return tests;
}

} // namespace

bool registerTest(const char* sourceFile, TestFactory factory) {
    return registry().emplace(std::filesystem::path(sourceFile).stem().string(), factory).second;
}

Scenario scenarioOf(std::string_view json) {
    return readScenario(Json::parse(json));
}

std::filesystem::path sourcePath(std::string_view relative) {
    return std::filesystem::path(BUBBLESCOPE_SOURCE_DIR) / relative;
}

std::string refusalOf(const std::function<void()>& call) {
    try {
        call();
    } catch (const Refusal& refusal) {
        return refusal.what();
    }
    return {};
}

} // namespace bubblescope::testing

// Usage: LIBRARY_tests FILE_STEM [Qt Test arguments]
int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    // Tests never touch the settings or autosaves of the person who runs them. A test may share its home with a
    // process that it starts.
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"}) {
        qputenv(variable, qEnvironmentVariable("BUBBLESCOPE_TEST_HOME", home.path()).toLocal8Bit());
    }
    const QApplication application(argc, argv);
    const auto& tests = bubblescope::testing::registry();
    const auto test = argc > 1 ? tests.find(argv[1]) : tests.end();
    if (test == tests.end()) {
        for (const auto& [name, factory] : tests) {
            qWarning("Name a test, such as %s", name.c_str());
        }
        return 1;
    }
    return QTest::qExec(test->second().get(), argc - 1, argv + 1);
}
