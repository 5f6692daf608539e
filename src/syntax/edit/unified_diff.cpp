#include "syntax/edit/unified_diff.h"

#include <dtl/dtl.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace bubblescope {
namespace {

std::vector<std::string> linesWithTheirEnds(std::string_view text) {
    std::vector<std::string> lines;
    while (!text.empty()) {
        lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

} // namespace

std::string unifiedDiff(std::string_view path, std::string_view before, std::string_view after) {
    if (before == after) {
        return {};
    }
    dtl::Diff<std::string> diff(linesWithTheirEnds(before), linesWithTheirEnds(after), true);
    diff.compose();
    diff.composeUnifiedHunks();
    std::string patch = fmt::format("--- a/{0}\n+++ b/{0}\n", path);
    for (const auto& hunk : diff.getUniHunks()) {
        patch += fmt::format("@@ -{},{} +{},{} @@\n", hunk.a, hunk.b, hunk.c, hunk.d);
        for (const auto* lines : {&hunk.common[0], &hunk.change, &hunk.common[1]}) {
            for (const auto& [line, change] : *lines) {
                const char added = change.type == dtl::SES_ADD ? '+' : ' ';
                patch += fmt::format("{}{}{}", change.type == dtl::SES_DELETE ? '-' : added, line,
                                     line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
            }
        }
    }
    return patch;
}

} // namespace bubblescope
