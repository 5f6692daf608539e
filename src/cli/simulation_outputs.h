#pragma once

#include "charts/export/documents.h"
#include "cli/input_options.h"
#include "cli/output_files.h"
#include "report/estimate_json.h"

namespace bubblescope {

/// The options of `simulate` and what they produce. Commands that end in a simulation share it.
struct SimulationOutputs {
    OutputFiles files;
    Folding folding = Folding::WhereNeeded;
    bool criticalPath = false;
    bool sensitivity = false;
    EstimateExtras extras;

    void addTo(CLI::App& command);

    /// Evaluates the project's current scenario and writes the files, either all or none. Refuses a deadlock.
    [[nodiscard]] std::shared_ptr<const Evaluation> produce(const Project& project, const Console& console) const;

    [[nodiscard]] Json json(const Evaluation& evaluation, const Console& console) const;
    void print(const Evaluation& evaluation, const Console& console) const;
};

} // namespace bubblescope
