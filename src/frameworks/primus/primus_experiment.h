#pragma once

#include "frameworks/megatron/launch_script.h"
#include "syntax/source.h"

namespace bubblescope {

/// The trainer of a Primus experiment: its module's preset, its model's preset, and its overrides over both.
struct PrimusExperiment { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
    Json settings;
    Json overrides;
    std::string overridesKey;
    std::string modelName;
    SourcedTexts presets;
};

/// The trainer's `framework`; empty for a file that is no experiment.
std::string primusFrameworkOf(const Source& source);

/// Refuses an experiment whose presets are not in a checkout of Primus around it.
PrimusExperiment readPrimusExperiment(const Source& source, const Environment& variables);

} // namespace bubblescope
