#pragma once

#include "scenario/measurement.h"
#include "trace/recording.h"

#include <unordered_map>

namespace bubblescope {

/// Families of event names, the most telling first. A trace is read in one of them.
enum class TraceDialect {
    Patterns,
    PyTorch,
    PyTorchGPipe,
    Megatron,
    MindSporeScopes,
    MindSporeOperators,
    Frames,
    Autograd,
    Any
};
constexpr EnumNames<9> enumNames(TraceDialect) {
    return {"own patterns",    "PyTorch pipelining", "PyTorch GPipe",
            "Megatron timers", "MindSpore scopes",   "MindSpore operators",
            "Python frames",   "autograd events",    ""};
}

/// What an event's name says: its events without times. A fused block gives two, an unknown name none.
struct NameMeaning {
    TraceDialect dialect = TraceDialect::Any;
    std::vector<TraceEvent> events;
    std::int64_t uses = 0;
};

/// A whole number from a trace as an index; -1 when it is absent, negative or absurd.
std::int32_t traceIndex(std::optional<double> number, std::int32_t most = 2'000'000'000);

class EventNames {
public:
    /// Refuses a pattern with an unknown placeholder.
    explicit EventNames(const TracePatterns& patterns);

    /// Valid until the next call.
    const NameMeaning& meaningOf(const std::string& name);

    /// Counts the names that another file used.
    void absorb(const EventNames& other);

    /// For a trace without pipeline events: the commonest names in it, and the names that were looked for.
    [[nodiscard]] std::string foundAndExpected() const;

private:
    struct Rule {
        std::string pattern;
        EventKind kind;
        TraceDialect dialect;
    };

    [[nodiscard]] NameMeaning interpret(const std::string& name) const;

    std::vector<Rule> m_rules;
    bool m_usersOwn = false;
    std::unordered_map<std::string, NameMeaning> m_known;
    NameMeaning m_latest;
};

} // namespace bubblescope
