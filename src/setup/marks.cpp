#include "setup/marks.h"

#include "base/text.h"
#include "schedule/notation.h"

namespace bubblescope {

std::optional<Action> markedAction(std::string_view name, const PipelineShape& shape) {
    const std::optional<Action> action = parseAction(name);
    const bool exists = action && !isTransfer(action->kind) && action->stage < shape.placement.stages() &&
                        action->microbatch < shape.microbatches && static_cast<int>(action->part) < shape.seqSplits &&
                        (action->kind == ActionKind::Forward || !shape.forwardOnly);
    return exists ? action : std::nullopt;
}

Diagnostics markWarnings(const Annotations& annotations, const PipelineShape& shape) {
    Diagnostics warnings;
    for (const Mark& mark : annotations.marks) {
        const std::string& name = markedAction(mark.block, shape) && !mark.to.empty() ? mark.to : mark.block;
        if (!markedAction(name, shape)) {
            warnings.push_back(warning(
                "annotations.marks",
                "the {} '{}' is not drawn, because this step has no block '{}'. Name one such as 0F0, or remove it.",
                nameOf(*mark.kind), excerpt(mark.text), excerpt(name)));
        }
    }
    return warnings;
}

} // namespace bubblescope
