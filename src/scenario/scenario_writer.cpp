#include "scenario/field_traits.h"
#include "scenario/scenario_json.h"
#include "syntax/json/json_text.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace bubblescope {
namespace {

template <class T>
Json writeValue(const T& value);

template <class T>
Json writeStruct(const T& value) {
    Json object = Json::object();
    auto field = [&]<class Member>(std::string_view name, const Member& member, Help /*help*/, Bounds /*bounds*/ = {}) {
        Json json = writeValue(member);
        const bool isBlank = json.is_string() ? json.get_ref<const std::string&>().empty() : json.empty();
        constexpr bool blankHasMeaning = isInstance<Member, std::optional> || isInstance<Member, Setting>;
        if (blankHasMeaning ? !json.is_null() : !isBlank) {
            object[std::string(name)] = std::move(json);
        }
    };
    T::fields(value, field);
    return object;
}

Json writeMatrix(const Matrix& matrix) {
    if (matrix.form == Matrix::Form::Number) {
        return numberAsTyped(matrix.rows[0][0]);
    }
    return matrix.form == Matrix::Form::FlatRow ? writeValue(matrix.rows[0]) : writeValue(matrix.rows);
}

template <class T>
Json writeContainer(const T& container) {
    Json json = isInstance<T, std::vector> ? Json::array() : Json::object();
    for (const auto& item : container) {
        if constexpr (isInstance<T, std::vector>) {
            json.push_back(writeValue<typename T::value_type>(item));
        } else {
            json[item.first] = writeValue(item.second);
        }
    }
    return json;
}

template <class T>
Json writeValue(const T& value) {
    if constexpr (isInstance<T, Setting>) {
        return value.isGiven() ? writeValue(*value) : Json();
    } else if constexpr (isInstance<T, std::optional>) {
        return value ? writeValue(*value) : Json();
    } else if constexpr (std::is_floating_point_v<T>) {
        return numberAsTyped(value);
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
        return value;
    } else if constexpr (std::is_same_v<T, Origin>) {
        return value.text();
    } else if constexpr (std::is_enum_v<T>) {
        const std::string_view name = nameOf(value);
        return name == "true" || name == "false" ? Json(name == "true") : Json(name);
    } else if constexpr (std::is_same_v<T, Matrix>) {
        return writeMatrix(value);
    } else if constexpr (isInstance<T, std::variant>) {
        return std::visit([](const auto& held) { return writeValue(held); }, value);
    } else if constexpr (isInstance<T, std::vector> || isInstance<T, std::map>) {
        return writeContainer(value);
    } else {
        return writeStruct(value);
    }
}

} // namespace

Json writeScenario(const Scenario& scenario) {
    return writeStruct(scenario);
}

Json writeSettings(const Scenario& scenario) {
    Json json = writeScenario(scenario);
    json.erase("provenance");
    return json;
}

} // namespace bubblescope
