#include "base/text.h"
#include "base/units.h"
#include "scenario/field_traits.h"
#include "scenario/scenario_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace bubblescope {
namespace {

[[noreturn]] void refuseType(const Json& json, const std::string& key, std::string_view wanted) {
    refuse(key, "must be {}, not {}.", wanted, excerpt(json.dump(-1, ' ', false, Json::error_handler_t::replace)));
}

double readNumber(const Json& json, const std::string& key, Bounds bounds) {
    if (const auto count = bounds.scaled && json.is_string() ? parseCount(json.get<std::string>()) : std::nullopt) {
        return readNumber(*count, key, bounds);
    }
    if (!json.is_number()) {
        refuseType(json, key, bounds.whole ? "a whole number" : "a number, with a point for decimals and no quotes");
    }
    const auto value = json.get<double>();
    if (!std::isfinite(value)) {
        refuse(key, "must be a finite number.");
    }
    if (value < bounds.least) {
        refuse(key, "must be at least {}, not {}.", bounds.least, value);
    }
    if (value > bounds.most) {
        refuse(key, "{} is past the limit; it must be at most {}.", value, bounds.most);
    }
    if (bounds.whole && value != std::floor(value)) {
        refuseType(json, key, "a whole number");
    }
    return value;
}

std::size_t readChoice(const Json& json, const std::string& key, const std::vector<std::string>& choices) {
    const std::string word = json.is_string() ? json.get<std::string>() : json.dump();
    const auto found = std::ranges::find(choices, lowerCase(trimmed(word)));
    if (found == choices.end()) {
        refuse(key, "'{}' is not known. {}", excerpt(word), suggestion(word, choices));
    }
    return found - choices.begin();
}

Matrix readMatrix(const Json& json, const std::string& key, Bounds bounds) {
    if (json.is_number()) {
        return Matrix::filled(readNumber(json, key, bounds));
    }
    if (!json.is_array() || json.empty()) {
        refuseType(json, key, "a number, a list with a value for each rank, or one such list for each chunk");
    }
    const bool nested = json[0].is_array();
    Matrix matrix{nested ? Matrix::Form::Rows : Matrix::Form::FlatRow, {}};
    for (const Json& row : nested ? std::span(json.get_ref<const Json::array_t&>()) : std::span(&json, 1)) {
        if (!row.is_array()) {
            refuseType(row, key, "a list in every row");
        }
        auto& values = matrix.rows.emplace_back();
        for (const Json& cell : row) {
            values.push_back(readNumber(cell, key, bounds));
        }
    }
    return matrix;
}

std::string childKey(const std::string& parent, std::string_view name) {
    return parent.empty() ? std::string(name) : fmt::format("{}.{}", parent, name);
}

void require(bool holds, const Json& json, const std::string& key, std::string_view wanted) {
    if (!holds) {
        refuseType(json, key, wanted);
    }
}

std::string readText(const Json& json, const std::string& key) {
    require(json.is_string() || json.is_number(), json, key, "text");
    return json.is_string() ? json.get<std::string>() : json.dump();
}

void refuseUnknownKeys(const Json& object, const std::string& key, const std::vector<std::string>& known) {
    for (const auto& item : object.items()) {
        // Editors find the JSON Schema through "$schema".
        if (std::ranges::find(known, item.key()) == known.end() && item.key() != "$schema" &&
            item.key() != "$comment") {
            refuse(childKey(key, excerpt(item.key())), "unknown key. {}", suggestion(item.key(), known));
        }
    }
}

template <class T>
void readValue(const Json& json, const std::string& key, Bounds bounds, T& value);

template <class T>
void readStruct(const Json& json, const std::string& key, T& value) {
    require(json.is_object(), json, key, "an object in braces");
    std::vector<std::string> known;
    auto field = [&](std::string_view name, auto& member, Help /*help*/, Bounds bounds = {}) {
        known.emplace_back(name);
        if (const auto found = json.find(known.back()); found != json.end() && !found->is_null()) {
            readValue(*found, childKey(key, name), bounds, member);
        }
    };
    T::fields(value, field);
    refuseUnknownKeys(json, key, known);
}

template <class T>
void readContainer(const Json& json, const std::string& key, Bounds bounds, T& value) {
    if constexpr (isInstance<T, std::vector>) {
        // One word stands for the list of it.
        require(json.is_array() || (json.is_string() && std::is_same_v<T, std::vector<std::string>>), json, key,
                "a list in square brackets");
        for (const Json& item : json) {
            typename T::value_type element{};
            readValue(item, key, bounds, element);
            value.push_back(std::move(element));
        }
    } else {
        require(json.is_object(), json, key, "an object in braces");
        for (const auto& item : json.items()) {
            if (!item.value().is_null()) {
                readValue(item.value(), childKey(key, item.key()), bounds, value[item.key()]);
            }
        }
    }
}

template <class T>
void readValue(const Json& json, const std::string& key, Bounds bounds, T& value) {
    if constexpr (isInstance<T, Setting> || isInstance<T, std::optional>) {
        std::remove_cvref_t<decltype(*value)> given{};
        readValue(json, key, bounds, given);
        value = std::move(given);
    } else if constexpr (std::is_same_v<T, bool>) {
        require(json.is_boolean(), json, key, "true or false");
        value = json.get<bool>();
    } else if constexpr (std::is_arithmetic_v<T>) {
        bounds.whole = std::is_integral_v<T>;
        bounds.least = std::max(bounds.least, static_cast<double>(std::numeric_limits<T>::lowest()));
        bounds.most = std::min(bounds.most, static_cast<double>(std::numeric_limits<T>::max()));
        value = static_cast<T>(readNumber(json, key, bounds));
    } else if constexpr (std::is_same_v<T, std::string>) {
        value = readText(json, key);
    } else if constexpr (std::is_same_v<T, Origin>) {
        value = Origin::read(readText(json, key));
    } else if constexpr (std::is_enum_v<T>) {
        value = static_cast<T>(readChoice(json, key, choicesOf<T>()));
    } else if constexpr (std::is_same_v<T, Matrix>) {
        value = readMatrix(json, key, bounds);
    } else if constexpr (isInstance<T, std::variant>) {
        value = json.is_boolean() ? T(json.get<bool>()) : T(readMatrix(json, key, bounds));
    } else if constexpr (isInstance<T, std::vector> || isInstance<T, std::map>) {
        readContainer(json, key, bounds, value);
    } else {
        readStruct(json, key, value);
    }
}

} // namespace

Scenario readScenario(const Json& json) {
    if (!json.is_object()) {
        refuse("", "a scenario must be a JSON object in braces, not a {}.", json.type_name());
    }
    Scenario scenario;
    readStruct(json, "", scenario);
    return scenario;
}

} // namespace bubblescope
