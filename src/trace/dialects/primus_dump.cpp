#include "trace/dialects/primus_dump.h"

#include "base/text.h"
#include "trace/dialects/event_names.h"

#include <nlohmann/json.hpp>

#include <istream>

namespace bubblescope {
namespace {

using Dump = nlohmann::json;

/// Hands over each value of the top-level object and forgets it, so that a long run takes no more memory than its
/// events.
void readEntries(const std::filesystem::path& path, TraceReading& reading,
                 const std::function<void(const std::string&, const Dump&)>& visit) {
    TraceFile file(path, reading);
    std::istream stream(&file);
    std::string key;
    std::int64_t entries = 0;
    const auto callback = [&](int depth, Dump::parse_event_t event, Dump& parsed) {
        if (depth > limits::nesting) {
            refuse("", "{}: nested past the limit of {} levels.", path.string(), limits::nesting);
        }
        if (depth == 1 && event == Dump::parse_event_t::key) {
            key = parsed.get<std::string>();
        } else if (depth == 1 && (event == Dump::parse_event_t::value || event == Dump::parse_event_t::object_end)) {
            visit(key, parsed);
            file.endRecord();
            ++entries;
            return false;
        }
        return true;
    };
    try {
        std::ignore = Dump::parse(stream, callback);
    } catch (const Dump::parse_error& error) {
        file.refuseSyntax(error.byte, counted(entries, "entry", "entries"));
    }
}

void addSeries(Worker& worker, int step, const Dump& iteration, const std::string& series, EventKind kind) {
    const Dump none = Dump::array();
    const auto starts = iteration.value(series + "_start", none).get<std::vector<double>>();
    const auto ends = iteration.value(series + "_end", none).get<std::vector<double>>();
    const Dump microbatches = iteration.value(series + "_minibatch", none);
    const Dump chunks = iteration.value(series + "_chunk", none);
    const auto labelAt = [](const Dump& labels, std::size_t index) {
        const bool given = labels.is_array() && index < labels.size() && labels[index].is_number();
        return given ? std::optional(labels[index].get<double>()) : std::nullopt;
    };
    for (std::size_t index = 0; index < std::min(starts.size(), ends.size()); ++index) {
        if (std::abs(starts[index]) < 1e15 && ends[index] >= starts[index] && ends[index] < 1e15) {
            worker.events.push_back(
                {.start = starts[index] * 1e3,
                 .end = ends[index] * 1e3,
                 .step = step,
                 .microbatch = traceIndex(labelAt(microbatches, index)),
                 .chunk = static_cast<std::int16_t>(traceIndex(labelAt(chunks, index), limits::chunks)),
                 .kind = kind});
        }
    }
}

Worker readPrimusRank(const std::filesystem::path& path, TraceReading& reading) {
    Worker worker{.pipelineRank = primusRankOf(path)};
    readEntries(path, reading, [&](const std::string& key, const Dump& iteration) {
        const int step = traceIndex(parseNumber(key));
        if (step < 0 || !iteration.contains("fwd_start")) {
            refuse("", "{}: found '{}' where a numbered iteration with fwd_start was expected.", path.string(),
                   excerpt(key));
        }
        addSeries(worker, step, iteration, "fwd", EventKind::Forward);
        addSeries(worker, step, iteration, "bwd", EventKind::Backward);
        addSeries(worker, step, iteration, "wgrad", EventKind::BackwardWeight);
        if (const Dump memory = iteration.value("memory", Dump()); memory.is_number() && memory > 0 && memory < 1e9) {
            worker.memoryByStep[step] = memory.get<double>();
        }
    });
    return worker;
}

} // namespace

std::optional<int> primusRankOf(const std::filesystem::path& file) {
    constexpr std::string_view prefix = "pp_rank_";
    const std::string name = lowerCase(file.stem().string());
    const bool named = name.starts_with(prefix) && lowerCase(file.extension().string()) == ".json";
    const int rank = named ? traceIndex(parseNumber(name.substr(prefix.size())), limits::devices) : -1;
    return rank < 0 ? std::nullopt : std::optional(rank);
}

Recording readPrimusDump(const std::vector<std::filesystem::path>& files, TraceReading& reading) {
    Recording recording{"Primus dump"};
    std::filesystem::path current = files[0].parent_path() / "config.json";
    try {
        if (std::error_code ignored; std::filesystem::exists(current, ignored)) {
            readEntries(current, reading, [&](const std::string& key, const Dump& value) {
                if ((key == "pp_size" || key == "vp_size") && value.is_number()) {
                    const int size = std::max(1, traceIndex(value.get<double>(), limits::devices));
                    (key == "pp_size" ? recording.pipelineRanks : recording.chunks) = size;
                }
            });
        }
        for (const auto& file : files) {
            current = file;
            recording.workers.push_back(readPrimusRank(file, reading));
        }
    } catch (const Dump::exception&) {
        refuse("", "{}: expected lists of milliseconds under fwd_start, fwd_end, bwd_start and bwd_end.",
               current.string());
    }
    return recording;
}

} // namespace bubblescope
