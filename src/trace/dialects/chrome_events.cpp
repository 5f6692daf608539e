#include "trace/dialects/chrome_events.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <istream>

namespace bubblescope {
namespace {

using namespace std::string_view_literals;

/// A document would take a kilobyte for each event; this holds one event at a time.
class ChromeParser final : public nlohmann::json::json_sax_t {
public:
    ChromeParser(TraceFile& file, const std::function<void(const ChromeEvent&)>& visit)
        : m_file(file), m_visit(visit) {}

    [[nodiscard]] Json header() const { return m_header; }

    bool null() override { return keep(nullptr); }
    bool boolean(bool value) override { return keep(value); }
    bool number_integer(number_integer_t value) override { return number(value); }
    bool number_unsigned(number_unsigned_t value) override { return number(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return number(value); }
    bool binary(binary_t& /*value*/) override { return true; }

    bool string(string_t& value) override {
        if (std::string* text = textField()) {
            *text = value;
        } else if (auto* field = numberField()) {
            *field = parseNumber(value); // MindSpore quotes its times.
        } else if (inEvent() && m_key == "ph"sv) {
            m_event.phase = value.empty() ? '\0' : value[0];
        }
        return keep(value);
    }

    bool key(string_t& value) override {
        m_key = value;
        if (m_depth == 1) {
            m_keeping = value == "distributedInfo"sv || value == "baseTimeNanoseconds"sv || value == "otherData"sv;
        }
        return true;
    }

    bool start_object(std::size_t /*size*/) override {
        m_inArguments = m_inArguments || (inEvent() && m_key == "args"sv);
        return open(nlohmann::json::value_t::object);
    }

    bool end_object() override {
        if (inEvent()) {
            m_visit(m_event);
            ++m_events;
            m_event.name.clear();
            m_event = {.name = std::move(m_event.name)};
        }
        return close();
    }

    bool start_array(std::size_t /*size*/) override {
        if (m_depth == 0 || (m_depth == 1 && m_eventDepth < 0 && m_key == "traceEvents"sv)) {
            m_eventDepth = m_depth + 2;
        }
        return open(nlohmann::json::value_t::array);
    }

    bool end_array() override {
        m_eventDepth = m_depth + 1 == m_eventDepth ? -1 : m_eventDepth;
        return close();
    }

    bool parse_error(std::size_t byte, const std::string& /*token*/,
                     const nlohmann::json::exception& /*error*/) override {
        m_file.refuseSyntax(byte, counted(m_events, "event"));
    }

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

    template <class Number>
    bool number(Number value) {
        if (std::string* id = idField()) {
            *id = fmt::to_string(value);
        } else if (auto* field = numberField()) {
            *field = static_cast<double>(value);
        }
        return keep(value);
    }

    nlohmann::json& nextKept() {
        nlohmann::json& parent = m_kept.empty() ? m_header : *m_kept.back();
        return parent.is_array() ? parent.emplace_back() : parent[m_key];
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

Json readChromeEvents(TraceFile& file, const std::function<void(const ChromeEvent&)>& visit) {
    ChromeParser parser(file, visit);
    std::istream stream(&file);
    nlohmann::json::sax_parse(stream, &parser);
    return parser.header();
}

} // namespace bubblescope
