#include "setup/packing.h"

#include "base/diagnostic.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace bubblescope {
namespace {

/// Beyond these, the micro-batches that were filled repeat.
constexpr int mostReplicasFilled = 64;
constexpr int mostMicrobatchesFilled = 4096;
constexpr std::int64_t mostDocumentsDealt = 2'000'000;

class DocumentSource {
public:
    explicit DocumentSource(const Training& training)
        : m_lengths(training.documentLengths), m_histogram(training.documentHistogram) {
        std::transform_inclusive_scan(m_histogram.begin(), m_histogram.end(), std::back_inserter(m_sums), std::plus(),
                                      std::mem_fn(&LengthCount::count));
    }

    int next() {
        const auto index = static_cast<std::size_t>(m_dealt++);
        if (!m_lengths.empty()) {
            return m_lengths[index % m_lengths.size()];
        }
        // The standard's distributions differ between libraries, but this generator does not.
        const double drawn = static_cast<double>(m_random()) / 0x1p32 * m_sums.back();
        return m_histogram[std::ranges::upper_bound(m_sums, drawn) - m_sums.begin()].length;
    }
    [[nodiscard]] std::int64_t dealt() const { return m_dealt; }

private:
    const std::vector<int>& m_lengths;
    const std::vector<LengthCount>& m_histogram;
    std::vector<double> m_sums;
    std::mt19937 m_random{2026}; // Equal input must give equal figures.
    std::int64_t m_dealt = 0;
};

struct FilledReplica {
    std::map<int, double> tokensByLength;
    std::vector<double> tokens;
    std::vector<double> scores;

    void add(int length, int documents = 1) {
        tokensByLength[length] += static_cast<double>(length) * documents;
        tokens.back() += static_cast<double>(length) * documents;
        scores.back() += static_cast<double>(length) * length * documents;
    }
};

class Packer {
public:
    Packer(const Training& training, int sequence, int multiple)
        : m_source(training), m_rule(*training.packing), m_batch(*training.microBatch), m_sequence(sequence),
          m_multiple(multiple) {}

    void fillMicrobatch(FilledReplica& replica) {
        replica.tokens.push_back(0);
        replica.scores.push_back(0);
        int longest = 0;
        for (int index = 0; index < m_batch && (index == 0 || !isSpent()); ++index) {
            if (m_rule == PackingRule::None) {
                longest = std::max(longest, m_source.next());
            } else {
                fillSequence(replica);
            }
        }
        if (m_rule == PackingRule::None) {
            replica.add(
                std::min(m_sequence, (std::min(longest, m_sequence) + m_multiple - 1) / m_multiple * m_multiple));
        }
    }
    [[nodiscard]] bool isSpent() const { return m_source.dealt() > mostDocumentsDealt; }

private:
    void fillSequence(FilledReplica& replica) {
        for (int room = m_sequence; room > 0;) {
            m_left = m_left > 0 ? m_left : m_source.next();
            if (m_rule == PackingRule::WholeDocuments && m_left > room && room < m_sequence) {
                return replica.add(1, room); // Padding attends to nothing.
            }
            const int taken = std::min(m_left, room);
            replica.add(taken);
            room -= taken;
            m_left = m_rule == PackingRule::WholeDocuments ? 0 : m_left - taken;
        }
    }

    DocumentSource m_source;
    PackingRule m_rule;
    int m_batch;
    int m_sequence;
    int m_multiple;
    int m_left = 0; ///< Of the document that is being placed.
};

double sumOf(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end());
}

std::vector<double> overTheirMean(std::vector<double> values) {
    const double mean = sumOf(values) / static_cast<double>(values.size());
    const auto [least, most] = std::ranges::minmax(values);
    std::ranges::for_each(values, [mean](double& value) { value /= mean; });
    return least == most ? std::vector<double>() : values;
}

} // namespace

Packing packingOf(const Training& training, int sequence, const Layout& layout, int multiple) {
    if (!training.hasDocuments()) {
        return {sequence};
    }
    if (!training.documentLengths.empty() && !training.documentHistogram.empty()) {
        refuse("training.document_histogram", "is given beside training.document_lengths. Unset one of them.");
    }
    Packer packer(training, sequence, multiple);
    std::vector<FilledReplica> replicas(std::min(layout.dp, mostReplicasFilled));
    for (int microbatch = 0;
         microbatch < std::min(layout.shape.microbatches, mostMicrobatchesFilled) && !packer.isSpent(); ++microbatch) {
        for (FilledReplica& replica : replicas) {
            if (microbatch > 0 || !packer.isSpent()) {
                packer.fillMicrobatch(replica);
            }
        }
    }
    FilledReplica& busiest = *std::ranges::max_element(
        replicas, {}, [](const FilledReplica& each) { return std::pair(sumOf(each.tokens), sumOf(each.scores)); });
    const double tokens = sumOf(busiest.tokens);
    const double mean = tokens / static_cast<double>(busiest.tokens.size());
    const bool varies = *training.packing == PackingRule::None;
    Packing packing{.sequence =
                        varies ? std::min(sequence, static_cast<int>(std::ceil(mean / multiple)) * multiple) : sequence,
                    .tokens = varies ? overTheirMean(busiest.tokens) : std::vector<double>(),
                    .scores = overTheirMean(busiest.scores)};
    for (const auto& [length, count] : busiest.tokensByLength) {
        packing.documents.push_back({static_cast<double>(length), count / tokens});
    }
    return packing;
}

} // namespace bubblescope
