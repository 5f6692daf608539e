#include "project/python_recipes.h"

#include "base/diagnostic.h"
#include "base/resources.h"
#include "base/text.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

bool isPython(const Source& source) {
    const std::string_view text = source.text();
    if (text.starts_with("#!")) {
        return text.substr(0, text.find('\n')).find("python") != std::string_view::npos;
    }
    for (const std::string_view line : splitAt(text.substr(0, 1 << 14), "\n")) {
        if (!trimmed(line).empty() && !line.starts_with('#')) {
            return source.path().extension() == ".py" || line.starts_with("import ") || line.starts_with(R"(""")") ||
                   (line.starts_with("from ") && line.find(" import ") != std::string_view::npos);
        }
    }
    return false;
}

} // namespace

void refusePython(const Source& source) {
    if (!isPython(source)) {
        return;
    }
    const Json advice = resourceJson("formats", "python_recipes");
    for (const auto& item : advice.items()) {
        if (source.text().find(item.key()) != std::string::npos) {
            refuse("", "is Python, which is never run or parsed. {}", item.value().get<std::string>());
        }
    }
}

} // namespace bubblescope
