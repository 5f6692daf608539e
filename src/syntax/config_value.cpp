#include "syntax/config_value.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/yaml/yaml_text.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {

ConfigValue::operator bool() const {
    return !json().is_null();
}

const Json& ConfigValue::json() const {
    static const Json none;
    return m_value != nullptr ? *m_value : none;
}

ConfigValue ConfigValue::operator[](std::string_view dottedKey) const {
    const Json* value = m_value;
    for (const std::string_view part : splitAt(dottedKey, ".")) {
        if (value != nullptr) {
            const auto found = value->find(std::string(part));
            value = found == value->end() ? nullptr : &*found;
        }
    }
    return {value, m_name.empty() ? std::string(dottedKey) : fmt::format("{}.{}", m_name, dottedKey)};
}

ConfigValue ConfigValue::firstOf(std::initializer_list<std::string_view> dottedKeys) const {
    for (const std::string_view key : dottedKeys) {
        if (ConfigValue value = (*this)[key]) {
            return value;
        }
    }
    return (*this)[*dottedKeys.begin()];
}

ConfigValue ConfigValue::firstOn(std::initializer_list<std::string_view> dottedKeys) const {
    const auto* found = std::ranges::find_if(dottedKeys, [&](std::string_view key) { return (*this)[key].isOn(); });
    return (*this)[found == dottedKeys.end() ? *dottedKeys.begin() : *found];
}

std::vector<ConfigValue> ConfigValue::items() const {
    std::vector<ConfigValue> values;
    for (const Json& item : json()) {
        values.emplace_back(&item, m_name);
    }
    return values;
}

void ConfigValue::refuseAsNot(std::string_view wanted) const {
    if (!*this) {
        refuse("", "{} is missing. Give it as {}.", m_name, wanted);
    }
    refuse("", "{} must be {}, not {}.", m_name, wanted,
           json().is_string() ? "'" + excerpt(text()) + "'" : excerpt(text()));
}

double ConfigValue::number() const {
    const Json value = json().is_string() ? plainScalar(trimmed(text())) : json();
    if (!value.is_number() || !std::isfinite(value.get<double>())) {
        refuseAsNot("a finite number in plain digits, with a point for decimals");
    }
    return value.get<double>();
}

int ConfigValue::integer(int least, int most) const {
    const double value = number();
    if (value != std::floor(value) || value < least || value > most) {
        refuseAsNot(fmt::format("a whole number from {} to the limit of {}", least, most));
    }
    return static_cast<int>(value);
}

int ConfigValue::integerOr(int fallback, int least, int most) const {
    return *this ? integer(least, most) : fallback;
}

bool ConfigValue::flag(bool fallback) const {
    if (!*this) {
        return fallback;
    }
    const Json value = json().is_string() ? plainScalar(trimmed(text())) : json();
    if (!value.is_boolean() && value != 0 && value != 1) {
        refuseAsNot("true or false");
    }
    return value == true || value == 1;
}

bool ConfigValue::isOn() const {
    const Json& value = json();
    if (value.is_string()) {
        const std::string lower = word();
        const Json meant = plainScalar(lower);
        return !lower.empty() && lower != "none" && !meant.is_null() && meant != false && meant != 0;
    }
    return !value.empty() && value != false && value != 0;
}

std::string ConfigValue::text() const {
    if (json().is_string()) {
        return json().get<std::string>();
    }
    return *this ? json().dump(-1, ' ', false, Json::error_handler_t::replace) : "";
}

std::string ConfigValue::word() const {
    return lowerCase(trimmed(text()));
}

} // namespace bubblescope
