#include "trace/trace_export.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "scenario/scenario_json.h"
#include "simulate/waits.h"
#include "trace/measured_rows.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace bubblescope {
namespace {

/// The thread after compute's and those of the first `kinds` kinds of lane.
int threadAfterLanes(std::size_t kinds) {
    return 1 + static_cast<int>(std::ranges::count(std::span(laneDescriptors).first(kinds), LaneRole::Beside,
                                                   &LaneDescriptor::role));
}

/// Each rank is a process. Its threads are compute, the lanes beside it, and as many as its transfers need not to
/// overlap.
class TraceWriter {
public:
    explicit TraceWriter(const Timeline& timeline)
        : m_timeline(timeline), m_nanoseconds(timeline.units == Units::Physical ? 1e9 : 1e6) {}

    std::string text(std::string_view title) && {
        Scenario holder;
        holder.measured.emplace().trace.emplace().timeline = keptHeaderOf(m_timeline);
        const Json otherData{{"title", title}, {"bubblescope", writeSettings(holder)["measured"]["trace"]["timeline"]}};
        m_text = R"({"displayTimeUnit":"ms","traceEvents":[)";
        for (int rank = 0; rank < std::ssize(m_timeline.ranks); ++rank) {
            writeRank(rank);
        }
        writeArrows();
        m_text.pop_back();
        m_text += "\n],\"otherData\":" + otherData.dump(-1, ' ', false, Json::error_handler_t::replace) + "}\n";
        return std::move(m_text);
    }

private:
    static constexpr int computeThread = 0;

    static int threadOf(LaneKind kind) { return threadAfterLanes(static_cast<std::size_t>(kind)); }

    template <class... Args>
    void write(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(m_text), format, std::forward<Args>(args)...);
    }

    /// Both ends are rounded alike, and to eighths, which a double adds exactly: ts + dur then never passes the next
    /// ts.
    [[nodiscard]] double microseconds(double time) const { return std::round(time * m_nanoseconds / 125) / 8; }

    void nameThread(int rank, int thread, std::string_view name) {
        write("\n{{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":{},\"tid\":{},\"args\":{{\"name\":\"{}\"}}}},", rank,
              thread, name);
    }

    int transferThread(int rank, const Interval& transfer) {
        const int firstTransferThread = threadAfterLanes(laneDescriptors.size());
        auto free = std::ranges::find_if(m_transferEnds, [&](double end) { return end <= transfer.start; });
        if (free == m_transferEnds.end()) {
            nameThread(rank, firstTransferThread + static_cast<int>(m_transferEnds.size()), "transfers");
            free = m_transferEnds.insert(free, 0);
        }
        *free = transfer.end;
        return firstTransferThread + static_cast<int>(free - m_transferEnds.begin());
    }

    void writeRank(int rank) {
        write("\n{{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":{0},\"args\":{{\"name\":\"Rank {0}\"}}}},"
              "\n{{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":{0},\"args\":{{\"sort_index\":{0}}}}},",
              rank);
        nameThread(rank, computeThread, "compute");
        for (const Lane& lane : m_timeline.ranks[rank].others) {
            if (runsBeside(lane.kind)) {
                nameThread(rank, threadOf(lane.kind), lowerCase(descriptorOf(lane.kind).name));
            }
        }
        m_transferEnds.clear();
        forEachSpan(m_timeline, rank, [&](const NamedSpan& span) {
            const int ownThread = span.beside ? threadOf(*span.beside) : computeThread;
            const int thread = span.isTransfer ? transferThread(rank, span) : ownThread;
            // The arguments carry the unrounded times, which the importer prefers.
            write("\n{{\"ph\":\"X\",\"cat\":\"bubblescope\",\"name\":\"{}\",\"pid\":{},\"tid\":{},\"ts\":{:.3f},"
                  "\"dur\":{:.3f},\"args\":{{\"start\":{},\"end\":{}",
                  span.name, rank, thread, microseconds(span.start), microseconds(span.end) - microseconds(span.start),
                  span.start, span.end);
            if (span.detail) {
                write(",\"{}\":{}", span.beside ? "bytes" : "parts", *span.detail);
            }
            m_text += "}},";
        });
    }

    /// An arrow's end belongs to the slice that encloses its time.
    void writeArrowEnd(char phase, std::int64_t arrow, BlockRef end) {
        const Block& block = m_timeline.at(end);
        write("\n{{\"ph\":\"{}\",\"bp\":\"e\",\"cat\":\"dependency\",\"name\":\"input\",\"id\":{},\"pid\":{},"
              "\"tid\":{},\"ts\":{:.3f}}},",
              phase, arrow, end.rank, computeThread, microseconds((block.start + block.end) / 2));
    }

    void writeArrows() {
        const Waits waits(m_timeline);
        std::int64_t arrow = 0;
        for (int rank = 0; rank < std::ssize(m_timeline.ranks); ++rank) {
            for (int index = 0; index < std::ssize(m_timeline.ranks[rank].blocks); ++index) {
                for (const BlockRef input : waits.inputsOf({rank, index})) {
                    if (input.rank != rank) {
                        writeArrowEnd('s', ++arrow, input);
                        writeArrowEnd('f', arrow, {rank, index});
                    }
                }
            }
        }
    }

    const Timeline& m_timeline;
    double m_nanoseconds; ///< In one of the timeline's units.
    std::vector<double> m_transferEnds;
    std::string m_text;
};

} // namespace

std::string chromeTraceText(const Timeline& timeline, std::string_view title) {
    // With its arrows a span takes up to 400 bytes, so more could pass the limit of a trace that can be opened.
    constexpr std::size_t mostSpans = 10'000'000;
    std::size_t spans = 0;
    for (const RankLanes& lanes : timeline.ranks) {
        spans += lanes.blocks.size() + lanes.transfers.size() + lanes.spansIn(LaneRole::Beside).size();
    }
    if (spans > mostSpans) {
        refuse("parallel.microbatches",
               "the trace would hold {} blocks and transfers, past the limit of {}. Export a step with fewer "
               "micro-batches.",
               spans, mostSpans);
    }
    return TraceWriter(timeline).text(title);
}

} // namespace bubblescope
