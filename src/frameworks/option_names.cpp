#include "frameworks/option_names.h"

#include "base/resources.h"

#include <nlohmann/json.hpp>

#include <map>

namespace bubblescope {

std::span<const std::string> optionNamesOf(std::string_view key) {
    static const auto namesByKey = [] {
        std::map<std::string, std::vector<std::string>, std::less<>> all;
        for (const std::string& framework : resourceNames("options")) {
            const nlohmann::json table = nlohmann::json::parse(resource("options", framework).value_or(""));
            for (const auto& [setting, names] : table.value("finds", decltype(all)())) {
                all[setting].insert(all[setting].end(), names.begin(), names.end());
            }
        }
        return all;
    }();
    const auto found = namesByKey.find(key);
    return found == namesByKey.end() ? std::span<const std::string>() : found->second;
}

} // namespace bubblescope
