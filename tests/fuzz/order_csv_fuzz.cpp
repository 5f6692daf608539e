#include "harness.h"

// The first cell makes it an order, whatever follows.
void bubblescope::fuzzing::tryText(std::string_view text) {
    requireText(text);
    importText("0F0," + std::string(text));
}
