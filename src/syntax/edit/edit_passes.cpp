#include "syntax/edit/edit_passes.h"

#include "base/diagnostic.h"
#include "syntax/config_value.h"
#include "syntax/edit/document_edit.h"
#include "syntax/edit/flow_mapping.h"
#include "syntax/json/json_text.h"

namespace bubblescope {
namespace {

bool holdsIn(const Json& document, const Assignment& setting) {
    const ConfigValue present = ConfigValue(&document, "")[setting.name];
    if (!present) {
        return setting.value.is_null() || setting.written != Written::Always;
    }
    return present.json() == setting.value;
}

} // namespace

std::string editedUntilItHolds(std::string_view original, Assignments settings, Json (*parse)(std::string_view),
                               void (*write)(std::string& text, const Assignment&)) {
    // A new value of an anchor reaches its aliases, which a further pass puts right where they are settings too.
    constexpr int passes = 3;
    std::string text(original);
    std::string unchanged;
    Json present = parse(text);
    for (int pass = 0; pass < passes; ++pass) {
        unchanged.clear();
        for (const Assignment& setting : settings) {
            if (holdsIn(present, setting)) {
                continue;
            }
            unchanged = setting.name;
            write(text, setting);
            try {
                present = parse(text);
            } catch (const Refusal&) {
                pass = passes;
                break;
            }
        }
        if (unchanged.empty()) {
            return text;
        }
    }
    refuse("", "{} cannot be changed in place. Write its section with one key a line, or paste the settings by hand.",
           unchanged);
}

std::string quotedLike(std::string_view old, const Json& text) {
    const auto& plain = text.get_ref<const std::string&>();
    return old.starts_with('\'') && plain.find('\'') == std::string::npos ? '\'' + plain + '\'' : text.dump();
}

std::string editedJson(std::string_view original, Assignments settings) {
    return editedUntilItHolds(
        original, settings, [](std::string_view text) { return parseJsonDocument(text).root; },
        [](std::string& text, const Assignment& setting) {
            assignInFlow(text, afterGap(text, 0), setting.name,
                         setting.value.is_null() ? std::nullopt : std::optional(setting.value.dump()),
                         {.quotesKeys = true});
        });
}

} // namespace bubblescope
