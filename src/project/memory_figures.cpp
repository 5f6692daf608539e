#include "project/memory_figures.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "base/units.h"
#include "scenario/importer.h"
#include "syntax/pickle.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>

namespace bubblescope {
namespace {

struct DeviceMemory {
    double allocated = 0;
    double reserved = 0;
    double failed = 0;
};

/// Shared lists could make the work grow with the square of the file, so it is counted.
class WorkLeft {
public:
    explicit WorkLeft(std::size_t bytes) : m_left(bytes) {}

    const Pickle::Items& itemsOf(const Pickle::Value& list) {
        if (list.items().size() > m_left) {
            refuse("", "the snapshot repeats its lists, as none of PyTorch's does. Dump it again.");
        }
        m_left -= list.items().size();
        return list.items();
    }

private:
    std::size_t m_left;
};

/// The segments show the end. The history is walked back from there, since its start may be cut off.
DeviceMemory peaksOf(DeviceMemory now, const Pickle::Items& history) {
    DeviceMemory most = now;
    std::for_each(history.rbegin(), history.rend(), [&](const Pickle::Value& entry) {
        const std::string_view action = entry["action"].text();
        const double size = entry["size"].number();
        now.allocated += action == "free_requested" ? size : action == "alloc" ? -size : 0;
        now.reserved += action == "segment_free" || action == "segment_unmap"  ? size
                        : action == "segment_alloc" || action == "segment_map" ? -size
                                                                               : 0;
        most = {std::max(most.allocated, now.allocated), std::max(most.reserved, now.reserved),
                std::max(most.failed, action == "oom" ? now.allocated + size : 0)};
    });
    return most;
}

/// The size that stands next to some words: "2.00 GiB".
std::optional<double> gibBeside(std::string_view text, std::string_view words, bool isBefore) {
    constexpr std::size_t room = 40;
    const std::size_t at = text.find(words);
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    auto near = splitAt(trimmed(isBefore ? text.substr(at - std::min(at, room), std::min(at, room))
                                         : text.substr(at + words.size(), room)),
                        " ");
    const std::size_t first = isBefore && near.size() >= 2 ? near.size() - 2 : 0;
    const auto number = parseNumber(near[first]);
    double unit = 1 / bytesPerGiB;
    for (const std::string_view name : {"bytes", "kib", "mib", "gib"}) {
        if (number && near.size() >= 2 && near[first + 1].starts_with(name)) {
            return *number * unit;
        }
        unit *= 1024;
    }
    return std::nullopt;
}

/// In lower case and on one line, from the last request that failed.
std::string lastFailureIn(std::string_view message) {
    std::string text = lowerCase(message);
    std::ranges::replace_if(
        text, [](char sign) { return sign == '\n' || sign == '\r' || sign == '\t'; }, ' ');
    text.erase(std::unique(text.begin(), text.end(), [](char left, char right) { return left == ' ' && right == ' '; }),
               text.end());
    const std::size_t at = text.rfind("out of memory. tried to allocate");
    return at == std::string::npos ? "" : text.substr(at);
}

bool isOutOfMemoryMessage(const Source& source) {
    return source.text().size() < 1U << 20U && !source.text().starts_with("#!") && !source.text().starts_with('{') &&
           !lastFailureIn(source.text()).empty();
}

std::vector<Patch> readOutOfMemoryMessage(const Source& source, const ImportContext& /*context*/) {
    Patch patch(source.name());
    if (!addFailedMemory(source.text(), patch)) {
        refuse("", "the out-of-memory message is cut off. Give it up to the memory that is allocated by PyTorch.");
    }
    return {patch};
}

} // namespace

bool addFailedMemory(std::string_view message, Patch& patch) {
    const std::string text = lastFailureIn(message);
    const auto requested = gibBeside(text, "tried to allocate", false);
    const auto allocated = gibBeside(
        text,
        text.find("is allocated by pytorch") != std::string::npos ? "is allocated by pytorch" : "already allocated",
        true);
    if (!requested || !allocated) {
        return false;
    }
    patch.set("measured.failed_memory", *allocated + *requested, "the out-of-memory message");
    const auto idle = gibBeside(text, "is reserved by pytorch but unallocated", true);
    if (const auto reserved = idle ? *allocated + *idle : gibBeside(text, "reserved in total", true); reserved > 0.0) {
        patch.set("measured.reserved_memory", *reserved, "the out-of-memory message");
    }
    return true;
}

bool isPickle(std::string_view firstBytes) {
    return firstBytes.size() > 2 && firstBytes[0] == '\x80' && firstBytes[1] >= 2 && firstBytes[1] <= 5;
}

Json snapshotSettings(std::string_view bytes, const Progress& progress) {
    const Pickle pickle(bytes, "frames", progress);
    WorkLeft work(bytes.size());
    std::map<double, DeviceMemory> atEnd;
    for (const Pickle::Value& segment : work.itemsOf(pickle.root()["segments"])) {
        const double index = segment["device"].number();
        DeviceMemory& device = atEnd[std::isfinite(index) ? index : 0];
        device.reserved += segment["total_size"].number();
        for (const Pickle::Value& block : work.itemsOf(segment["blocks"])) {
            device.allocated += block["state"].text() == "active_allocated" ? block["size"].number() : 0;
        }
    }
    DeviceMemory most;
    for (double device = 0; const Pickle::Value& history : pickle.root()["device_traces"].items()) {
        const DeviceMemory peaks = peaksOf(atEnd[device++], work.itemsOf(history));
        most = !history.items().empty() && peaks.allocated > most.allocated ? peaks : most;
    }
    if (most.allocated <= 0 || !std::isfinite(most.allocated + most.reserved + most.failed)) {
        refuse("", "this pickle holds no history of memory, so it shows no peak. Call "
                   "torch.cuda.memory._record_memory_history() before the step, and _dump_snapshot() after it.");
    }
    // A run that failed never reached its peak.
    Json measured{{most.failed > 0 ? "failed_memory" : "peak_memory",
                   (most.failed > 0 ? most.failed : most.allocated) / bytesPerGiB}};
    measured["reserved_memory"] = std::max(most.reserved, most.allocated) / bytesPerGiB;
    return {{"measured", measured}};
}

const Importer& outOfMemoryImporter() {
    static constexpr Importer importer{"out-of-memory message", isOutOfMemoryMessage, readOutOfMemoryMessage};
    return importer;
}

} // namespace bubblescope
