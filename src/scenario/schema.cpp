#include "scenario/schema.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "scenario/field_traits.h"
#include "scenario/scenario.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

Json numberSchema(Bounds bounds) {
    if (bounds.whole) {
        return {{"type", "integer"},
                {"minimum", static_cast<std::int64_t>(bounds.least)},
                {"maximum", static_cast<std::int64_t>(bounds.most)}};
    }
    return {{"type", "number"}, {"minimum", bounds.least}, {"maximum", bounds.most}};
}

Json listSchema(Json item) {
    return {{"type", "array"}, {"items", std::move(item)}};
}

/// A key that began as a switch keeps false and true among its choices.
Json choiceSchema(const std::vector<std::string>& names) {
    Json choices = Json::array();
    for (const std::string& name : names) {
        choices.push_back(name == "true" || name == "false" ? Json(name == "true") : Json(name));
    }
    return choices[0].is_string() ? Json{{"type", "string"}, {"enum", choices}} : Json{{"enum", choices}};
}

Json matrixSchema(Bounds bounds) {
    const Json number = numberSchema(bounds);
    return {{"anyOf", Json::array({number, listSchema(number), listSchema(listSchema(number))})}};
}

template <class T>
Json valueSchema(const T& value, Bounds bounds);

template <class T>
Json structSchema(const T& value) {
    Json properties = Json::object();
    auto field = [&](std::string_view name, const auto& member, Help help, Bounds bounds = {}) {
        Json& property = properties[std::string(name)] = {{"description", help.text}};
        if (!help.fallback.empty()) {
            property["description"] = fmt::format("{} Default: {}.", help.text, help.fallback);
            property["defaultInWords"] = help.fallback;
        }
        property.update(valueSchema(member, bounds));
    };
    T::fields(value, field);
    return {{"type", "object"}, {"additionalProperties", false}, {"properties", std::move(properties)}};
}

template <class T>
Json settingSchema(const Setting<T>& setting, Bounds bounds) {
    Json schema = valueSchema(*setting, bounds);
    if constexpr (std::is_enum_v<T>) {
        schema["default"] = nameOf(*setting);
    } else {
        schema["default"] = *setting;
    }
    return schema;
}

template <class T>
Json valueSchema(const T& value, Bounds bounds) {
    if constexpr (isInstance<T, Setting>) {
        return settingSchema(value, bounds);
    } else if constexpr (isInstance<T, std::optional>) {
        return valueSchema(typename T::value_type{}, bounds);
    } else if constexpr (std::is_same_v<T, bool>) {
        return {{"type", "boolean"}};
    } else if constexpr (std::is_arithmetic_v<T>) {
        return numberSchema({bounds.least, bounds.most, std::is_integral_v<T>});
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Origin>) {
        return {{"type", "string"}};
    } else if constexpr (std::is_enum_v<T>) {
        return choiceSchema(choicesOf<T>());
    } else if constexpr (std::is_same_v<T, Matrix>) {
        return matrixSchema(bounds);
    } else if constexpr (isInstance<T, std::variant>) {
        Json schema = matrixSchema(bounds);
        schema["anyOf"].push_back(valueSchema(true, bounds));
        return schema;
    } else if constexpr (isInstance<T, std::vector>) {
        return listSchema(valueSchema(typename T::value_type{}, bounds));
    } else if constexpr (isInstance<T, std::map>) {
        return {{"type", "object"}, {"additionalProperties", valueSchema(typename T::mapped_type{}, bounds)}};
    } else {
        return structSchema(value);
    }
}

} // namespace

const Json& scenarioSchema() {
    static const Json schema = [] {
        Json root{{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", "Bubblescope scenario"}};
        root.update(structSchema(Scenario()));
        root["properties"]["$schema"] = {{"description", "Where editors find this schema."}, {"type", "string"}};
        root["properties"]["$comment"] = {{"description", "A remark, which is not read."}, {"type", "string"}};
        return root;
    }();
    return schema;
}

const Json& schemaOf(std::string_view key) {
    static const Json unknown;
    const Json* schema = &scenarioSchema();
    for (const std::string_view part : splitAt(key, ".")) {
        const std::string name(part);
        if (!schema->contains("properties") || !schema->at("properties").contains(name)) {
            return unknown;
        }
        schema = &schema->at("properties").at(name);
    }
    return *schema;
}

void requireKnownKey(std::string_view key) {
    const Json* schema = &scenarioSchema();
    for (const std::string_view part : splitAt(key, ".")) {
        if (schema->value("additionalProperties", Json()).is_object()) {
            return; // The user names this section's keys.
        }
        std::vector<std::string> known;
        const auto properties = schema->find("properties");
        if (properties == schema->end()) {
            refuse(excerpt(key), "unknown key. What stands before '.{}' holds a value, not further keys.",
                   excerpt(part));
        }
        for (const auto& item : properties->items()) {
            known.push_back(item.key());
        }
        if (std::ranges::find(known, part) == known.end()) {
            refuse(excerpt(key), "unknown key. {}", suggestion(part, known));
        }
        schema = &properties->at(std::string(part));
    }
}

std::vector<std::string> choicesIn(const Json& schema) {
    std::vector<std::string> names;
    for (const Json& choice : schema.contains("enum") ? schema.at("enum") : Json::array()) {
        names.push_back(choice.is_string() ? choice.get<std::string>() : choice.dump());
    }
    return names;
}

} // namespace bubblescope
