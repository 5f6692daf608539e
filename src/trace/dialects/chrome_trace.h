#pragma once

#include "simulate/timeline.h"
#include "trace/dialects/autograd_blocks.h"
#include "trace/dialects/chrome_events.h"
#include "trace/dialects/device_activity.h"
#include "trace/dialects/event_names.h"

#include <deque>

namespace bubblescope {

/// A dialect on the host's clock, or on the device's.
struct EventSource {
    TraceDialect dialect = TraceDialect::Any;
    bool onHost = true;

    auto operator<=>(const EventSource&) const = default;
};

struct Strand;

/// The pipeline events of the Chrome trace files of one run.
class ChromeTrace {
public:
    explicit ChromeTrace(const TracePatterns& patterns) : m_names(patterns), m_hasPatterns(!patterns.forward.empty()) {}

    void read(const std::filesystem::path& path, TraceReading& reading);

    /// Takes in the files that `later` has read, after its own.
    void absorb(ChromeTrace later);

    /// The timeline, if this is Bubblescope's own export.
    [[nodiscard]] std::optional<Timeline>& exported() { return m_exported; }

    /// Those that hold a forward, the most trustworthy first. Refuses a trace with none.
    [[nodiscard]] std::vector<EventSource> sources() const;

    /// In words, the pipeline events that had no usable times; empty when there were none.
    [[nodiscard]] std::string untimedEvents() const;

    /// Moves a source's events out.
    Recording take(EventSource source);

private:
    struct Track {
        std::string name;
        std::map<EventSource, std::deque<TraceEvent>> events;
        std::vector<ChromeEvent> open; ///< Begin events that await their end.
    };
    struct Process {
        std::string name;
        std::map<std::string, Track> tracks;
    };
    struct File {
        std::filesystem::path path;
        std::optional<int> rank;
        std::optional<int> worldSize;
        double baseTime = 0;
        std::map<std::string, Process> processes;
        DeviceActivity device;
        AutogradBlocks autograd;
        bool isPart = false; ///< One of several processes of its path.
    };

    void readJson(const std::filesystem::path& path, TraceReading& reading);
    void finish(File& file) const;
    void requireWithinLimits() const;
    [[nodiscard]] bool hasKernels() const;
    Track& trackOf(File& file, const ChromeEvent& event);
    void add(File& file, const ChromeEvent& event);
    void addTimed(File& file, const ChromeEvent& event, double end);
    static std::vector<Strand> strandsOf(File& file, EventSource source);
    void addWorkers(File& file, EventSource source, Recording& recording) const;

    EventNames m_names;
    std::vector<File> m_files;
    std::vector<RankLanes> m_exportedRanks;
    std::optional<Timeline> m_exported;
    bool m_hasPatterns;
    std::int64_t m_events = 0;
    std::int64_t m_open = 0;
    std::int64_t m_tracks = 0;
    std::int64_t m_untimed = 0;
    std::string m_firstUntimed;
};

} // namespace bubblescope
