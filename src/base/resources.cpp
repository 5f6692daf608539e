#include "base/resources.h"

#include <nlohmann/json.hpp>

#include <map>

namespace bubblescope {
namespace {

const std::map<std::string_view, std::string_view>& embedded() {
    static const std::map<std::string_view, std::string_view> files{
#include "embedded_resources.inc"
    };
    return files;
}

} // namespace

std::optional<std::string_view> resource(std::string_view folder, std::string_view name, std::string_view extension) {
    const auto found = embedded().find(std::string(folder).append("/").append(name).append(extension));
    return found == embedded().end() ? std::nullopt : std::optional(found->second);
}

Json resourceJson(std::string_view folder, std::string_view name) {
    return Json::parse(resource(folder, name).value());
}

std::vector<std::string> resourceNames(std::string_view folder) {
    const std::string prefix = std::string(folder) + '/';
    std::vector<std::string> names;
    for (const auto& [path, text] : embedded()) {
        if (path.starts_with(prefix)) {
            names.emplace_back(path.substr(prefix.size(), path.rfind('.') - prefix.size()));
        }
    }
    return names;
}

std::string_view productVersion() {
    return BUBBLESCOPE_VERSION;
}

} // namespace bubblescope
