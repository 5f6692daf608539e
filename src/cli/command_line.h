#pragma once

#include "cli/console.h"
#include "project/loader.h"

namespace bubblescope {

using WindowOpener = std::function<int(const LoadRequest&)>;

/// Runs the arguments, without the program's name, and returns the exit code: 0 done, 2 refused.
int runCommandLine(std::vector<std::string> arguments, const Console& console, const WindowOpener& openWindow = {});

} // namespace bubblescope
