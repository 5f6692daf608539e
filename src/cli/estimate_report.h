#pragma once

#include "cli/commands.h"
#include "report/estimate_json.h"

namespace bubblescope {

/// --operators and --fusion.
void addEstimateOptions(CLI::App& command, EstimateExtras& extras);

/// Throughput and trust, as lines of the report's headline. Both functions print nothing for costs that were not
/// estimated.
void printEstimateHeadline(const Evaluation& evaluation, const Console& console);

/// Each rank's time by kind, then the extras.
void printEstimateDetails(const Evaluation& evaluation, const EstimateExtras& extras, const Console& console);

} // namespace bubblescope
