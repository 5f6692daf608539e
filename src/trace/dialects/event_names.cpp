#include "trace/dialects/event_names.h"

#include "base/text.h"
#include "schedule/notation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::size_t mostRememberedNames = 50'000;

constexpr std::int32_t mostStages = limits::pipelineRanks * limits::chunks;
constexpr std::string_view decimalDigits = "0123456789";
constexpr auto placeholders = std::to_array<std::string_view>({"{microbatch}", "{stage}", "{chunk}", "{step}"});

std::size_t placeholderAt(std::string_view pattern) {
    return std::ranges::find_if(placeholders, [&](std::string_view word) { return pattern.starts_with(word); }) -
           placeholders.begin();
}

/// Wildcard matching that returns only to the latest star, so no pattern takes more than quadratic time.
std::optional<TraceEvent> matchPattern(std::string_view pattern, std::string_view name) {
    std::array<std::optional<double>, placeholders.size()> numbers;
    std::optional<std::pair<std::string_view, std::string_view>> afterStar;
    while (!name.empty() || !pattern.empty()) {
        const std::size_t slot = pattern.starts_with('{') ? placeholderAt(pattern) : placeholders.size();
        const std::size_t digits =
            slot < placeholders.size() ? std::min(name.find_first_not_of(decimalDigits), name.size()) : 0;
        if (pattern.starts_with('*')) {
            pattern.remove_prefix(1);
            afterStar = {pattern, name};
        } else if (digits > 0) {
            numbers[slot] = parseNumber(name.substr(0, digits));
            pattern.remove_prefix(placeholders[slot].size());
            name.remove_prefix(digits);
        } else if (slot == placeholders.size() && !name.empty() && pattern.starts_with(name[0])) {
            pattern.remove_prefix(1);
            name.remove_prefix(1);
        } else if (afterStar && !afterStar->second.empty()) {
            afterStar->second.remove_prefix(1);
            std::tie(pattern, name) = *afterStar;
        } else {
            return std::nullopt;
        }
    }
    return TraceEvent{.step = traceIndex(numbers[3]),
                      .microbatch = traceIndex(numbers[0]),
                      .stage = traceIndex(numbers[1], mostStages),
                      .chunk = static_cast<std::int16_t>(traceIndex(numbers[2], limits::chunks))};
}

/// PP:2F0, PP:2RECV_F0 and PP:(0F3;3B1)OVERLAP_F_B.
std::vector<TraceEvent> pyTorchEvents(std::string_view label) {
    static constexpr auto kinds = std::to_array<std::optional<EventKind>>(
        {EventKind::Forward, EventKind::Backward, EventKind::BackwardInput, EventKind::BackwardWeight,
         EventKind::SendForward, EventKind::ReceiveForward, std::nullopt, EventKind::ReceiveBackward});
    std::vector<TraceEvent> events;
    for (const std::string_view cell : splitAt(label, "(;)")) {
        const auto action = parseAction(cell);
        if (const auto kind = action ? kinds[static_cast<std::size_t>(action->kind)] : std::nullopt) {
            events.push_back({.microbatch = action->microbatch, .stage = action->stage, .kind = *kind});
        }
    }
    if (events.size() < 2) {
        return events;
    }
    events[0].fused = true;
    const bool isPair =
        events.size() == 2 && events[0].kind == EventKind::Forward && events[1].kind == EventKind::Backward;
    return isPair ? events : std::vector<TraceEvent>();
}

/// The 42 of .../42-TransformerEncoderLayer/...
std::int32_t layerInScope(std::string_view name) {
    for (const std::string_view scope : splitAt(name, "/")) {
        if (const auto number = parseNumber(scope.substr(0, scope.find('-'))); number && scope.size() > 1) {
            return traceIndex(number);
        }
    }
    return -1;
}

} // namespace

std::int32_t traceIndex(std::optional<double> number, std::int32_t most) {
    return number && *number >= 0 && *number <= most ? static_cast<std::int32_t>(*number) : -1;
}

EventNames::EventNames(const TracePatterns& patterns) {
    using enum EventKind;
    m_rules = {{patterns.backwardWeight, BackwardWeight, TraceDialect::Patterns},
               {patterns.backwardInput, BackwardInput, TraceDialect::Patterns},
               {patterns.backward, Backward, TraceDialect::Patterns},
               {patterns.forward, Forward, TraceDialect::Patterns}};
    std::erase_if(m_rules, [](const Rule& rule) { return rule.pattern.empty(); });
    m_usersOwn = !m_rules.empty();
    m_rules.push_back({patterns.step.empty() ? "ProfilerStep#{step}" : patterns.step, Step, TraceDialect::Any});
    for (const Rule& rule : m_rules) {
        const std::string_view pattern = rule.pattern;
        for (auto brace = pattern.find('{'); brace != std::string_view::npos; brace = pattern.find('{', brace + 1)) {
            if (placeholderAt(pattern.substr(brace)) == placeholders.size()) {
                refuse("measured.options.patterns", "'{}' has an unknown placeholder. Use {}, or * for any text.",
                       excerpt(pattern), fmt::join(placeholders, ", "));
            }
        }
    }
    if (m_usersOwn) {
        return;
    }
    m_rules.insert(m_rules.end(), {{"Forward {microbatch}", Forward, TraceDialect::PyTorchGPipe},
                                   {"Backward {microbatch}", Backward, TraceDialect::PyTorchGPipe},
                                   {"forward-compute", Forward, TraceDialect::Megatron},
                                   {"backward-compute", Backward, TraceDialect::Megatron},
                                   {"backward-wgrad-compute", BackwardWeight, TraceDialect::Megatron},
                                   {"forward-recv", ReceiveForward, TraceDialect::Megatron},
                                   {"backward-send-forward-recv", ReceiveForward, TraceDialect::Megatron},
                                   {"backward-recv", ReceiveBackward, TraceDialect::Megatron},
                                   {"forward-send-backward-recv", ReceiveBackward, TraceDialect::Megatron},
                                   {"forward-send", SendForward, TraceDialect::Megatron},
                                   {"optimizer", Optimizer, TraceDialect::Megatron},
                                   {"Optimizer.step#*", Optimizer, TraceDialect::Any},
                                   {"*): forward_one_chunk", Forward, TraceDialect::Frames},
                                   {"*): backward_one_chunk", Backward, TraceDialect::Frames},
                                   {"*): backward_weight_one_chunk", BackwardWeight, TraceDialect::Frames},
                                   {"*schedules.py(*): forward_step", Forward, TraceDialect::Frames},
                                   {"*schedules.py(*): backward_step", Backward, TraceDialect::Frames},
                                   {"Default", Forward, TraceDialect::MindSporeScopes},
                                   {"Gradients", Backward, TraceDialect::MindSporeScopes},
                                   {"recompute_Default", Recompute, TraceDialect::MindSporeScopes},
                                   {"Default/*optimizer-*", Optimizer, TraceDialect::MindSporeOperators},
                                   {"*/Send-op*", Exchange, TraceDialect::MindSporeOperators},
                                   {"*/Receive-op*", Exchange, TraceDialect::MindSporeOperators},
                                   {"recompute_Default/*", Recompute, TraceDialect::MindSporeOperators},
                                   // Gradients/recompute_Default/ holds repeated forwards beside their gradients.
                                   {"Gradients/recompute_Default/*Grad_*", Backward, TraceDialect::MindSporeOperators},
                                   {"Gradients/recompute_Default/*", Recompute, TraceDialect::MindSporeOperators},
                                   {"Gradients/*", Backward, TraceDialect::MindSporeOperators},
                                   {"Default/*", Forward, TraceDialect::MindSporeOperators}});
}

void EventNames::absorb(const EventNames& other) {
    for (const auto& [name, meaning] : other.m_known) {
        if (const auto known = m_known.find(name); known != m_known.end()) {
            known->second.uses += meaning.uses;
        } else if (m_known.size() < mostRememberedNames) {
            m_known.emplace(name, meaning);
        }
    }
}

const NameMeaning& EventNames::meaningOf(const std::string& name) {
    auto known = m_known.find(name);
    if (known == m_known.end()) {
        m_latest = interpret(name);
        if (m_known.size() == mostRememberedNames) {
            return m_latest;
        }
        known = m_known.emplace(name, m_latest).first;
    }
    ++known->second.uses;
    return known->second;
}

NameMeaning EventNames::interpret(const std::string& name) const {
    if (!m_usersOwn && name.starts_with("PP:")) {
        return {TraceDialect::PyTorch, pyTorchEvents(std::string_view(name).substr(3))};
    }
    for (const Rule& rule : m_rules) {
        if (auto event = matchPattern(rule.pattern, name)) {
            event->kind = rule.kind;
            event->layer = rule.dialect == TraceDialect::MindSporeOperators ? layerInScope(name) : -1;
            return {rule.dialect, {*event}};
        }
    }
    return {};
}

std::string EventNames::foundAndExpected() const {
    std::vector<std::pair<std::int64_t, std::string_view>> byUse;
    byUse.reserve(m_known.size());
    for (const auto& [name, meaning] : m_known) {
        byUse.emplace_back(-meaning.uses, name);
    }
    std::ranges::sort(byUse);
    byUse.resize(std::min<std::size_t>(byUse.size(), 5));
    std::vector<std::string> found;
    found.reserve(byUse.size());
    for (const auto& [uses, name] : byUse) {
        found.push_back(fmt::format("'{}' ({})", excerpt(name), -uses));
    }
    return fmt::format("Found {}{}. Expected {}", found.empty() ? "no timed events" : "mostly ", fmt::join(found, ", "),
                       m_usersOwn ? "forward events that match measured.options.patterns; a pattern covers the whole "
                                    "name, so use * for the rest."
                                  : "names such as 'PP:2F0', 'Forward 3', 'forward-compute' or 'Default/...', or the "
                                    "autograd events of a training step. For "
                                    "others, set measured.options.patterns.forward and .backward.");
}

} // namespace bubblescope
