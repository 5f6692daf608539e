#include "trace/dialects/autograd_blocks.h"

#include "base/limits.h"
#include "base/text.h"

#include <cmath>

namespace bubblescope {
namespace {

/// Nsight's ranges carry it in their names: "aten::linear, seq = 12, op_id = 3".
std::optional<double> sequenceOf(const ChromeEvent& event) {
    constexpr std::string_view mark = ", seq = ";
    const std::size_t at =
        event.arguments.sequence || event.category != "nvtx" ? std::string::npos : event.name.find(mark);
    return at == std::string::npos
               ? event.arguments.sequence
               : parseNumber(splitAt(std::string_view(event.name).substr(at + mark.size()), ",")[0]);
}

} // namespace

void AutogradBlocks::add(const ChromeEvent& event) {
    const std::string_view name = event.name;
    const Span span{event.time.value_or(NAN), event.time.value_or(NAN) + event.duration.value_or(NAN),
                    sequenceOf(event).value_or(-1)};
    if (!(span.start >= -Bounds{}.most && span.end >= span.start && span.end <= Bounds{}.most) ||
        event.category == "gpu_user_annotation") {
        return;
    }
    if (name.starts_with("autograd::engine::evaluate_function")) {
        m_gradients.push_back(span);
    } else if (name.starts_with("c10d::send") || name.starts_with("c10d::recv")) {
        m_hasTransfers = true;
        m_calls.push_back(span.start);
        m_releases.push_back(span.end);
    } else if (name.starts_with("ProfilerStep#")) {
        m_releases.push_back(span.start);
    } else if (name.starts_with("gloo:") || name.starts_with("Optimizer.") ||
               name.starts_with("enumerate(DataLoader)")) {
        m_releases.push_back(span.end);
    } else if (span.sequence >= 0) {
        m_operators.push_back(span);
    }
    if (std::ssize(m_operators) + std::ssize(m_gradients) + std::ssize(m_releases) > limits::actions) {
        refuse("", "a file is past the limit of {} operators. Trace fewer steps.", limits::actions);
    }
}

bool AutogradBlocks::hasCallIn(double from, double to) const {
    const auto call = std::ranges::lower_bound(m_calls, from);
    return call != m_calls.end() && *call < to;
}

/// The engine runs a graph's nodes from the latest down, so a higher number begins another backward. So does a
/// transfer between two nodes.
std::vector<AutogradBlocks::Backward> AutogradBlocks::backwards() const {
    std::vector<Backward> found;
    for (const Span& node : m_gradients) {
        if (!found.empty() && node.start < found.back().end) { // A checkpoint runs a backward inside a node.
            found.back().end = std::max(found.back().end, node.end);
            continue;
        }
        if (found.empty() || hasCallIn(found.back().end, node.start) ||
            (found.back().lastSequence >= 0 && node.sequence > found.back().lastSequence)) {
            found.push_back({node, node.sequence});
        }
        Backward& backward = found.back();
        backward.end = node.end;
        if (node.sequence >= 0) {
            backward.sequence = backward.sequence < 0 ? node.sequence : std::min(backward.sequence, node.sequence);
            backward.lastSequence = std::max(backward.lastSequence, node.sequence);
        }
    }
    return found;
}

/// Operators that make no node carry the next one's number, so the last with a number is the one that made it.
std::optional<AutogradBlocks::Span> AutogradBlocks::forwardOf(const Backward& backward) const {
    const auto maker = [&](double sequence) {
        const auto after = std::ranges::upper_bound(m_operators, sequence, {}, &Span::sequence);
        return after != m_operators.begin() && std::prev(after)->sequence == sequence ? &*std::prev(after) : nullptr;
    };
    const Span* first = maker(backward.sequence);
    const Span* last = maker(backward.lastSequence);
    if (first == nullptr || last == nullptr || last->end > backward.start || first->start > last->end) {
        return std::nullopt;
    }
    return Span{first->start, last->end};
}

std::vector<TraceEvent> AutogradBlocks::take() {
    std::ranges::sort(m_gradients, {}, [](const Span& node) { return std::pair(node.start, -node.end); });
    std::ranges::sort(m_calls);
    const std::vector<Backward> found = backwards();
    std::erase_if(m_operators, [&](const Span& op) {
        const auto after = std::ranges::upper_bound(found, op.start, {}, &Backward::start);
        return after != found.begin() && op.start < std::prev(after)->end;
    });
    std::ranges::sort(m_operators, {}, [](const Span& op) { return std::pair(op.sequence, op.start); });
    std::vector<TraceEvent> blocks;
    for (const Backward& backward : found) {
        if (const auto forward = forwardOf(backward)) {
            blocks.push_back({.start = forward->start, .end = forward->end});
            blocks.push_back({.start = backward.start, .end = backward.end, .kind = EventKind::Backward});
        }
    }
    std::ranges::sort(blocks, {}, &TraceEvent::start);
    std::ranges::sort(m_releases);
    // A forward's work begins before its first recorded operator: as soon as the host is free.
    double free = m_operators.empty() ? 0 : std::ranges::min(m_operators, {}, &Span::start).start;
    for (TraceEvent& block : blocks) {
        const auto after = std::ranges::upper_bound(m_releases, block.start);
        if (block.kind == EventKind::Forward) {
            block.start = std::min(block.start, after == m_releases.begin() ? free : std::max(free, *std::prev(after)));
        }
        free = block.end;
    }
    const bool hasTransfers = m_hasTransfers;
    *this = {};
    m_hasTransfers = hasTransfers;
    return blocks;
}

} // namespace bubblescope
