#include "cli/command_line.h"

#ifdef BUBBLESCOPE_WINDOW
#include "gui/shell/launch.h"
#endif

#include <cstdio>
#include <cstdlib>
#include <iostream>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

int main(int argc, char** argv) {
    const char* noColour = std::getenv("NO_COLOR");
    const bubblescope::Console console{std::cout, std::cerr,
                                       isatty(fileno(stdout)) != 0 && (noColour == nullptr || *noColour == 0),
                                       isatty(fileno(stderr)) != 0};
    bubblescope::WindowOpener openWindow;
#ifdef BUBBLESCOPE_WINDOW
    openWindow = bubblescope::runWindow;
#endif
    return bubblescope::runCommandLine({argv + 1, argv + argc}, console, openWindow);
}
