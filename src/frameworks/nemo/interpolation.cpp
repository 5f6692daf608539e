#include "frameworks/nemo/interpolation.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"
#include "syntax/config_value.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"
#include "syntax/yaml/yaml_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bubblescope {

Json Interpolation::valueAt(const std::string& key, int depth) {
    const ConfigValue value = ConfigValue(&m_root, "")[key];
    const std::string text = value.text();
    m_variables.spend(text.size() + key.size() + m_root.size());
    if (text == "???") { // OmegaConf's mark of a value that the command line must give.
        return plainScalar(m_variables.find(key).value_or(unsetMark(key)));
    }
    return value.json().is_string() && text.find("${") != std::string::npos ? plainScalar(resolved(text, key, depth))
                                                                            : value.json();
}

std::string Interpolation::resolved(std::string_view text, const std::string& key, int depth) {
    if (depth > limits::nesting) {
        refuse("", "{}: its interpolation refers to itself, or nests deeper than the limit of {}. Write the value out.",
               excerpt(key), limits::nesting);
    }
    std::string result;
    for (auto start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
        result += text.substr(0, start);
        text.remove_prefix(start + 1);
        const std::size_t length = shellUnitLength(text);
        result += expressionValue(resolved(text.substr(1, length - 2), key, depth + 1), key, depth + 1);
        text.remove_prefix(std::min(length, text.size()));
    }
    m_variables.spend(result.size() + text.size());
    return result.append(text);
}

std::string Interpolation::expressionValue(const std::string& expression, const std::string& key, int depth) {
    if (const std::size_t colon = expression.find(':'); colon != std::string::npos) {
        return resolverValue(trimmed(std::string_view(expression).substr(0, colon)),
                             std::string_view(expression).substr(colon + 1));
    }
    std::string target(trimmed(expression));
    if (const std::size_t dots = std::min(target.find_first_not_of('.'), target.size()); dots > 0) {
        std::vector<std::string_view> parts = splitAt(key, ".");
        parts.resize(parts.size() - std::min(dots, parts.size()));
        parts.push_back(std::string_view(target).substr(dots));
        target = fmt::format("{}", fmt::join(parts, "."));
    }
    // The launcher mounts the file under the name of its stage, as in ${training.model.hidden_size}.
    for (const std::string& candidate : {target, target.substr(target.find('.') + 1)}) {
        if (ConfigValue(&m_root, "")[candidate].isWritten()) {
            const Json value = valueAt(candidate, depth + 1);
            return value.is_null() ? "null" : ConfigValue(&value, candidate).text();
        }
    }
    return m_variables.find(target).value_or(unsetMark(withoutMarks(target)));
}

std::string Interpolation::resolverValue(std::string_view name, std::string_view arguments) {
    const std::size_t comma = arguments.find(',');
    const std::string_view first = trimmed(arguments.substr(0, comma));
    const std::string_view second = comma == std::string_view::npos ? "" : trimmed(arguments.substr(comma + 1));
    if (name == "oc.env") {
        return m_variables.find(first).value_or(second.empty() ? unsetMark(withoutMarks(first)) : std::string(second));
    }
    if (name == "oc.decode") {
        return std::string(arguments);
    }
    static const std::map<std::string_view, std::string_view> formulas{{"multiply", "({0}) * ({1})"},
                                                                       {"sum", "({0}) + ({1})"},
                                                                       {"add", "({0}) + ({1})"},
                                                                       {"subtract", "({0}) - ({1})"},
                                                                       {"int_div", "({0}) / ({1})"},
                                                                       {"divide_floor", "({0}) / ({1})"},
                                                                       {"divide_ceil", "(({0}) + ({1}) - 1) / ({1})"},
                                                                       {"eval", "{0}"}};
    const auto formula = formulas.find(name);
    if (formula == formulas.end()) {
        return unknownResult(markedVariables(arguments));
    }
    std::string expression = fmt::format(fmt::runtime(formula->second), first, second);
    std::erase(expression, '\'');
    return m_variables.arithmetic(expression);
}

} // namespace bubblescope
