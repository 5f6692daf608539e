#include "evaluate/evaluation.h"
#include "harness.h"
#include "project/loader.h"
#include "replay/waterfall.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

/// Traces are streamed, so each input goes through a file. Its first bytes choose JSON, SQLite or an archive.
void bubblescope::fuzzing::tryText(std::string_view text) {
    const auto path = std::filesystem::temp_directory_path() / fmt::format("bubblescope_fuzz_{}", getpid());
    const std::shared_ptr<void> remover(nullptr, [&](void* /*unused*/) { std::filesystem::remove(path); });
    std::ofstream(path, std::ios::binary) << text;
    const Scenario scenario = load({{path}}).scenarios[0];
    if (scenario.measured && scenario.measured->trace) {
        requireSavable(scenario);
        const Evaluation evaluation = evaluate(scenario);
        waterfallBetween(evaluation, evaluation);
    }
}
