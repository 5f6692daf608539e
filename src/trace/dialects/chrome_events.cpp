#include "trace/dialects/chrome_events.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
// RapidJSON 1.1 adds to a null pointer to learn that its stack is not yet allocated. It never reads through it.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <algorithm>

namespace bubblescope {
namespace {

using namespace std::string_view_literals;

// RapidJSON names these members, and finds them without virtual calls.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

/// A trace file as RapidJSON reads it. That parser is four times as fast as the one for configs.
class TraceBytes {
public:
    using Ch = char;

    explicit TraceBytes(TraceFile& file) : m_file(&file) {}

    char Peek() {
        if (m_next == m_end) [[unlikely]] {
            const std::string_view block = m_file->nextBlock();
            m_next = block.begin();
            m_end = block.end();
            m_fetched += block.size();
            return block.empty() ? '\0' : *m_next;
        }
        return *m_next;
    }
    char Take() {
        const char sign = Peek();
        if (m_next != m_end) [[likely]] {
            ++m_next;
        }
        return sign;
    }
    [[nodiscard]] std::size_t Tell() const { return m_fetched - (m_end - m_next); }
    // These serve parsing in place, which is not used.
    static char* PutBegin() { return nullptr; }
    static void Put(char /*sign*/) {}
    static std::size_t PutEnd(char* /*begin*/) { return 0; }

private:
    TraceFile* m_file;
    std::string_view::const_iterator m_next{};
    std::string_view::const_iterator m_end{};
    std::size_t m_fetched = 0;
};

/// A document would take a kilobyte for each event; this holds one event at a time.
class ChromeParser : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ChromeParser> {
public:
    ChromeParser(TraceFile& file, const std::function<void(const ChromeEvent&)>& visit)
        : m_file(file), m_visit(visit) {}

    [[nodiscard]] Json header() const { return m_header; }
    [[nodiscard]] std::int64_t events() const { return m_events; }

    bool Null() { return keep(nullptr); }
    bool Bool(bool value) { return keep(value); }
    bool RawNumber(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        take({text, length});
        return m_keeping ? keep(nlohmann::json::parse(std::string_view(text, length), nullptr, false)) : keep(0);
    }
    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        take({text, length});
        return m_keeping ? keep(validUtf8({text, length})) : keep(0);
    }

    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        m_key.assign(text, length);
        if (m_depth == 1) {
            m_keeping = m_key == "distributedInfo"sv || m_key == "baseTimeNanoseconds"sv || m_key == "otherData"sv;
        }
        return true;
    }

    bool StartObject() {
        m_inArguments = m_inArguments || (inEvent() && m_key == "args"sv);
        return open(nlohmann::json::value_t::object);
    }

    bool EndObject(rapidjson::SizeType /*members*/) {
        if (inEvent()) {
            m_visit(m_event);
            ++m_events;
            m_event.name.clear();
            m_event = {.name = std::move(m_event.name)};
        }
        return close();
    }

    bool StartArray() {
        if (m_depth == 0 || (m_depth == 1 && m_eventDepth < 0 && m_key == "traceEvents"sv)) {
            m_eventDepth = m_depth + 2;
        }
        return open(nlohmann::json::value_t::array);
    }

    bool EndArray(rapidjson::SizeType /*items*/) {
        m_eventDepth = m_depth + 1 == m_eventDepth ? -1 : m_eventDepth;
        return close();
    }

    // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

private:
    [[nodiscard]] bool inEvent() const { return m_depth == m_eventDepth; }
    [[nodiscard]] bool inArguments() const { return m_inArguments && m_depth == m_eventDepth + 1; }

    std::string* idField() {
        if (inEvent() && m_key == "pid"sv) {
            return &m_event.process;
        }
        return inEvent() && m_key == "tid"sv ? &m_event.thread : nullptr;
    }

    std::string* textField() {
        if (m_key == "name"sv && (inEvent() || inArguments())) {
            return inEvent() ? &m_event.name : &m_event.arguments.name;
        }
        return inEvent() && m_key == "cat"sv ? &m_event.category : idField();
    }

    std::optional<double>* numberField() {
        using Arguments = ChromeEvent::Arguments;
        static constexpr auto arguments =
            std::to_array<std::pair<std::string_view, std::optional<double> Arguments::*>>(
                {{"step", &Arguments::step},
                 {"mb_id", &Arguments::microbatch},
                 {"microbatch", &Arguments::microbatch},
                 {"model_chunk", &Arguments::chunk},
                 {"chunk", &Arguments::chunk},
                 {"start", &Arguments::start},
                 {"end", &Arguments::end},
                 {"correlation", &Arguments::correlation},
                 {"Sequence number", &Arguments::sequence},
                 {"parts", &Arguments::detail},
                 {"bytes", &Arguments::detail}});
        if (inArguments()) {
            const auto* found =
                std::ranges::find_if(arguments, [&](const auto& entry) { return entry.first == m_key; });
            return found == arguments.end() ? nullptr : &(m_event.arguments.*found->second);
        }
        if (inEvent() && m_key == "ts"sv) {
            return &m_event.time;
        }
        return inEvent() && m_key == "dur"sv ? &m_event.duration : nullptr;
    }

    /// Numbers and strings alike: MindSpore quotes its times, and a process may be either.
    void take(std::string_view value) {
        if (std::string* text = textField()) {
            *text = value;
        } else if (auto* field = numberField()) {
            *field = parseNumber(value);
        } else if (inEvent() && m_key == "ph"sv) {
            m_event.phase = value.empty() ? '\0' : value[0];
        }
    }

    nlohmann::json& nextKept() {
        nlohmann::json& parent = m_kept.empty() ? m_header : *m_kept.back();
        return parent.is_array() ? parent.emplace_back() : parent[validUtf8(m_key)];
    }

    template <class Value>
    bool keep(const Value& value) {
        if (m_keeping) {
            nextKept() = value;
        } else if (m_eventDepth < 0) {
            m_file.endRecord();
        }
        return true;
    }

    bool open(nlohmann::json::value_t type) {
        if (++m_depth > limits::nesting) {
            refuse("", "the trace is nested past the limit of {} levels. Export it again.", limits::nesting);
        }
        if (m_keeping) {
            m_kept.push_back(&(nextKept() = type));
        }
        return true;
    }

    bool close() {
        m_inArguments = m_inArguments && !inArguments();
        --m_depth;
        if (!m_kept.empty()) {
            m_kept.pop_back();
        } else {
            m_file.endRecord();
        }
        return true;
    }

    TraceFile& m_file;
    const std::function<void(const ChromeEvent&)>& m_visit;
    ChromeEvent m_event;
    std::string m_key;
    int m_depth = 0;
    int m_eventDepth = -1; ///< The depth of an event's own keys; -1 outside the list of events.
    bool m_inArguments = false;
    bool m_keeping = false;
    std::int64_t m_events = 0;
    nlohmann::json m_header = nlohmann::json::object();
    std::vector<nlohmann::json*> m_kept;
};

} // namespace
} // namespace bubblescope

/// RapidJSON then scans with a copy of the stream, which stays in registers.
template <>
struct rapidjson::StreamTraits<bubblescope::TraceBytes> {
    static constexpr int copyOptimization = 1;
};

namespace bubblescope {

Json readChromeEvents(TraceFile& file, const std::function<void(const ChromeEvent&)>& visit) {
    ChromeParser parser(file, visit);
    TraceBytes bytes(file);
    for (const char mark : "\xEF\xBB\xBF"sv) {
        if (bytes.Peek() == mark) {
            bytes.Take();
        }
    }
    if (const auto result = rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(bytes, parser);
        result.IsError()) {
        file.refuseSyntax(result.Offset() + 1, counted(parser.events(), "event"));
    }
    return parser.header();
}

} // namespace bubblescope
