#include "syntax/pickle.h"

#include "base/diagnostic.h"

#include <algorithm>
#include <bit>

namespace bubblescope {
namespace {

constexpr std::size_t mostPickledValues = 20'000'000;

void requireWellPickled(bool holds) {
    if (!holds) {
        refuse("", "the pickle is damaged or cut off. Copy the file again.");
    }
}

} // namespace

double Pickle::Value::number() const {
    return std::holds_alternative<double>(held) ? std::get<double>(held) : 0;
}

std::string_view Pickle::Value::text() const {
    return std::holds_alternative<std::string_view>(held) ? std::get<std::string_view>(held) : std::string_view();
}

const Pickle::Items& Pickle::Value::items() const {
    static const Items none;
    return std::holds_alternative<Items*>(held) ? *std::get<Items*>(held) : none;
}

Pickle::Value Pickle::Value::operator[](std::string_view key) const {
    constexpr std::size_t mostSearched = 64;
    const Items& all = items();
    for (std::size_t index = 0; index + 1 < std::min(all.size(), mostSearched); index += 2) {
        if (all[index].text() == key) {
            return all[index + 1];
        }
    }
    return {};
}

Pickle::Pickle(std::string_view bytes, std::string_view droppedKey, const Progress& progress)
    : m_bytes(bytes), m_droppedKey(droppedKey) {
    while (step()) {
        progress.throwIfCancelled();
        if (m_stack.size() + m_memo.size() + m_marks.size() + m_containers.size() > mostPickledValues) {
            refuse("", "the pickle is past the limit of {} values. Record fewer entries.", mostPickledValues);
        }
    }
    requireWellPickled(m_stack.size() == 1);
}

std::string_view Pickle::take(std::uint64_t count) {
    requireWellPickled(count <= m_bytes.size());
    const std::string_view taken = m_bytes.substr(0, count);
    m_bytes.remove_prefix(count);
    return taken;
}

std::uint64_t Pickle::takeUnsigned(std::size_t bytes) {
    const std::string_view digits = take(bytes);
    std::uint64_t value = 0;
    std::for_each(digits.rbegin(), digits.rend(),
                  [&](char digit) { value = value << 8U | static_cast<unsigned char>(digit); });
    return value;
}

void Pickle::pushSigned(std::size_t bytes) {
    const std::string_view digits = take(bytes);
    double value = !digits.empty() && static_cast<unsigned char>(digits.back()) >= 0x80 ? -1 : 0;
    std::for_each(digits.rbegin(), digits.rend(),
                  [&](char digit) { value = value * 256 + static_cast<unsigned char>(digit); });
    m_stack.push_back({value});
}

std::size_t Pickle::popMark() {
    requireWellPickled(!m_marks.empty());
    const std::size_t mark = m_marks.back();
    m_marks.pop_back();
    return mark;
}

void Pickle::collect(std::size_t from) {
    requireWellPickled(from <= m_stack.size());
    Items& items = m_containers.emplace_back(m_stack.begin() + static_cast<std::ptrdiff_t>(from), m_stack.end());
    m_stack.resize(from);
    m_stack.push_back({&items});
}

void Pickle::extend(std::size_t from) {
    requireWellPickled(from > 0 && from <= m_stack.size() && std::holds_alternative<Items*>(m_stack[from - 1].held));
    for (std::size_t index = from; index + 1 < m_stack.size(); index += 2) {
        if (auto* const* dropped = std::get_if<Items*>(&m_stack[index + 1].held);
            dropped != nullptr && m_stack[index].text() == m_droppedKey) {
            **dropped = Items();
        }
    }
    Items& items = *std::get<Items*>(m_stack[from - 1].held);
    items.insert(items.end(), m_stack.begin() + static_cast<std::ptrdiff_t>(from), m_stack.end());
    m_stack.resize(from);
}

void Pickle::remember(std::uint64_t index) {
    requireWellPickled(!m_stack.empty() && index <= m_memo.size() + 1);
    m_memo.resize(std::max<std::size_t>(m_memo.size(), index + 1));
    m_memo[index] = m_stack.back();
}

void Pickle::recall(std::uint64_t index) {
    requireWellPickled(index < m_memo.size());
    m_stack.push_back(m_memo[index]);
}

/// The opcodes are those of Python's pickletools, for protocols 2 to 5.
bool Pickle::step() {
    switch (const auto code = static_cast<unsigned char>(take(1)[0])) {
    case '.':
        return false;
    case 0x80: // The protocol, and the length of a frame.
    case 0x95:
        take(code == 0x80 ? 1 : 8);
        break;
    case '(':
        m_marks.push_back(m_stack.size());
        break;
    case 'N':
        m_stack.emplace_back();
        break;
    case 0x88:
    case 0x89:
        m_stack.push_back({code == 0x88 ? 1.0 : 0.0});
        break;
    case 'K':
    case 'M':
        m_stack.push_back({static_cast<double>(takeUnsigned(code == 'K' ? 1 : 2))});
        break;
    case 'J':
    case 0x8a:
        pushSigned(code == 'J' ? 4 : takeUnsigned(1));
        break;
    case 'G':
        m_stack.push_back({std::bit_cast<double>(__builtin_bswap64(takeUnsigned(8)))});
        break;
    case 0x8c:
    case 'C':
        m_stack.push_back({take(takeUnsigned(1))});
        break;
    case 'X':
    case 'B':
        m_stack.push_back({take(takeUnsigned(4))});
        break;
    case '}':
    case ']':
    case ')':
        collect(m_stack.size());
        break;
    case 0x85: // Tuples of one to three.
    case 0x86:
    case 0x87:
        collect(m_stack.size() - (code - 0x84));
        break;
    case 't':
        collect(popMark());
        break;
    case 'a':
    case 's':
        extend(m_stack.size() - (code == 'a' ? 1 : 2));
        break;
    case 'e':
    case 'u':
        extend(popMark());
        break;
    case 0x94:
        remember(m_memo.size());
        break;
    case 'q':
    case 'r':
        remember(takeUnsigned(code == 'q' ? 1 : 4));
        break;
    case 'h':
    case 'j':
        recall(takeUnsigned(code == 'h' ? 1 : 4));
        break;
    default:
        refuse("", "this pickle holds more than plain data, so it is no memory snapshot, and nothing in it is run. "
                   "Give the file that torch.cuda.memory._dump_snapshot() writes.");
    }
    return true;
}

} // namespace bubblescope
