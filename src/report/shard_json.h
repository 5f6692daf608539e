#pragma once

#include "base/json.h"

namespace bubblescope {

/// Sharding inference for {op, attrs, mesh, inputs}. Returns {inputs, outputs, diagnostics}, each tensor with its
/// shape, dims_mapping and partial. Refuses a malformed request, and a cut that the operator cannot take.
Json shardOperator(const Json& request);

} // namespace bubblescope
