#include "trace/step_sums.h"

#include "schedule/notation.h"

#include <cmath>

namespace bubblescope {
namespace {

constexpr std::size_t mostKernelsOfAPass = 10;

double keptSeconds(double microseconds) {
    return std::round(microseconds * 10) / 1e7;
}

/// From the rank's last block to the end of its optimiser.
std::optional<StepClosing> closingOf(const Worker& worker, std::span<const TraceEvent> events) {
    const auto last =
        std::find_if(events.rbegin(), events.rend(), [](const TraceEvent& event) { return isCompute(event.kind); });
    std::optional<StepClosing> closing;
    for (const TraceEvent& event : std::span(last.base(), events.end())) {
        if (event.kind != EventKind::Optimizer || last == events.rend()) {
            continue;
        }
        const KernelTimes times = event.kernels < 0 ? KernelTimes{0, 0, event.end - std::max(event.start, last->end)}
                                                    : worker.kernels[event.kernels].times;
        const auto [matrix, attention, other, collective, exchange, gap] = times;
        const StepClosing before = closing.value_or(StepClosing());
        closing = {keptSeconds(std::max(0.0, event.end - last->end)),
                   before.optimizer + keptSeconds(std::max(0.0, matrix + attention + other)),
                   before.traffic + keptSeconds(collective + exchange)};
    }
    return closing;
}

void addKernels(StepSums& sums, const Worker& worker, std::span<const TraceEvent> events, const RankLanes& lanes) {
    KernelTimes times{};
    std::map<std::pair<int, ActionKind>, std::pair<int, std::map<std::string_view, LaunchedKernels::Sum>>> passes;
    auto block = lanes.blocks.begin();
    for (const TraceEvent& event : events) {
        if (!isCompute(event.kind) || event.kernels < 0 || block == lanes.blocks.end()) {
            continue;
        }
        const LaunchedKernels& launched = worker.kernels[event.kernels];
        std::ranges::transform(times, launched.times, times.begin(), std::plus());
        const Action action = (block++)->action;
        auto& [blocks, byName] = passes[{int{action.stage}, ActionKind{action.kind}}];
        ++blocks;
        for (const auto& [name, calls, time] : launched.longest) {
            LaunchedKernels::Sum& sum = byName[name->text];
            sum = {name, sum.calls + calls, sum.time + time};
        }
    }
    std::ranges::transform(times, std::back_inserter(sums.byKind.emplace_back()), keptSeconds);
    for (const auto& [pass, found] : passes) {
        std::vector<KernelSum> kernels;
        kernels.reserve(found.second.size());
        for (const auto& [text, sum] : found.second) {
            kernels.push_back({pass.first, passLetterOf(pass.second), sum.name->text,
                               std::string(nameOf(sum.name->kind)), static_cast<double>(sum.calls) / found.first,
                               keptSeconds(sum.time / found.first)});
        }
        std::ranges::stable_sort(kernels, std::greater(), &KernelSum::seconds);
        std::copy_n(kernels.begin(), std::min(kernels.size(), mostKernelsOfAPass), std::back_inserter(sums.kernels));
    }
}

} // namespace

std::string passLetterOf(ActionKind kind) {
    return actionName({kind, 0, 0}).substr(1, 1);
}

StepSums stepSumsOf(const std::vector<Worker>& pipeline, const StepEvents& events, const Timeline& timeline) {
    StepSums sums;
    for (std::size_t rank = 0; rank < pipeline.size(); ++rank) {
        if (!pipeline[rank].kernels.empty()) {
            addKernels(sums, pipeline[rank], events[rank], timeline.ranks[rank]);
        }
        if (const auto closing = closingOf(pipeline[rank], events[rank])) {
            sums.closings.push_back(*closing);
        }
    }
    // Either holds for every rank, or is not known.
    sums.byKind.resize(sums.byKind.size() == pipeline.size() ? pipeline.size() : 0);
    sums.closings.resize(sums.closings.size() == pipeline.size() ? pipeline.size() : 0);
    return sums;
}

} // namespace bubblescope
