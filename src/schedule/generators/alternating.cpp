#include "schedule/generators/alternating.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// Yields a rank's actions of one kind in turn. A unit is one part of one micro-batch.
class GroupedPasses {
public:
    GroupedPasses(const OrderRequest& request, int rank, ActionKind kind, int firstGroup, int groupSize)
        : m_kind(kind), m_rank(rank), m_ranks(request.ranks()), m_chunks(request.chunks()),
          m_parts(request.shape.seqSplits), m_units(request.microbatches() * m_parts), m_groupSize(groupSize),
          m_groupEnd(firstGroup) {}

    Action next() {
        const bool forward = m_kind == ActionKind::Forward;
        const int stage = (forward ? m_chunk : m_chunks - 1 - m_chunk) * m_ranks + m_rank;
        const int part = m_unit % m_parts;
        const Action action(m_kind, stage, m_unit / m_parts, forward ? part : m_parts - 1 - part);
        if (++m_unit == m_groupEnd) {
            if (++m_chunk == m_chunks) {
                m_chunk = 0;
                m_groupStart = m_groupEnd;
                m_groupEnd = std::min(m_units, m_groupEnd + m_groupSize);
            }
            m_unit = m_groupStart;
        }
        return action;
    }

private:
    ActionKind m_kind;
    int m_rank;
    int m_ranks;
    int m_chunks;
    int m_parts;
    int m_units;
    int m_groupSize;
    int m_groupEnd;
    int m_groupStart = 0;
    int m_chunk = 0;
    int m_unit = 0;
};

} // namespace

Row alternatingRow(const OrderRequest& request, int rank, Alternation alternation) {
    const int parts = request.shape.seqSplits;
    const int units = request.microbatches() * parts;
    int groupSize = std::min(units, alternation.groupSize);
    if (parts > 1) {
        // Groups count parts, as in Seq1F1B, but hold whole micro-batches and never fewer parts than there are ranks.
        groupSize = std::min(units, (std::max(groupSize, request.ranks()) + parts - 1) / parts * parts);
        alternation.remainderJoinsFirstGroup = true;
    }
    const int firstGroup = groupSize + (alternation.remainderJoinsFirstGroup ? units % groupSize : 0);
    const int passes = units * request.chunks();
    const int lead = alternation.leadPerRank * (request.ranks() - 1 - rank);
    const int warmup = std::min(passes, lead + (request.chunks() - 1) * firstGroup + parts - 1);

    const auto delay = alternation.weightDelay;
    GroupedPasses forwards(request, rank, ActionKind::Forward, firstGroup, groupSize);
    GroupedPasses backwards(request, rank, delay ? ActionKind::BackwardInput : ActionKind::Backward, firstGroup,
                            groupSize);
    GroupedPasses weights(request, rank, ActionKind::BackwardWeight, firstGroup, groupSize);
    const std::size_t size = static_cast<std::size_t>(passes) * (delay ? 3 : 2);
    Row row;
    row.reserve(size);
    for (int pass = 0; pass < warmup; ++pass) {
        row.push_back(forwards.next());
    }
    for (int pass = 0; pass < passes; ++pass) {
        if (warmup + pass < passes) {
            row.push_back(forwards.next());
        }
        row.push_back(backwards.next());
        if (delay && pass >= *delay) {
            row.push_back(weights.next());
        }
    }
    while (row.size() < size) {
        row.push_back(weights.next());
    }
    return row;
}

Row withPassesPaired(const Row& row) {
    Row paired = row;
    // In the steady state the row reads B F B F, and is to read F B F B.
    for (std::size_t index = 0; index + 1 < paired.size(); ++index) {
        if (paired[index].kind == ActionKind::Backward && paired[index + 1].kind == ActionKind::Forward) {
            std::swap(paired[index], paired[index + 1]);
            paired[index++].fused = true;
        }
    }
    return paired;
}

} // namespace bubblescope
