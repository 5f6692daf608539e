#pragma once

#include "frameworks/abilities.h"
#include "frameworks/export_dialect.h"
#include "frameworks/practice.h"
#include "scenario/importer.h"
#include "syntax/log/log_scan.h"

#include <string_view>
#include <vector>

namespace bubblescope {

class LaunchCheck;

/// The layer plans that a framework can be told. The defaults allow any.
struct PlanLimits {
    bool recomputeByStage = true;   ///< Else one mode holds for all layers.
    bool selectBesideComm = true;   ///< A stage may have select-only layers beside comm-only ones.
    bool firstLayersInFull = false; ///< Without recomputeByStage, the first n layers of every stage may still be full.

    bool operator==(const PlanLimits&) const = default;
};

/// What a search may turn on, where the user has left it open.
struct Switches {
    bool dataOverlap = false;
    bool tensorOverlap = false;
    bool expertOverlap = false;
    bool deepEp = false;
};

/// One value of training.framework.
struct Framework {
    std::string_view name;
    std::string_view title;
    std::vector<std::string_view> schedules; ///< The usual ones first.
    Practice practice;
    PlanLimits limits;
    Abilities abilities;
    bool loadsOrders = false; ///< It runs a custom order from a CSV file.
    bool hasPerOperatorRecompute = false;
    bool copiesKeyValueHeads = false;            ///< With more tp ranks than heads, several get a copy of one.
    void (*checkLaunch)(LaunchCheck&) = nullptr; ///< Its rules beyond those that all frameworks share.
    const ExportDialect* dialect = nullptr;      ///< Null where there is no export. Another's is never borrowed.
    Switches switches;
    std::vector<CollectiveLibrary> isDefaultOn;     ///< Optimisers take it on these devices, where none is named.
    std::vector<std::string_view> recomputeModules; ///< Those that its selective recompute can be told one by one.
    /// Changes what `launch` holds to suit the layout, as an export does in the file. The figures stay.
    void (*mendLaunch)(Scenario&) = nullptr;
    /// The layers of each stage, where it works them out itself and cannot be told.
    std::vector<int> (*ownSplit)(const Model&, int stages) = nullptr;
};

/// What one folder under frameworks/ offers. registry.cpp has a line for each.
struct FrameworkFolder {
    std::vector<const Importer*> importers;
    std::vector<Framework> frameworks;
    void (*checkEngine)(LaunchCheck&) = nullptr; ///< Rules of a parallel.zero_engine, which hold under any framework.
    std::vector<WritableFormat> writable;
    std::vector<const LogFormat*> logs;
};

} // namespace bubblescope
