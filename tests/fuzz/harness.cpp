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

void requireText(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        refuse("", "holds a zero byte.");
    }
}

void importText(std::string text) {
    requireText(text);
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
    try {
        bubblescope::fuzzing::tryText({data, size});
    } catch (const bubblescope::Refusal&) {
        return 0;
    }
    return 0;
}
