#pragma once

#include "gui/document/live_evaluation.h"

#include <QString>

// What the grid shows and edits: a scenario's values by chunk and rank.
namespace bubblescope {

/// One quantity, such as the layers or the forward time.
struct StageQuantity {
    std::string key;
    QString label;
    std::vector<double> cells; ///< By the placement's cells, or one for each rank. Defaults are filled in.
    bool given = false;
    bool whole = false;

    bool operator==(const StageQuantity&) const = default;
};

struct StageValues {
    Placement placement;
    std::vector<StageQuantity> quantities; ///< None while the stages are not known.

    bool operator==(const StageValues&) const = default;
};

inline constexpr std::string_view layersKey = "parallel.layers_per_stage";

/// Never refuses: a given matrix that does not fit is shown as far as it goes, so that it can be mended.
StageValues stageValuesOf(const Scenario& scenario, const Outcome& outcome);

/// The scenario with the quantities that differ between the two. Refuses a value that its key cannot take.
Scenario withStageValues(const Scenario& scenario, const StageValues& before, const StageValues& after);

} // namespace bubblescope
