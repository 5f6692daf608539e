#include "harness.h"

#include "evaluate/evaluation.h"
#include "project/importers.h"
#include "project/project.h"
#include "scenario/importer.h"
#include "syntax/json/json_text.h"

#include <cstdlib>

namespace bubblescope::fuzzing {

void requireSavable(const Scenario& scenario) {
    const Project project{{scenario}};
    try {
        if (readProject(parseJson(projectText(project, "/project")), "/project") == project) {
            return;
        }
    } catch (const Refusal& refusal) {
        fmt::print(stderr, "{}\n", refusal.what());
    }
    std::abort();
}

void importText(std::string text) {
    const Source source("/no-such-folder/input", std::move(text));
    const Importer& importer = importerOf(source);
    const ImportContext context{importer.read(source, {}).at(0).over({})};
    for (const Patch& patch : importer.read(source, context)) {
        const Scenario scenario = patch.over({});
        requireSavable(scenario);
        inspect(scenario);
    }
}

} // namespace bubblescope::fuzzing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const std::string_view text(data, size);
    try {
        if (text.find('\0') == std::string_view::npos) { // Neither a text file nor an argument holds one.
            bubblescope::fuzzing::tryText(text);
        }
    } catch (const bubblescope::Refusal&) {
        return 0;
    }
    return 0;
}
