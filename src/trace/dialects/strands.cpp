#include "trace/dialects/strands.h"

#include "base/text.h"

#include <set>
#include <tuple>

namespace bubblescope {
namespace {

/// The first number after a word, in any letter case: 2 for "pp rank" in "PP rank 2, TP rank 0".
std::optional<int> numberAfter(std::string_view word, std::string_view name) {
    const std::string text = lowerCase(name);
    const std::size_t at = text.find(word);
    const std::size_t first = at == std::string::npos ? at : text.find_first_not_of(" _-=[", at + word.size());
    if (first == std::string::npos) {
        return std::nullopt;
    }
    const int number = traceIndex(parseNumber(text.substr(first, text.find_first_not_of("0123456789", first) - first)),
                                  limits::devices);
    return number < 0 ? std::nullopt : std::optional(number);
}

} // namespace

std::optional<int> rankInPath(const std::filesystem::path& path) {
    std::optional<int> rank;
    for (const auto& part : path) {
        const auto number = numberAfter("rank", part.string());
        rank = number ? number : rank;
    }
    const std::string name = path.filename().string();
    const std::size_t last = name.find_last_of("0123456789");
    if (rank || last == std::string::npos) {
        return rank;
    }
    return numberAfter("", name.substr(name.find_last_not_of("0123456789", last) + 1));
}

void keepOriginals(std::vector<Strand>& strands, EventSource source) {
    const auto busiest = [&] { return *std::ranges::max_element(strands, {}, &Strand::weight); };
    if (source.dialect == TraceDialect::MindSporeScopes) {
        std::erase_if(strands,
                      [](const Strand& strand) { return strand.processName != "Scope Layer" || strand.thread != "0"; });
    } else if (source.dialect == TraceDialect::MindSporeOperators) {
        const auto device = std::ranges::find(strands, "Ascend Hardware", &Strand::processName);
        const std::string_view process = device != strands.end() ? device->process : busiest().process;
        std::erase_if(strands, [&](const Strand& strand) { return strand.process != process; });
    } else if (!source.onHost) {
        const auto* const computeStream = busiest().events;
        for (const Strand& strand : strands) {
            std::erase_if(*strand.events, [&](const TraceEvent& event) {
                return strand.events != computeStream && isCompute(event.kind);
            });
        }
    }
}

std::vector<std::vector<Strand>> strandsByDevice(const std::vector<Strand>& strands, bool oneDevice) {
    std::set<std::string_view> processes;
    int threads = 0;
    for (const Strand& strand : strands) {
        if (strand.forwards() > 0) {
            processes.insert(strand.process);
            ++threads;
        }
    }
    std::map<std::tuple<std::string_view, std::string_view, int, int>, std::vector<Strand>> devices;
    for (const Strand& strand : strands) {
        if (const auto rank = numberAfter("pp rank", strand.threadName)) {
            devices[{strand.process, "", *rank, numberAfter("tp rank", strand.threadName).value_or(0)}].push_back(
                strand);
        } else if (oneDevice || threads <= 1) {
            devices[{}].push_back(strand);
        } else {
            devices[{strand.process, processes.size() > 1 ? "" : strand.thread, 0, 0}].push_back(strand);
        }
    }
    std::vector<std::vector<Strand>> result;
    result.reserve(devices.size());
    for (auto& [key, held] : devices) {
        result.push_back(std::move(held));
    }
    return result;
}

Worker workerNamedBy(const Strand& strand, bool amongProcesses, int position) {
    const std::string_view name = amongProcesses ? strand.processName : strand.threadName;
    const auto id = numberAfter("", amongProcesses ? strand.process : strand.thread);
    Worker worker{.number = numberAfter("rank", name).value_or(id.value_or(position)),
                  .pipelineRank = numberAfter("pp rank", strand.threadName)};
    if (worker.pipelineRank) {
        worker.replica =
            numberAfter("dp rank", strand.processName).value_or(numberAfter("", strand.process).value_or(0));
        worker.tensorRank = numberAfter("tp rank", strand.threadName).value_or(0);
    }
    return worker;
}

} // namespace bubblescope
