#pragma once

#include "trace/dialects/chrome_events.h"
#include "trace/recording.h"

#include <span>
#include <unordered_map>

namespace bubblescope {

/// The kernels of one device, joined to the host's calls that launched them.
class DeviceActivity {
public:
    /// Takes kernels, copies and launches, and says whether the event was one.
    bool add(const ChromeEvent& event);
    /// Call it once, after the last add().
    void join();

    [[nodiscard]] bool isEmpty() const { return m_kernels.empty(); }

    /// Moves the worker's events from the host's clock to the device's: each spans the kernels that were launched
    /// while it ran, by any thread. What follows a step's last block becomes one optimiser event.
    void retime(Worker& worker) const;

private:
    struct Kernel {
        double launch = 0; ///< Until join(), its correlation.
        double start = 0;
        float length = 0;
        std::uint32_t name = 0;
    };

    [[nodiscard]] std::span<const Kernel> launchedIn(double from, double to) const;
    [[nodiscard]] KernelKind kindOf(const Kernel& kernel) const { return m_names[kernel.name]->kind; }
    [[nodiscard]] LaunchedKernels sumsOf(std::span<const Kernel> kernels, double start, double end) const;
    void retime(TraceEvent& event, double& clock, Worker& worker) const;

    std::vector<Kernel> m_kernels;
    std::vector<std::pair<double, double>> m_launches; ///< Correlation and time.
    std::vector<std::shared_ptr<const KernelName>> m_names;
    std::unordered_map<std::string, std::uint32_t> m_nameIndex;
};

} // namespace bubblescope
