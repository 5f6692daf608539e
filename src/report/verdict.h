#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// What every output says of a step that ends, after its figures: the biggest loss, and the rank that causes it.
/// A sentence added here reaches the window, charts, documents, the terminal and the JSON summary.
std::string conclusionOf(const Evaluation& evaluation);

/// The conclusion, after what fills the memory if it does not fit; or the sentence on the deadlock.
std::string verdictOf(const Evaluation& evaluation);

} // namespace bubblescope
