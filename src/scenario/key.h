#pragma once

#include "scenario/field_traits.h"
#include "scenario/scenario.h"
#include "scenario/schema.h"

#include <stdexcept>
#include <string>
#include <string_view>

namespace bubblescope {

/// Stands in for a value while its struct's keys are walked at compile time. It is never read.
template <class T>
inline const T keyProbe{};

template <class T>
constexpr bool holdsKey(std::string_view key);

struct KeySearch {
    std::string_view key;
    bool found = false;

    template <class Member>
    constexpr void operator()(std::string_view name, const Member& /*member*/, Help /*help*/, Bounds /*bounds*/ = {}) {
        const std::size_t dot = key.find('.');
        found = found || (name == key.substr(0, dot) &&
                          (dot == std::string_view::npos || holdsKey<Member>(key.substr(dot + 1))));
    }
};

template <class T>
constexpr bool holdsKey(std::string_view key) {
    if constexpr (isInstance<T, std::optional>) {
        return holdsKey<typename T::value_type>(key);
    } else if constexpr (requires(const T& value, KeySearch& search) { T::fields(value, search); }) {
        KeySearch search{key};
        T::fields(keyProbe<T>, search);
        return search.found;
    } else {
        return false;
    }
}

/// A dotted key of a scenario, or an empty one for none. A literal that names no key does not compile.
class Key {
public:
    consteval Key(const char* literal) : m_text(literal) { // NOLINT(google-explicit-constructor)
        if (!m_text.empty() && !holdsKey<Scenario>(m_text)) {
            throw std::logic_error("A scenario has no such key.");
        }
    }
    /// For a key that is put together at run time. It refers to the text, and refuses an unknown key.
    static Key checked(std::string_view text) {
        if (!text.empty()) {
            requireKnownKey(text);
        }
        Key key = "";
        key.m_text = text;
        return key;
    }

    constexpr operator std::string_view() const { return m_text; } // NOLINT(google-explicit-constructor)
    [[nodiscard]] std::string text() const { return std::string(m_text); }

private:
    std::string_view m_text;
};

} // namespace bubblescope
