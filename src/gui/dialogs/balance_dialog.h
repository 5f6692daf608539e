#pragma once

#include "gui/document/document.h"

class QWidget;

namespace bubblescope {

/// Asks how to balance the current scenario, balances it as a job, and opens the result beside it.
void askAndBalance(Document& document, QWidget* window);

} // namespace bubblescope
