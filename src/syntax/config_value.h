#pragma once

#include "base/json.h"

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// A place in another program's file, with the name that its user knows it by. It may be empty, and it does not own
/// the value. A value of the wrong type is refused under that name.
class ConfigValue {
public:
    ConfigValue() = default;
    /// `fallback`, such as "default of llama", marks a value that the file only implies.
    ConfigValue(const Json* value, std::string name, std::string fallback = {})
        : m_value(value), m_name(std::move(name)), m_fallback(std::move(fallback)) {}

    /// Whether there is a value other than null.
    explicit operator bool() const;
    /// Whether the key is there, if only as null.
    [[nodiscard]] bool isWritten() const { return m_value != nullptr; }
    [[nodiscard]] const std::string& name() const { return m_name; }
    [[nodiscard]] const std::string& fallback() const { return m_fallback; }
    [[nodiscard]] const Json& json() const;

    ConfigValue operator[](std::string_view dottedKey) const;
    /// The first of these keys that has a value; else the first key.
    [[nodiscard]] ConfigValue firstOf(std::initializer_list<std::string_view> dottedKeys) const;
    /// The first of these keys that isOn(); else the first key.
    [[nodiscard]] ConfigValue firstOn(std::initializer_list<std::string_view> dottedKeys) const;
    [[nodiscard]] ConfigValue otherwise(const ConfigValue& other) const { return *this || !other ? *this : other; }
    /// A list's items or a mapping's values; any other value is its own only item.
    [[nodiscard]] std::vector<ConfigValue> items() const;

    [[nodiscard]] int integer(int least = 0, int most = 2'000'000'000) const;
    [[nodiscard]] int integerOr(int fallback, int least = 0, int most = 2'000'000'000) const;
    [[nodiscard]] double number() const;
    [[nodiscard]] double numberOr(double fallback) const { return *this ? number() : fallback; }
    [[nodiscard]] bool flag(bool fallback = false) const;
    /// Whether there is a value other than false, zero, "none" or an empty one. Never refuses.
    [[nodiscard]] bool isOn() const;
    /// Empty when there is no value.
    [[nodiscard]] std::string text() const;
    /// text() in lower case.
    [[nodiscard]] std::string word() const;

    [[noreturn]] void refuseAsNot(std::string_view wanted) const;

private:
    const Json* m_value = nullptr;
    std::string m_name;
    std::string m_fallback;
};

} // namespace bubblescope
