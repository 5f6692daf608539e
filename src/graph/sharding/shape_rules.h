#pragma once

#include "graph/sharding/sharding_rules.h"

// The rules of inferSharding() whose dims do not correspond by label.
namespace bubblescope {

/// Of each run of dims that is merged or split, only the leading one keeps cuts.
void inferReshape(const Mesh& mesh, Operand& input, Operand& output);

/// Cuts that all inputs share stay; a disputed mesh dim goes where the least data moves.
void inferConcat(int axis, const Mesh& mesh, std::span<Operand> inputs, Operand& output);

} // namespace bubblescope
