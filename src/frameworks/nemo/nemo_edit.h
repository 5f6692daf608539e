#pragma once

#include "frameworks/megatron/megatron_launch.h"
#include "syntax/edit/assignment.h"

namespace bubblescope {

/// Writes Megatron-LM's flags in as NeMo's keys. One that NeMo has no key for is left out.
std::string editedNemoConfig(const Source& source, Assignments flags, const Environment& variables);

} // namespace bubblescope
