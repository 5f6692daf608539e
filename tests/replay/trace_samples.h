#pragma once

#include "evaluate/evaluation.h"
#include "project/loader.h"
#include "support/testing.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"

#include <QTemporaryDir>
#include <fmt/format.h>
#include <fmt/ranges.h>

// Traces in other tools' dialects, written from simulated timelines whose true costs the tests know.
namespace bubblescope::testing {

/// A block as a profiler saw it. Times are microseconds.
struct SeenBlock {
    int step = 0;
    int rank = 0;
    int chunk = 0;
    Action action;
    double start = 0;
    double length = 0;

    [[nodiscard]] bool isForward() const { return action.kind == ActionKind::Forward; }
};

/// The scenario's times are milliseconds. Steps follow each other after a pause.
inline std::vector<SeenBlock> seenBlocks(std::string_view scenario, int steps) {
    const Timeline timeline = evaluate(scenarioOf(scenario)).timeline;
    std::vector<SeenBlock> blocks;
    for (int step = 0; step < steps; ++step) {
        for (int rank = 0; rank < std::ssize(timeline.ranks); ++rank) {
            for (const Block& block : timeline.ranks[rank].blocks) {
                blocks.push_back({step, rank, timeline.chunkOf(rank, block.action), block.action,
                                  1e3 * (step * (timeline.stepTime + 50) + block.start), 1e3 * block.length()});
            }
        }
    }
    return blocks;
}

inline double stepSecondsOf(std::string_view scenario) {
    return evaluate(scenarioOf(scenario)).analysis.stepTime / 1e3;
}

inline std::string chromeEvent(std::string_view name, const SeenBlock& block, int process, int thread = 0,
                               std::string_view more = {}) {
    return fmt::format(R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{},"dur":{}{}}})", name, process, thread,
                       block.start, block.length, more);
}

inline std::string chromeName(std::string_view of, int process, int thread, std::string_view name) {
    return fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})", of, process, thread,
                       name);
}

inline std::string jsonList(const std::vector<std::string>& items) {
    return fmt::format("[{}]", fmt::join(items, ",\n"));
}

inline std::string_view timerName(const SeenBlock& block) {
    return block.isForward() ? "forward-compute" : "backward-compute";
}

/// Megatron's timer names and nothing else, with a process for each rank.
inline std::string timerTrace(const std::vector<SeenBlock>& blocks) {
    std::vector<std::string> events;
    events.reserve(blocks.size());
    for (const SeenBlock& block : blocks) {
        events.push_back(chromeEvent(timerName(block), block, block.rank));
    }
    return jsonList(events);
}

class TraceFolder {
public:
    [[nodiscard]] std::filesystem::path path() const { return m_folder.path().toStdString(); }

    std::filesystem::path write(const std::string& name, std::string_view content) const {
        std::filesystem::create_directories((path() / name).parent_path());
        writeFileAtomically(path() / name, content);
        return path() / name;
    }

    [[nodiscard]] Evaluation open(std::vector<std::string> settings = {}) const {
        return evaluate(load({{path()}, std::move(settings)}).scenarios[0]);
    }

    [[nodiscard]] std::string refusal(const std::vector<std::string>& settings = {}) const {
        return refusalOf([&] { std::ignore = open(settings); });
    }

private:
    QTemporaryDir m_folder;
};

} // namespace bubblescope::testing
