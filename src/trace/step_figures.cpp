#include "trace/step_figures.h"

#include "trace/measured_statistics.h"

#include <algorithm>
#include <array>
#include <map>

namespace bubblescope {

const KeptTrace* keptTraceOf(const Scenario& scenario) {
    return scenario.measured && scenario.measured->trace ? &*scenario.measured->trace : nullptr;
}

double pipelineTimeOf(const Timeline& timeline) {
    Interval all = timeline.ranks[0].blocks[0];
    for (const RankLanes& lanes : timeline.ranks) {
        all = {std::min(all.start, lanes.blocks.front().start), std::max(all.end, lanes.blocks.back().end)};
    }
    return all.length();
}

double CellMeans::*CellMeans::memberFor(Action action) {
    static constexpr std::array byKind{&CellMeans::forward, &CellMeans::backward, &CellMeans::backwardInput,
                                       &CellMeans::backwardWeight};
    return action.fused ? &CellMeans::fused : byKind[static_cast<std::size_t>(action.kind)];
}

std::vector<CellMeans> meansByCell(const Timeline& timeline) {
    const Placement& placement = timeline.shape.placement;
    std::vector<CellMeans> means(placement.cells());
    std::vector<CellMeans> counts(placement.cells());
    const auto add = [&](int cell, double CellMeans::*member, double time) {
        means[cell].*member += (time * timeline.shape.seqSplits - means[cell].*member) / ++(counts[cell].*member);
    };
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        for (const Block& block : timeline.ranks[rank].blocks) {
            const int cell = placement.cellOn(rank, block.action.stage);
            const double recompute = timeline.partsOf(block).recompute;
            add(cell, CellMeans::memberFor(block.action), std::max(0.0, block.length() - recompute));
            if (block.action.kind == ActionKind::Backward || block.action.kind == ActionKind::BackwardInput) {
                add(cell, &CellMeans::recompute, recompute);
            }
        }
    }
    return means;
}

std::vector<double> slownessByCell(const Timeline& timeline) {
    const Placement& placement = timeline.shape.placement;
    std::vector<double> times(placement.cells());
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        std::map<std::pair<int, ActionKind>, std::vector<double>> lengths;
        for (const Block& block : timeline.ranks[rank].blocks) {
            if (!block.action.fused) {
                lengths[{placement.cellOn(rank, block.action.stage), ActionKind{block.action.kind}}].push_back(
                    block.length());
            }
        }
        for (const auto& [pass, blocks] : lengths) {
            // A cell may run some backwards whole and others in two parts.
            if (pass.second <= ActionKind::Backward || !lengths.contains({pass.first, ActionKind::Backward})) {
                times[pass.first] += medianOf(blocks);
            }
        }
    }
    const double usual = usualOf(times);
    std::ranges::transform(times, times.begin(), [usual](double time) { return usual > 0 ? time / usual : 1; });
    return times;
}

std::vector<double> busyByRank(const Timeline& timeline) {
    std::vector<double> busy;
    for (const RankLanes& lanes : timeline.ranks) {
        double& sum = busy.emplace_back();
        for (const Block& block : lanes.blocks) {
            sum += block.length();
        }
    }
    return busy;
}

} // namespace bubblescope
