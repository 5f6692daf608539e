#pragma once

#include "base/diagnostic.h"
#include "graph/sharding/sharding_rules.h"
#include "syntax/config_value.h"

namespace bubblescope {

/// The most inputs or results of one operator.
inline constexpr int mostOperands = 1 << 16;

/// A list of sizes or axes, none below `least`; empty when it is absent.
Shape sizesIn(const ConfigValue& list, int least);

struct ShardCall {
    RuleAttributes attributes;
    std::vector<Operand> outputs; ///< With their shapes only.
};

/// Reads an operator's attributes by Paddle's conventions, and warns of those that it does not know.
ShardCall shardCallOf(ShardingRule rule, const ConfigValue& attrs, const std::vector<Operand>& inputs,
                      Diagnostics& diagnostics);

} // namespace bubblescope
