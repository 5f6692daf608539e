#pragma once

#include "base/json.h"
#include "syntax/shell/shell_variables.h"

namespace bubblescope {

/// Resolves OmegaConf's ${...}: absolute and relative keys, oc.env, and NeMo's arithmetic. What the file cannot
/// resolve becomes a mark (see unknown_value.h), which the user's variable of that name fills.
class Interpolation {
public:
    Interpolation(const Json& root, const std::map<std::string, std::string>& given)
        : m_root(root), m_variables(given) {}

    /// The value at a dotted key; null if there is none.
    Json valueAt(const std::string& key, int depth = 0);

private:
    std::string resolved(std::string_view text, const std::string& key, int depth);
    std::string expressionValue(const std::string& expression, const std::string& key, int depth);
    std::string resolverValue(std::string_view name, std::string_view arguments);

    const Json& m_root;
    ShellVariables m_variables;
};

} // namespace bubblescope
