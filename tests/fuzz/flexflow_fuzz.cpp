#include "evaluate/evaluation.h"
#include "harness.h"
#include "project/importers.h"
#include "scenario/importer.h"
#include "scenario/settings.h"

// The first line makes it a FlexFlow graph. With an input shape, inspecting it runs shape inference too.
void bubblescope::fuzzing::tryText(std::string_view text) {
    const Source source("input.ff", "x; ; y,; INPUT\n" + std::string(text));
    const Scenario scenario = importerOf(source).read(source, {}).at(0).over({});
    const std::vector<std::string> settings{"graph.input_shapes=[[8, 3, 64, 64]]", "parallel.microbatches=1",
                                            "cluster.device=a100-80g"};
    inspect(withTypedSettings(scenario, settings));
}
