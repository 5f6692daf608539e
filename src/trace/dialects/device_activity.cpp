#include "trace/dialects/device_activity.h"

#include "base/limits.h"
#include "base/text.h"

#include <cmath>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::size_t mostNamesInABlock = 12;
constexpr std::size_t longestKernelName = 120;

/// By the words that the libraries put into their kernels' names. The first match counts.
KernelKind kindOfKernel(std::string_view name) {
    using enum KernelKind;
    static constexpr auto words = std::to_array<std::pair<std::string_view, KernelKind>>(
        {{"sendrecv", Exchange}, {"alltoall", Exchange}, {"deep_ep", Exchange},       {"hybrid_ep", Exchange},
         {"nccl", Collective},   {"rccl", Collective},   {"userbuffers", Collective}, {"flash", Attention},
         {"fmha", Attention},    {"sdpa", Attention},    {"attention", Attention},    {"attn", Attention},
         {"gemm", Matrix},       {"nvjet", Matrix},      {"cutlass", Matrix},         {"xmma", Matrix},
         {"cijk_", Matrix},      {"matmul", Matrix},     {"convolve", Matrix},        {"cudnn_", Matrix}});
    const std::string lower = lowerCase(name);
    const auto* const found =
        std::ranges::find_if(words, [&](const auto& word) { return lower.find(word.first) != std::string::npos; });
    return found == words.end() ? Other : found->second;
}

/// Steps are marked on the host's clock, so their numbers are taken before that is left.
void numberByMarkers(std::vector<TraceEvent>& events) {
    std::optional<TraceEvent> marker;
    for (TraceEvent& event : events) {
        marker = event.kind == EventKind::Step ? event : marker;
        event.step = event.step < 0 && marker && event.start <= marker->end ? marker->step : event.step;
    }
    if (marker && marker->step >= 0) {
        std::erase_if(events, [](const TraceEvent& event) { return event.step < 0; });
    }
}

/// Replaces markers and optimiser events by one event from each step's last block to its end.
std::vector<TraceEvent> withClosings(const std::vector<TraceEvent>& events) {
    std::vector<TraceEvent> result;
    std::optional<TraceEvent> closing;
    double markerEnd = -INFINITY;
    const auto close = [&](double next) {
        if (closing && next >= markerEnd) {
            closing->end = std::max(closing->end, markerEnd);
        }
        if (closing && closing->end > closing->start) {
            result.push_back(*closing);
        }
        closing.reset();
    };
    for (const TraceEvent& event : events) {
        if (event.kind == EventKind::Step) {
            close(INFINITY);
            markerEnd = event.end;
        } else if (event.kind == EventKind::Optimizer && closing) {
            closing->end = std::max(closing->end, event.end);
        } else if (isCompute(event.kind)) {
            close(event.start);
            result.push_back(event);
            closing = {.start = event.end, .end = event.end, .step = event.step, .kind = EventKind::Optimizer};
        } else if (event.kind != EventKind::Optimizer) {
            result.push_back(event);
        }
    }
    close(INFINITY);
    return result;
}

} // namespace

bool DeviceActivity::add(const ChromeEvent& event) {
    const std::string_view category = event.category;
    const bool isLaunch = category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime";
    if (!isLaunch && category != "kernel" && category != "gpu_memcpy" && category != "gpu_memset" &&
        category != "Kernel") {
        return false;
    }
    if (!event.arguments.correlation || !(std::abs(event.time.value_or(NAN)) <= Bounds{}.most &&
                                          event.duration >= 0.0 && event.duration <= Bounds{}.most)) {
        return false;
    }
    if (std::ssize(m_kernels) + std::ssize(m_launches) > limits::actions) {
        refuse("", "a file is past the limit of {} kernels and launches. Trace fewer steps.", limits::actions);
    }
    if (isLaunch) {
        m_launches.emplace_back(*event.arguments.correlation, *event.time);
        return true;
    }
    const auto [known, isNew] = m_nameIndex.try_emplace(event.name, m_names.size());
    if (isNew) {
        m_names.push_back(std::make_shared<const KernelName>(
            KernelName{validUtf8(event.name.substr(0, longestKernelName)), kindOfKernel(event.name)}));
    }
    m_kernels.push_back(
        {*event.arguments.correlation, *event.time, static_cast<float>(*event.duration), known->second});
    return true;
}

void DeviceActivity::join() {
    std::ranges::sort(m_launches);
    for (Kernel& kernel : m_kernels) {
        const auto launch = std::ranges::lower_bound(m_launches, kernel.launch, {}, &std::pair<double, double>::first);
        kernel.launch = launch != m_launches.end() && launch->first == kernel.launch ? launch->second : NAN;
    }
    std::erase_if(m_kernels, [](const Kernel& kernel) { return std::isnan(kernel.launch); });
    std::ranges::stable_sort(m_kernels, {}, &Kernel::launch);
    m_kernels.shrink_to_fit();
    m_launches = decltype(m_launches)();
    m_nameIndex.clear();
}

std::span<const DeviceActivity::Kernel> DeviceActivity::launchedIn(double from, double to) const {
    return {std::ranges::lower_bound(m_kernels, from, {}, &Kernel::launch),
            std::ranges::lower_bound(m_kernels, std::max(from, to), {}, &Kernel::launch)};
}

LaunchedKernels DeviceActivity::sumsOf(std::span<const Kernel> kernels, double start, double end) const {
    std::vector<std::tuple<double, int, KernelKind>> edges{{end, 0, KernelKind::Gap}};
    std::map<std::uint32_t, LaunchedKernels::Sum> byName;
    for (const Kernel& kernel : kernels) {
        edges.emplace_back(std::clamp(kernel.start, start, end), 1, kindOf(kernel));
        edges.emplace_back(std::clamp(kernel.start + kernel.length, start, end), -1, kindOf(kernel));
        LaunchedKernels::Sum& sum = byName[kernel.name];
        sum = {m_names[kernel.name], sum.calls + 1, sum.time + kernel.length};
    }
    std::ranges::sort(edges);
    LaunchedKernels sums;
    std::array<int, std::tuple_size_v<KernelTimes>> running{};
    running.back() = 1;
    for (double now = start; const auto& [time, change, kind] : edges) {
        sums.times.at(std::ranges::find_if(running, [](int count) { return count > 0; }) - running.begin()) +=
            time - now;
        running.at(static_cast<std::size_t>(kind)) += change;
        now = time;
    }
    std::ranges::transform(byName, std::back_inserter(sums.longest), [](const auto& named) { return named.second; });
    std::ranges::stable_sort(sums.longest, std::greater(), &LaunchedKernels::Sum::time);
    sums.longest.resize(std::min(sums.longest.size(), mostNamesInABlock));
    sums.longest.shrink_to_fit();
    return sums;
}

void DeviceActivity::retime(TraceEvent& event, double& clock, Worker& worker) const {
    const std::span<const Kernel> kernels = launchedIn(event.start, event.end);
    // Traffic on other streams may start before a block and outlast it, so only compute bounds one.
    double start = INFINITY;
    double end = -INFINITY;
    for (const Kernel& kernel : kernels) {
        if (!isCompute(event.kind) || kindOf(kernel) < KernelKind::Collective) {
            start = std::min(start, kernel.start);
            end = std::max(end, kernel.start + kernel.length);
        }
    }
    const bool isTransfer = !isCompute(event.kind) && event.kind != EventKind::Optimizer;
    const double earliest = std::isfinite(clock) ? clock : std::min(start, event.start);
    event.start = !std::isfinite(start) || event.kind == EventKind::Optimizer ? earliest
                  : isTransfer                                                ? start
                                                                              : std::max(start, earliest);
    event.end = std::max(event.start, end);
    if (!isTransfer) {
        clock = event.end;
        event.kernels = static_cast<std::int32_t>(worker.kernels.size());
        worker.kernels.push_back(sumsOf(kernels, event.start, event.end));
    }
}

void DeviceActivity::retime(Worker& worker) const {
    numberByMarkers(worker.events);
    worker.events = withClosings(worker.events);
    double clock = -INFINITY;
    const TraceEvent* fused = nullptr;
    for (TraceEvent& event : worker.events) {
        if (fused != nullptr && isCompute(event.kind)) {
            event.start = fused->start;
            event.end = std::exchange(fused, nullptr)->end;
        } else {
            retime(event, clock, worker);
            fused = event.fused ? &event : fused;
        }
    }
}

} // namespace bubblescope
