#include "harness.h"
#include "syntax/shell/shell_script.h"

// The shell alone, which runs many times as fast as a whole import. A script may source itself.
void bubblescope::fuzzing::tryText(std::string_view text) {
    requireText(text);
    readShellScript(text, {{"1", "--tp"}, {"2", "4"}, {"TP", "2"}}, {},
                    [text](const std::string& path) { return path == "self" ? std::string(text) : "A=$1; return"; });
}
