#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

// Each scenario struct lists its keys once, in a static `fields(self, field)` that calls
// field(key, member, help[, bounds]). Reading, writing, the JSON Schema and the tooltips all walk that list.
// A member is a bool, number, string, named enum, Matrix or such a struct, or a Setting, optional, vector or
// string-keyed map of these. An enum is named by an `enumNames(Enum)` overload beside it.
namespace bubblescope {

/// A value with a default, which remembers whether the user gave it. Only given values are saved.
template <class T>
class Setting {
public:
    explicit Setting(T fallback = {}) : m_fallback(std::move(fallback)) {}

    Setting& operator=(T value) {
        m_given = std::move(value);
        return *this;
    }

    const T& operator*() const { return m_given ? *m_given : m_fallback; }
    const T* operator->() const { return &**this; }
    [[nodiscard]] bool isGiven() const { return m_given.has_value(); }
    void reset() { m_given.reset(); }
    bool operator==(const Setting&) const = default;

private:
    T m_fallback;
    std::optional<T> m_given;
};

/// What a key means. `fallback` says in a few words what applies while it is unset, where no fixed value does.
struct Help {
    constexpr Help(const char* sentences, const char* defaultInWords = "")
        : text(sentences), fallback(defaultInWords) {} // NOLINT(google-explicit-constructor)

    std::string_view text;
    std::string_view fallback;
};

/// The numbers that a key accepts, ends included.
struct Bounds {
    double least = 0;
    double most = 1e18;
    bool whole = false;  ///< For a Matrix; integer members are always whole.
    bool scaled = false; ///< It may be written as 15T. Not for sizes, where 8k could be 8,192.
};

inline constexpr Bounds positiveCount{1, 2e9, true};
inline constexpr Bounds anyCount{0, 2e9, true};
inline constexpr Bounds anyNumber{-1e18, 1e18};

template <std::size_t Count>
using EnumNames = std::array<std::string_view, Count>;

/// The name that an enum value has in JSON.
template <class Enum>
constexpr std::string_view nameOf(Enum value) {
    return enumNames(value)[static_cast<std::size_t>(value)];
}

} // namespace bubblescope
