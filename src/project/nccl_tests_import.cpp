#include "base/text.h"
#include "scenario/importer.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace bubblescope {
namespace {

/// Smaller collectives measure latency more than the links' rate.
constexpr double leastBenchmarkBytes = 32 << 20;

/// One run of a test program.
struct NcclTable {
    std::string program;
    std::map<std::int64_t, std::string> hostOfRank;
    std::vector<std::string> columns;
    double bytes = 0; ///< Of its largest row, as are the rest.
    double algorithmRate = 0;
    double busRate = 0;
    double seconds = 0;
    bool reduces = false;
    bool isSplit = false;
};

std::vector<std::string> wordsOfOutput(std::string_view line) {
    std::vector<std::string> words;
    for (const std::string_view word : splitAt(line, " \t\r")) {
        if (!word.empty()) {
            words.push_back(lowerCase(word));
        }
    }
    // A launcher puts a label such as "0:" or "[1,0]<stdout>:" before each line.
    if (const std::size_t colon = words.empty() ? std::string::npos : words[0].rfind(':'); colon != std::string::npos) {
        words[0].erase(0, colon + 1);
        std::erase(words, "");
    }
    return words;
}

void readNcclComment(std::vector<NcclTable>& tables, const std::vector<std::string>& words) {
    const auto after = [&](std::string_view word) {
        const auto found = std::ranges::find(words, word);
        return found == words.end() || found + 1 == words.end() ? std::string() : *(found + 1);
    };
    const auto rank = parseInteger(after("rank"));
    const bool isHeader = std::ranges::count(words, "busbw") > 0 && std::ranges::count(words, "size") > 0;
    if ((!after("starting:").empty() || rank) && !tables.back().columns.empty()) {
        tables.emplace_back();
    }
    NcclTable& table = tables.back();
    if (!after("starting:").empty()) {
        table.program = after("starting:");
    } else if (rank && !after("on").empty()) {
        table.hostOfRank[*rank] = after("on");
        table.isSplit = table.isSplit || parseInteger(after("group")) > 0;
    } else if (isHeader) {
        table.columns.assign(std::ranges::find(words, "size"), words.end());
    }
}

void readNcclRow(NcclTable& table, const std::vector<std::string>& words) {
    // Older releases leave the operator and the root blank where they do not apply.
    const auto time = std::ranges::find_if(words.begin() + 2, words.end(),
                                           [](const std::string& word) { return parseNumber(word) > 0.0; });
    const auto bytes = parseInteger(words[0]);
    if (!bytes || !parseInteger(words[1]) || parseNumber(words[2]) || words.end() - time < 3 ||
        static_cast<double>(*bytes) < table.bytes) {
        return;
    }
    const auto algorithmRate = parseNumber(time[1]);
    const auto busRate = parseNumber(time[2]);
    if (algorithmRate > 0.0 && busRate) {
        table.bytes = static_cast<double>(*bytes);
        table.seconds = *parseNumber(*time) * 1e-6;
        table.algorithmRate = *algorithmRate;
        table.busRate = *busRate;
        table.reduces = std::ranges::count(words, "sum") > 0;
    }
}

/// Nothing for a program that times something else.
std::optional<TimedCollective> collectiveOfTable(const NcclTable& table) {
    using enum TimedCollective;
    for (const auto& [name, kind] : {std::pair{"all_reduce", AllReduce},
                                     {"all_gather", AllGather},
                                     {"reduce_scatter", ReduceScatter},
                                     {"alltoall_", AllToAll}}) {
        if (table.program.find(name) != std::string::npos) {
            return kind;
        }
    }
    if (!table.program.empty()) {
        return std::nullopt;
    }
    // The bus rate is 2 (n - 1) / n of the algorithm's for an all-reduce, and half of that for the others.
    const double ratio = table.busRate / table.algorithmRate;
    if (ratio > 1.1 || (ratio < 0.999 && table.reduces)) {
        return ratio > 1.1 ? AllReduce : ReduceScatter;
    }
    refuse("", "this output of nccl-tests does not say which collective it timed. Put a line such as '# Collective "
               "test starting: all_gather_perf' above it.");
}

void setBenchmark(Patch& patch, const NcclTable& table, TimedCollective collective) {
    const auto devices = std::ssize(table.hostOfRank);
    if (devices < 2 || table.hostOfRank.rbegin()->first != devices - 1 || table.isSplit) {
        refuse("", "the lines that list the test's devices are missing, cut, or name a single device or several "
                   "groups. Give the whole output of one test on two or more devices.");
    }
    if (table.bytes < leastBenchmarkBytes) {
        refuse("", "the test ends at {} bytes, which is too small to show the links' rate. Run it again with -e 1G.",
               table.bytes);
    }
    const auto inFirstHost = std::ranges::count_if(
        table.hostOfRank, [&](const auto& each) { return each.second == table.hostOfRank.begin()->second; });
    const Json benchmark{{"collective", nameOf(collective)},
                         {"devices", devices},
                         {"devices_per_node", inFirstHost},
                         {"bytes", table.bytes},
                         {"seconds", table.seconds}};
    if (inFirstHost == devices) {
        patch.set("cluster.benchmarks.one_node", benchmark, "its largest size");
    } else {
        patch.set("cluster.benchmarks.several_nodes", benchmark, "its largest size");
    }
}

bool isNcclOutput(const Source& source) {
    const std::string text = lowerCase(source.text());
    return text.find("(gb/s)") != std::string::npos && text.find("busbw") != std::string::npos &&
           text.find("algbw") != std::string::npos && !text.starts_with("#!");
}

std::vector<Patch> readNcclOutput(const Source& source, const ImportContext& /*context*/) {
    std::vector<NcclTable> tables(1);
    for (const std::string_view line : splitAt(source.text(), "\n")) {
        const std::vector<std::string> words = wordsOfOutput(line);
        if (!words.empty() && words[0].starts_with('#')) {
            readNcclComment(tables, words);
        } else if (words.size() > 5 && !tables.back().columns.empty()) {
            readNcclRow(tables.back(), words);
        }
    }
    Patch patch(source.name());
    bool isEmpty = true;
    // The last to be set counts: a gather shows the rate most plainly, and the largest test most fully.
    std::ranges::stable_sort(tables, {}, [](const NcclTable& table) { return table.hostOfRank.size(); });
    for (const TimedCollective kind : {TimedCollective::AllToAll, TimedCollective::AllReduce,
                                       TimedCollective::ReduceScatter, TimedCollective::AllGather}) {
        for (const NcclTable& table : tables) {
            if (table.bytes > 0 && collectiveOfTable(table) == kind) {
                setBenchmark(patch, table, kind);
                isEmpty = false;
            }
        }
    }
    if (isEmpty) {
        refuse("", "this output of nccl-tests has no timed all-gather, reduce-scatter, all-reduce or all-to-all. Give "
                   "the output of all_gather_perf -b 1M -e 1G -f 2.");
    }
    return {patch};
}

} // namespace

const Importer& ncclTestsImporter() {
    static constexpr Importer importer{"output of nccl-tests", isNcclOutput, readNcclOutput};
    return importer;
}

} // namespace bubblescope
