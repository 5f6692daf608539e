#include "syntax/shell/shell_variables.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

// What the variables hold. An array A is kept as A[0], A[1], ..., their count #A, and A with all of them joined.
namespace bubblescope {
namespace {

/// The 2 of $2; 0 for any other name.
std::size_t argumentNumber(std::string_view name) {
    return name.size() <= 6 ? static_cast<std::size_t>(std::max<std::int64_t>(parseInteger(name).value_or(0), 0)) : 0;
}

} // namespace

ShellVariables::ShellVariables(const std::map<std::string, std::string>& given)
    : m_given(given.begin(), given.end()), m_values(m_given) {}

void ShellVariables::spend(std::size_t work) {
    constexpr std::size_t overhead = 32;
    m_work += work + overhead;
    if (m_work > 2 * limits::configBytes) {
        refuse("", "the script's loops and variables are past the limit of {} MiB of work. Keep only the launch.",
               2 * limits::configBytes >> 20);
    }
}

std::size_t ShellVariables::argumentCount() const {
    std::size_t count = m_arguments.own ? m_arguments.own->size() : 0;
    while (!m_arguments.own && m_given.contains(std::to_string(count + 1))) {
        ++count;
    }
    return count - std::min(count, m_arguments.shifted);
}

std::string ShellVariables::givenName(std::string_view name) const {
    const std::size_t number = argumentNumber(name);
    return number == 0 ? std::string(name) : std::to_string(number + m_arguments.shifted);
}

std::optional<std::string> ShellVariables::stored(std::string_view name) {
    if (const std::size_t number = argumentNumber(name); number > 0 && m_arguments.own) {
        std::string value = number <= argumentCount() ? (*m_arguments.own)[number + m_arguments.shifted - 1] : "";
        spend(value.size());
        return value;
    }
    const auto found = m_values.find(givenName(name));
    spend(found == m_values.end() ? 0 : found->second.size());
    if (found == m_values.end()) {
        return std::nullopt;
    }
    if (const auto given = m_given.find(found->first); given != m_given.end() && given->second == found->second) {
        m_readAsGiven.insert(given->first);
    }
    return found->second;
}

std::optional<std::string> ShellVariables::find(std::string_view name) {
    if (name == "#") {
        return std::to_string(argumentCount());
    }
    return name == "@" || name == "*" ? fmt::format("{}", fmt::join(itemsOf("@"), " ")) : stored(name);
}

std::vector<std::string> ShellVariables::itemsOf(std::string_view list) {
    std::vector<std::string> items;
    if (list == "@") {
        for (std::size_t number = 1, count = argumentCount(); number <= count; ++number) {
            items.push_back(valueOrMark(std::to_string(number)));
        }
        return items;
    }
    const auto count = parseInteger(stored(fmt::format("#{}", list)).value_or(""));
    for (std::int64_t index = 0; index < count.value_or(0); ++index) {
        items.push_back(stored(fmt::format("{}[{}]", list, index)).value_or(""));
    }
    return count ? items : std::vector{valueOrMark(list)};
}

std::string ShellVariables::valueOrMark(std::string_view name) {
    if (const auto value = find(name)) {
        return *value;
    }
    const auto blamed = m_blame.find(name);
    std::string mark = blamed == m_blame.end() ? unsetMark(givenName(name)) : blamed->second;
    spend(mark.size());
    return mark;
}

void ShellVariables::set(std::string_view name, std::optional<std::string> value) {
    if (!value) {
        m_changes += m_values.erase(std::string(name));
        m_values.erase(fmt::format("#{}", name));
        return;
    }
    spend(name.size() + value->size());
    if (const std::vector<std::string> lacking = markedVariables(*value); !lacking.empty()) {
        if (const auto given = m_given.find(name); given != m_given.end()) {
            value = given->second;
        } else if (lacking == std::vector<std::string>{""} && value->find("--") == std::string::npos) {
            value = unknownResult({std::string(name)}); // A command's output: ask for it by this variable's name.
        }
    }
    std::string& held = m_values[std::string(name)];
    m_changes += held == *value ? 0 : 1;
    held = std::move(*value);
}

void ShellVariables::leaveScope() {
    for (auto& [name, value] : m_scopes.back()) {
        if (value) {
            m_values[name] = std::move(*value);
        } else {
            m_values.erase(name);
        }
    }
    m_scopes.pop_back();
}

void ShellVariables::makeLocal(std::string_view name) {
    if (m_scopes.empty()) {
        return;
    }
    for (const std::string& each : {std::string(name), fmt::format("#{}", name)}) {
        const auto found = m_values.find(each);
        spend(found == m_values.end() ? 0 : found->second.size());
        m_scopes.back().emplace(each, found == m_values.end() ? std::nullopt : std::optional(found->second));
    }
}

void ShellVariables::pushArguments(std::vector<std::string> arguments) {
    m_outerArguments.push_back(std::exchange(m_arguments, {std::move(arguments)}));
}

void ShellVariables::popArguments() {
    m_arguments = std::move(m_outerArguments.back());
    m_outerArguments.pop_back();
}

void ShellVariables::setArguments(std::vector<std::string> arguments) {
    m_arguments = {std::move(arguments)};
    ++m_changes;
}

void ShellVariables::shiftArguments(std::size_t count) {
    m_changes += argumentCount() > 0 ? 1 : 0;
    m_arguments.shifted += count;
}

void ShellVariables::blame(std::string_view name, const std::vector<std::string>& causes) {
    std::string marks;
    for (const std::string& cause : causes) {
        marks += unsetMark(cause);
    }
    spend(marks.size());
    m_blame.emplace(name, std::move(marks));
}

std::vector<std::string> ShellVariables::unusedGiven() const {
    std::vector<std::string> names;
    for (const auto& [name, value] : m_given) {
        if (!m_readAsGiven.contains(name)) {
            names.push_back(name);
        }
    }
    return names;
}

std::string_view ShellVariables::assignedName(std::string_view word) {
    const std::string_view rest = word.substr(shellElementLength(word));
    return rest.starts_with('=') || rest.starts_with("+=") ? word.substr(0, shellNameLength(word)) : "";
}

void ShellVariables::assign(std::string_view word) {
    const std::string name(word.substr(0, shellNameLength(word)));
    std::string_view subscript = word.substr(name.size(), shellElementLength(word) - name.size());
    std::string_view value = word.substr(name.size() + subscript.size());
    const bool appends = value.starts_with('+');
    value.remove_prefix(appends ? 2 : 1);
    if (value.starts_with('(')) {
        assignArray(name, takeShellUnit(value), appends);
    } else if (!subscript.empty()) {
        const std::string old = appends ? expand(fmt::format("${{{}{}:-}}", name, subscript)) : "";
        assignElement(name, takeShellUnit(subscript), old + expand(value));
    } else {
        set(name, (appends ? find(name).value_or("") : "") + expand(value));
        m_values.erase('#' + name);
    }
}

void ShellVariables::assignElement(const std::string& array, std::string_view subscript, std::string value) {
    const std::string key = expand(subscript);
    const auto index = parseInteger(arithmetic(key));
    std::vector<std::string> items = m_values.contains(array) ? itemsOf(array) : std::vector<std::string>();
    if (!index || *index < 0 || *index > std::ssize(items)) { // A key of a map.
        set(fmt::format("{}[{}]", array, key), std::move(value));
        return;
    }
    items.resize(std::max<std::size_t>(items.size(), *index + 1));
    items[*index] = std::move(value);
    setItems(array, 0, items, true);
}

void ShellVariables::assignArray(const std::string& name, std::string_view items, bool appends) {
    const std::optional<std::string> count = appends ? stored('#' + name) : "0";
    std::vector<std::string> added;
    bool isCounted = !count || parseInteger(*count);
    for (const std::string_view word : shellWords(items)) {
        if (const std::size_t keyEnd = word.find("]="); word.starts_with('[') && keyEnd != std::string_view::npos) {
            set(name + expand(word.substr(0, keyEnd + 1)), expand(word.substr(keyEnd + 2)));
            continue;
        }
        const bool isSplit = isSplitWhenExpanded(word) || word.find("[@]") != std::string_view::npos;
        for (std::string& item : fields(std::vector{std::string(word)})) {
            // An unknown value may be any number of words.
            isCounted = isCounted && (!isSplit || markedVariables(item).empty());
            added.push_back(std::move(item));
        }
    }
    if (appends && !parseInteger(count.value_or("")) && m_values.contains(name)) {
        added.insert(added.begin(), valueOrMark(name));
    }
    setItems(name, static_cast<std::size_t>(parseInteger(count.value_or("")).value_or(0)), added, isCounted);
}

void ShellVariables::setItems(const std::string& array, std::size_t first, const std::vector<std::string>& items,
                              bool isCounted) {
    std::string joined = first > 0 ? stored(array).value_or("") : "";
    for (const std::string& item : items) {
        joined += (joined.empty() ? "" : " ") + item;
        set(fmt::format("{}[{}]", array, first++), item);
    }
    set(array, joined);
    m_values['#' + array] = isCounted ? std::to_string(first) : "";
}

ShellVariables::State ShellVariables::state() {
    for (const auto& [name, value] : m_values) {
        spend(value.size());
    }
    return {m_values, m_arguments.own, m_arguments.shifted};
}

void ShellVariables::restore(State earlier) {
    m_values = std::move(earlier.values);
    m_arguments = {std::move(earlier.arguments), earlier.shifted};
}

void ShellVariables::keepOnly(const std::map<std::string, std::string>& exported) {
    // A variable that came from the environment stays exported, whatever is assigned to it.
    std::erase_if(m_values, [this](const auto& entry) {
        const std::string& name = entry.first;
        return !m_given.contains(name) && !name.starts_with("SLURM_") && name != "PWD" && name != "?";
    });
    for (const auto& [name, value] : exported) {
        set(name, value);
    }
}

void ShellVariables::forgetChangesSince(const State& earlier) {
    for (auto& [name, value] : m_values) {
        if (const auto old = earlier.values.find(name); old == earlier.values.end() || old->second != value) {
            value = name.starts_with('#') ? "" : unknownResult();
        }
    }
}

} // namespace bubblescope
