#include "scenario/settings.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "scenario/removals.h"
#include "scenario/schema.h"
#include "syntax/json/json_text.h"

namespace bubblescope {
namespace {

Json typedValue(std::string_view key, std::string_view text) {
    const Json& schema = schemaOf(key);
    const Json type = schema.is_object() ? schema.value("type", Json()) : Json();
    try {
        Json value = parseJson(text);
        return type == "string" && !value.is_string() && !value.is_null() ? Json(text) : value;
    } catch (const Refusal&) {
        if (type != "string" && (text.starts_with('[') || text.starts_with('{'))) {
            throw;
        }
    }
    if (const std::string word = lowerCase(text); type == "boolean" && (word == "true" || word == "false")) {
        return word == "true";
    }
    return text;
}

} // namespace

Scenario withTypedSettings(const Scenario& base, std::span<const std::string> settings) {
    // Plain values go on as one layer, so that one of them does not replace another, as dp would devices.
    Scenario below = base;
    Json together = Json::object();
    for (const std::string& typed : settings) {
        const std::string setting = validUtf8(typed);
        const std::size_t equals = setting.find('=');
        if (equals == std::string::npos) {
            refuse("", "--set {}: has no value. Write KEY=VALUE, such as parallel.pp=4.", excerpt(setting));
        }
        const std::string_view key = trimmed(std::string_view(setting).substr(0, equals));
        try {
            const Json value = typedValue(key, trimmed(std::string_view(setting).substr(equals + 1)));
            Scenario result = withSetting(layered(below, together), key, value);
            if (value.is_null() || value.is_object() || key == "model" || schemaOf(key).is_null()) {
                below = std::move(result);
                together = Json::object();
            } else {
                together[pointerTo(std::string(key))] = value;
            }
        } catch (const Refusal& refusal) {
            refuse(refusal.diagnostic().key, "{} (in --set {})", refusal.diagnostic().message, excerpt(setting));
        }
    }
    return settings.empty() ? base : withRemovalsRecorded(layered(below, together), base);
}

} // namespace bubblescope
