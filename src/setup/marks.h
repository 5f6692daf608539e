#pragma once

#include "base/diagnostic.h"
#include "schedule/layout.h"

namespace bubblescope {

/// The compute action that a mark names, if a step of this shape has it.
std::optional<Action> markedAction(std::string_view name, const PipelineShape& shape);

/// One for each mark that cannot be drawn.
Diagnostics markWarnings(const Annotations& annotations, const PipelineShape& shape);

} // namespace bubblescope
