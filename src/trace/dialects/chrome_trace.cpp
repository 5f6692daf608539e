#include "trace/dialects/chrome_trace.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "syntax/files.h"
#include "trace/dialects/mindspore_scopes.h"
#include "trace/dialects/nsight_export.h"
#include "trace/dialects/strands.h"
#include "trace/measured_rows.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace bubblescope {
namespace {

constexpr EventSource stepMarkers{TraceDialect::Any, true};
constexpr std::int64_t mostOpenEvents = 100'000;

std::optional<int> headerCount(const Json& header, std::string_view key) {
    const Json value = valueAt(header, key);
    if (value.is_number() && value > limits::devices) {
        refuse("", "its {} is past the limit of {} devices. Trace a smaller job.", key, limits::devices);
    }
    const int count = value.is_number() ? traceIndex(value.get<double>(), limits::devices) : -1;
    return count < 0 ? std::nullopt : std::optional(count);
}

/// Puts a device's events on the first file's clock and in order, and joins MindSpore's into blocks.
void finishEvents(std::vector<TraceEvent>& events, TraceDialect dialect, double clockOffset) {
    for (TraceEvent& event : events) {
        event.start += clockOffset;
        event.end += clockOffset;
    }
    std::ranges::stable_sort(events, {}, &TraceEvent::start);
    if (dialect == TraceDialect::MindSporeScopes) {
        events = blocksOfScopes(events);
    } else if (dialect == TraceDialect::MindSporeOperators) {
        events = blocksOfOperators(events);
    }
}

/// The profiler writes a file for each of its cycles. Those of one rank follow each other in time.
void mergeCycles(std::vector<Worker>& workers) {
    const auto startOf = [](const Worker& worker) { return worker.events.empty() ? 0 : worker.events.front().start; };
    std::ranges::stable_sort(workers, {}, [&](const Worker& worker) {
        return std::pair(worker.number, worker.hasOwnNumber ? startOf(worker) : 0);
    });
    std::vector<Worker> merged;
    for (Worker& worker : workers) {
        Worker* earlier = merged.empty() ? nullptr : &merged.back();
        if (earlier == nullptr || !earlier->hasOwnNumber || !worker.hasOwnNumber || earlier->number != worker.number ||
            earlier->events.empty() || startOf(worker) < earlier->events.back().start) {
            merged.push_back(std::move(worker));
            continue;
        }
        for (TraceEvent event : worker.events) {
            event.kernels += event.kernels < 0 ? 0 : static_cast<std::int32_t>(earlier->kernels.size());
            earlier->events.push_back(event);
        }
        std::ranges::move(worker.kernels, std::back_inserter(earlier->kernels));
    }
    workers = std::move(merged);
}

} // namespace

void ChromeTrace::read(const std::filesystem::path& path, TraceReading& reading) {
    if (!isDatabase(readFileStart(path, 16))) {
        readJson(path, reading);
        return finish(m_files.back());
    }
    const std::size_t first = m_files.size();
    readNsightExport(
        path, reading, [&](double baseTime) { m_files.push_back({.path = path, .baseTime = baseTime}); },
        [&](const ChromeEvent& event) { add(m_files.back(), event); });
    for (File& file : std::span(m_files).subspan(first)) {
        file.isPart = m_files.size() - first > 1;
        finish(file);
    }
}

void ChromeTrace::absorb(ChromeTrace later) {
    m_names.absorb(later.m_names);
    std::ranges::move(later.m_files, std::back_inserter(m_files));
    if (later.m_exported) {
        m_exported = std::move(later.m_exported);
    }
    if (m_untimed == 0) {
        m_firstUntimed = later.m_firstUntimed;
    }
    m_untimed += later.m_untimed;
    m_events += later.m_events;
    m_open += later.m_open;
    m_tracks += later.m_tracks;
    requireWithinLimits();
}

void ChromeTrace::requireWithinLimits() const {
    if (m_tracks > limits::devices) {
        refuse("", "the trace is past the limit of {} processes and threads. Trace fewer ranks.", limits::devices);
    }
    if (m_open > mostOpenEvents) {
        refuse("", "the trace is past the limit of {} events that begin and do not end. Export it again.",
               mostOpenEvents);
    }
    if (m_events > limits::actions) {
        refuse("", "the trace is past the limit of {} pipeline events. Trace fewer steps or ranks.", limits::actions);
    }
}

void ChromeTrace::finish(File& file) const {
    file.device.join();
    if (const std::vector<TraceEvent> blocks = file.autograd.take(); !blocks.empty() && !m_hasPatterns) {
        file.processes[""].tracks[""].events[{TraceDialect::Autograd, true}].assign(blocks.begin(), blocks.end());
    }
}

void ChromeTrace::readJson(const std::filesystem::path& path, TraceReading& reading) {
    File& file = m_files.emplace_back(File{path});
    TraceFile bytes(path, reading);
    const Json header = readChromeEvents(bytes, [&](const ChromeEvent& event) { add(file, event); });
    file.rank = headerCount(header, "distributedInfo.rank");
    file.worldSize = headerCount(header, "distributedInfo.world_size");
    if (const Json base = valueAt(header, "baseTimeNanoseconds"); base.is_number()) {
        file.baseTime = std::clamp(base.get<double>() / 1e3, 0.0, Bounds{}.most);
    }
    if (const Json own = valueAt(header, "otherData.bubblescope"); own.is_object()) {
        m_exported = timelineOf(withSetting({}, "measured.trace.timeline", own).measured->trace->timeline,
                                std::move(m_exportedRanks));
        m_exportedRanks.clear();
    }
}

ChromeTrace::Track& ChromeTrace::trackOf(File& file, const ChromeEvent& event) {
    const auto [track, isNew] = file.processes[event.process].tracks.try_emplace(event.thread);
    m_tracks += isNew ? 1 : 0;
    requireWithinLimits();
    return track->second;
}

void ChromeTrace::add(File& file, const ChromeEvent& event) {
    const ChromeEvent::Arguments& arguments = event.arguments;
    if (event.phase == 'X' && event.category == "bubblescope" && arguments.start && arguments.end) {
        const std::size_t rank = std::max(0, traceIndex(parseNumber(event.process), limits::pipelineRanks));
        m_exportedRanks.resize(std::max(m_exportedRanks.size(), rank + 1));
        addSpan(m_exportedRanks[rank], {{*arguments.start, *arguments.end}, event.name, arguments.detail});
    } else if (event.phase == 'X') {
        if (!file.device.add(event)) {
            file.autograd.add(event);
            addTimed(file, event, event.time.value_or(NAN) + event.duration.value_or(NAN));
        }
    } else if (event.phase == 'B') {
        ++m_open;
        trackOf(file, event).open.push_back(event);
    } else if (event.phase == 'E') {
        if (auto& open = trackOf(file, event).open; !open.empty()) {
            addTimed(file, open.back(), event.time.value_or(NAN));
            open.pop_back();
            --m_open;
        }
    } else if (event.phase == 'M' && event.name == "process_name") {
        trackOf(file, event);
        file.processes[event.process].name = arguments.name;
    } else if (event.phase == 'M' && event.name == "thread_name") {
        trackOf(file, event).name = arguments.name;
    }
}

void ChromeTrace::addTimed(File& file, const ChromeEvent& event, double end) {
    const NameMeaning& meaning = m_names.meaningOf(event.name);
    if (meaning.events.empty()) {
        return;
    }
    if (!(event.time >= -Bounds{}.most && end >= event.time && end <= Bounds{}.most)) {
        m_firstUntimed = m_untimed++ == 0 ? event.name : m_firstUntimed;
        return;
    }
    m_events += std::ssize(meaning.events);
    const EventSource source{meaning.dialect, event.category != "gpu_user_annotation"};
    auto& events = trackOf(file, event).events[source];
    for (TraceEvent timed : meaning.events) {
        timed.start = *event.time;
        timed.end = end;
        timed.step = timed.step >= 0 ? timed.step : traceIndex(event.arguments.step);
        timed.microbatch = timed.microbatch >= 0 ? timed.microbatch : traceIndex(event.arguments.microbatch);
        if (timed.chunk < 0) {
            timed.chunk = static_cast<std::int16_t>(traceIndex(event.arguments.chunk, limits::chunks));
        }
        events.push_back(timed);
    }
}

std::string ChromeTrace::untimedEvents() const {
    return m_untimed == 0 ? ""
                          : fmt::format("Left out: {}, such as '{}', whose ts or dur is missing, negative or past "
                                        "1e18. Both must be in microseconds.",
                                        counted(m_untimed, "event"), excerpt(m_firstUntimed));
}

bool ChromeTrace::hasKernels() const {
    return std::ranges::none_of(m_files, [](const File& file) { return file.device.isEmpty(); });
}

std::vector<EventSource> ChromeTrace::sources() const {
    std::set<EventSource> found;
    for (const File& file : m_files) {
        for (const auto& [id, process] : file.processes) {
            for (const auto& [thread, track] : process.tracks) {
                for (const auto& [source, events] : track.events) {
                    if (std::ranges::find(events, EventKind::Forward, &TraceEvent::kind) != events.end()) {
                        found.insert(source);
                    }
                }
            }
        }
    }
    if (found.empty()) {
        refuse("", "the trace has no pipeline events{} {}", m_untimed > 0 ? " with times." : ".",
               m_untimed > 0 ? untimedEvents() : m_names.foundAndExpected());
    }
    std::vector<EventSource> ranked(found.begin(), found.end());
    // The profiler's own device-side labels miss what the autograd thread launches.
    if (hasKernels()) {
        std::ranges::stable_partition(ranked, &EventSource::onHost);
    }
    return ranked;
}

Recording ChromeTrace::take(EventSource source) {
    Recording recording{std::string(nameOf(source.dialect))};
    for (File& file : m_files) {
        addWorkers(file, source, recording);
        recording.worldSize = file.worldSize ? file.worldSize : recording.worldSize;
    }
    mergeCycles(recording.workers);

    recording.forwardsHoldWaits = source.dialect == TraceDialect::PyTorchGPipe;
    recording.omitsLoss = recording.forwardsHoldWaits || source.dialect == TraceDialect::Frames;
    if (source.dialect == TraceDialect::Autograd &&
        std::ranges::none_of(m_files, [](const File& file) { return file.autograd.hasTransfers(); })) {
        for (Worker& worker : recording.workers) { // Without transfers there is no pipeline, so each is a replica.
            worker.pipelineRank = 0;
            worker.replica = worker.number;
        }
    }

    if (source.onHost && hasKernels()) {
        recording.dialect += ", timed by their kernels";
    }
    if (m_untimed > 0) {
        recording.notes.push_back(warning("measured.trace", "{}", untimedEvents()));
    }
    if (source.onHost && !hasKernels() &&
        (source.dialect == TraceDialect::PyTorch || source.dialect == TraceDialect::PyTorchGPipe)) {
        recording.notes.push_back(warning("measured.trace",
                                          "the trace has no whole step on the device's clock, so these are the host's "
                                          "times, which can run ahead of the device's."));
    }
    return recording;
}

std::vector<Strand> ChromeTrace::strandsOf(File& file, EventSource source) {
    std::vector<Strand> strands;
    for (auto& [id, process] : file.processes) {
        for (auto& [thread, track] : process.tracks) {
            if (const auto held = track.events.find(source); held != track.events.end()) {
                strands.push_back({id, process.name, thread, track.name, &held->second});
            }
        }
    }
    return strands;
}

void ChromeTrace::addWorkers(File& file, EventSource source, Recording& recording) const {
    std::vector<Strand> strands = strandsOf(file, source);
    const std::vector<Strand> markers = source.onHost ? strandsOf(file, stepMarkers) : std::vector<Strand>();
    const bool isMindSpore =
        source.dialect == TraceDialect::MindSporeScopes || source.dialect == TraceDialect::MindSporeOperators;
    auto devices = strandsByDevice(strands, isMindSpore || file.rank || m_files.size() > 1);
    for (std::vector<Strand>& device : devices) {
        const int position = static_cast<int>(recording.workers.size());
        const std::string_view process = device[0].process;
        Worker worker = workerNamedBy(device[0], devices.front()[0].process != devices.back()[0].process, position);
        if (devices.size() == 1) {
            worker.number = file.isPart ? position : file.rank.value_or(rankInPath(file.path).value_or(position));
            worker.hasOwnNumber = file.rank || (!file.isPart && lowerCase(file.path.filename().string()).find("rank") !=
                                                                    std::string::npos);
        }
        keepOriginals(device, source);
        for (const Strand& strand : device) {
            worker.events.insert(worker.events.end(), strand.events->begin(), strand.events->end());
            *strand.events = {};
        }
        for (const Strand& strand : markers) {
            if (devices.size() == 1 || markers.size() == 1 || strand.process == process) {
                worker.events.insert(worker.events.end(), strand.events->begin(), strand.events->end());
            }
        }
        if (source.onHost && devices.size() == 1 && !isMindSpore && hasKernels()) {
            std::ranges::stable_sort(worker.events, {}, [](const TraceEvent& event) {
                return std::pair(event.start, event.kind != EventKind::Step);
            });
            file.device.retime(worker);
        }
        finishEvents(worker.events, source.dialect, file.baseTime - m_files[0].baseTime);
        recording.workers.push_back(std::move(worker));
    }
}

} // namespace bubblescope
