#pragma once

#include "base/progress.h"

#include <cstdint>
#include <deque>
#include <string_view>
#include <variant>
#include <vector>

namespace bubblescope {

/// A Python pickle of plain data: numbers, strings, lists, tuples and dicts. Nothing in it is ever run, and one that
/// names a class or a function is refused. It refers to the bytes.
class Pickle {
public:
    struct Value;
    /// A dict's keys and values alternate.
    using Items = std::vector<Value>;
    struct Value {
        std::variant<std::monostate, double, std::string_view, Items*> held;

        [[nodiscard]] double number() const;
        [[nodiscard]] std::string_view text() const;
        [[nodiscard]] const Items& items() const;
        /// A dict's value; none if it lacks the key.
        [[nodiscard]] Value operator[](std::string_view key) const;
    };

    /// What stands under `droppedKey` is let go as soon as it is read.
    Pickle(std::string_view bytes, std::string_view droppedKey, const Progress& progress = {});

    [[nodiscard]] const Value& root() const { return m_stack.back(); }

private:
    bool step();
    std::string_view take(std::uint64_t count);
    std::uint64_t takeUnsigned(std::size_t bytes);
    void pushSigned(std::size_t bytes);
    std::size_t popMark();
    /// Moves the values from this place on into a new container, or into the one below them.
    void collect(std::size_t from);
    void extend(std::size_t from);
    void remember(std::uint64_t index);
    void recall(std::uint64_t index);

    std::string_view m_bytes;
    std::string_view m_droppedKey;
    Items m_stack;
    Items m_memo;
    std::vector<std::size_t> m_marks;
    std::deque<Items> m_containers;
};

} // namespace bubblescope
