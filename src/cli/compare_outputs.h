#pragma once

#include "charts/export/documents.h"
#include "cli/input_options.h"
#include "cli/output_files.h"
#include "optimize/compare/compare.h"
#include "project/project.h"

namespace bubblescope {

/// The options that `compare` and `sweep` share, and what they produce.
struct CompareOutputs {
    OutputFiles files;
    Folding folding = Folding::WhereNeeded;

    void addTo(CLI::App& command);

    /// Writes the files, either all or none, and then prints the table or the JSON.
    /// `project` is the input; its studies say what was compared, unless that was its scenarios.
    void produce(const Comparison& comparison, const Project& project, bool json, const Console& console) const;
};

} // namespace bubblescope
