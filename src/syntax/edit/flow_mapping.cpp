#include "syntax/edit/flow_mapping.h"

#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace bubblescope {
namespace {

bool startsComment(std::string_view text, std::size_t at) {
    const bool followsGap = at == 0 || std::string_view(" \t\n,{[\"").find(text[at - 1]) != std::string_view::npos;
    return followsGap && (text[at] == '#' || text.substr(at).starts_with("//"));
}

std::size_t afterQuotation(std::string_view text, std::size_t at) {
    const std::string_view quote = text.substr(at, text.substr(at, 3) == std::string(3, text[at]) ? 3 : 1);
    for (at += quote.size(); at < text.size() && !text.substr(at).starts_with(quote); ++at) {
        at += text[at] == '\\' && quote[0] == '"' ? 1 : 0;
    }
    return std::min(at + quote.size(), text.size());
}

struct FlowMember {
    std::string name;
    std::size_t begin = 0;
    std::size_t valueBegin = 0;
    std::size_t end = 0;
};

std::vector<FlowMember> membersOf(std::string_view text, std::size_t open) {
    std::vector<FlowMember> members;
    for (std::size_t at = afterGap(text, open + 1); at < text.size() && text[at] != '}';) {
        const std::size_t keyEnd = endOfValue(text, at, ":=,}");
        std::string name(text.substr(at, keyEnd - at));
        std::erase_if(name, [](char sign) { return sign == '"' || sign == '\''; });
        const std::size_t value = afterGap(text, std::min(afterGap(text, keyEnd) + 1, text.size()));
        members.push_back({std::move(name), at, value, endOfValue(text, value, ",}")});
        at = afterGap(text, members.back().end);
        at = text.substr(at).starts_with(',') ? afterGap(text, at + 1) : text.size();
    }
    return members;
}

std::string memberText(std::string_view key, std::string value, FlowStyle style) {
    const auto names = splitAt(key, ".");
    for (auto name = names.rbegin(); name != names.rend(); ++name) {
        value = fmt::format("{0}{1}{0}{2}{3}", style.quotesKeys ? "\"" : "", *name, style.separator,
                            name == names.rbegin() ? value : fmt::format("{{{}}}", value));
    }
    return value;
}

void appendMember(std::string& text, std::size_t open, const std::vector<FlowMember>& members,
                  const std::string& member) {
    if (members.empty()) {
        text.insert(open + 1, member);
        return;
    }
    const FlowMember& last = members.back();
    const std::size_t line = text.rfind('\n', last.begin) + 1;
    const std::string indent = text.substr(line, last.begin - line);
    text.insert(last.end, (trimmed(indent).empty() ? ",\n" + indent : ", ") + member);
}

} // namespace

std::size_t afterGap(std::string_view text, std::size_t at) {
    while ((at = text.find_first_not_of(" \t\n", at)) != std::string_view::npos && startsComment(text, at)) {
        at = text.find('\n', at);
    }
    return std::min(at, text.size());
}

std::size_t endOfValue(std::string_view text, std::size_t at, std::string_view enders) {
    std::size_t end = at;
    for (int depth = 0; at < text.size() && (depth > 0 || enders.find(text[at]) == std::string_view::npos);) {
        const char sign = text[at];
        if (startsComment(text, at)) {
            at = std::min(text.find('\n', at), text.size());
            continue;
        }
        depth += (sign == '[' || sign == '{' ? 1 : 0) - (sign == ']' || sign == '}' ? 1 : 0);
        at = sign == '"' || sign == '\'' ? afterQuotation(text, at) : at + 1;
        end = sign == ' ' || sign == '\t' || sign == '\n' ? end : at;
    }
    return end;
}

void assignInFlow(std::string& text, std::size_t open, std::string_view key, const std::optional<std::string>& value,
                  FlowStyle style) {
    const std::vector<FlowMember> members = membersOf(text, open);
    const std::string_view name = key.substr(0, key.find('.'));
    const std::string_view below = key.substr(std::min(name.size() + 1, key.size()));
    const auto found =
        std::find_if(members.rbegin(), members.rend(), [&](const FlowMember& member) { return member.name == name; });
    if (found == members.rend()) {
        if (value) {
            appendMember(text, open, members, memberText(key, *value, style));
        }
    } else if (!below.empty() && text[found->valueBegin] == '{') {
        assignInFlow(text, found->valueBegin, below, value, style);
    } else if (value) {
        const std::size_t anchorEnd = text[found->valueBegin] == '&' ? text.find(' ', found->valueBegin) + 1 : 0;
        const std::size_t begin = std::clamp(anchorEnd, found->valueBegin, found->end);
        text.replace(begin, found->end - begin, below.empty() ? *value : '{' + memberText(below, *value, style) + '}');
    } else if (below.empty()) {
        const std::size_t begin =
            found == members.rbegin() && members.size() > 1 ? std::next(found)->end : found->begin;
        text.erase(begin, (found == members.rbegin() ? found->end : std::prev(found)->begin) - begin);
    }
}

} // namespace bubblescope
