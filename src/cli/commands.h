#pragma once

#include "cli/console.h"

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
}

// Each adds a subcommand whose callback does the work, and throws Refusal on bad input.
namespace bubblescope {

void addSimulateCommand(CLI::App& app, const Console& console);
void addInspectCommand(CLI::App& app, const Console& console);
void addCompareCommand(CLI::App& app, const Console& console);
void addSweepCommand(CLI::App& app, const Console& console);
void addBalanceCommand(CLI::App& app, const Console& console);
void addSearchCommand(CLI::App& app, const Console& console);
void addAdviseCommand(CLI::App& app, const Console& console);
void addScaleCommand(CLI::App& app, const Console& console);
void addCalibrateCommand(CLI::App& app, const Console& console);
void addExportCommand(CLI::App& app, const Console& console);
void addShardCommand(CLI::App& app, const Console& console);
void addGroupsCommand(CLI::App& app, const Console& console);
void addRefitCommand(CLI::App& app, const Console& console);
void addKeysCommand(CLI::App& app, const Console& console);

/// All of them, in the order of the help.
void addCommands(CLI::App& app, const Console& console);

} // namespace bubblescope
