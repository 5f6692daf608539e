#include "trace/block_gaps.h"

#include "trace/measured_statistics.h"
#include "trace/rank_clocks.h"
#include "trace/step_figures.h"

#include <cmath>
#include <utility>

namespace bubblescope {
namespace {

struct GapSample {
    int cell = 0;
    double CellMeans::*member = nullptr;
    double afterRank = 0;
    double afterInput = INFINITY; ///< Of a remote input.
};

using StepGaps = std::vector<GapSample>;

StepGaps gapsIn(const Timeline& timeline) {
    StepGaps samples;
    const auto inputs = remoteInputsOf(timeline);
    auto input = inputs.begin();
    for (int rank = 0; rank < std::ssize(timeline.ranks); ++rank) {
        double free = 0;
        for (int index = 0; const Block& block : timeline.ranks[rank].blocks) {
            GapSample sample{timeline.shape.placement.cellOn(rank, block.action.stage),
                             CellMeans::memberFor(block.action), block.start - std::exchange(free, block.end)};
            for (; input != inputs.end() && input->consumer == BlockRef{rank, index}; ++input) {
                sample.afterInput = std::min(sample.afterInput, block.start - timeline.at(input->producer).end);
            }
            if (index++ > 0 || rank > 0) {
                samples.push_back(sample);
            }
        }
    }
    return samples;
}

/// Of the blocks whose remote input came last, the time from it to their launch, sorted.
std::vector<double> handOvers(const std::vector<StepGaps>& steps, const std::vector<CellMeans>& launch) {
    std::vector<double> times;
    for (const StepGaps& step : steps) {
        for (const GapSample& sample : step) {
            if (sample.afterInput < sample.afterRank) {
                times.push_back(std::max(0.0, sample.afterInput - launch[sample.cell].*sample.member));
            }
        }
    }
    std::ranges::sort(times);
    return times;
}

std::vector<CellMeans> launchGaps(const std::vector<StepGaps>& steps, int cells, double handOver) {
    std::vector<CellMeans> launch(cells);
    for (const auto member : blockMeans) {
        std::vector<std::vector<double>> byCell(cells);
        for (const StepGaps& step : steps) {
            for (const GapSample& sample : step) {
                if (sample.member == member && sample.afterInput > sample.afterRank + handOver) {
                    byCell[sample.cell].push_back(sample.afterRank);
                }
            }
        }
        for (int cell = 0; cell < cells; ++cell) {
            // A gap that is longer than a whole hand-over is a wait for something, not the cost of a launch.
            launch[cell].*member = std::min(medianOf(std::move(byCell[cell])), handOver);
        }
    }
    return launch;
}

std::vector<CellMeans> meanGaps(const StepGaps& step, int cells, double transfer) {
    std::vector<CellMeans> means(cells);
    std::vector<CellMeans> counts(cells);
    for (const GapSample& sample : step) {
        double& mean = means[sample.cell].*sample.member;
        const double gap = std::max(0.0, std::min(sample.afterRank, sample.afterInput - transfer));
        mean += (gap - mean) / ++(counts[sample.cell].*sample.member);
    }
    return means;
}

} // namespace

std::vector<CellMeans> medianByCell(const std::vector<std::vector<CellMeans>>& tables) {
    std::vector<CellMeans> medians(tables[0].size());
    for (std::size_t cell = 0; cell < medians.size(); ++cell) {
        const auto takeMedian = [&](double CellMeans::*member) {
            std::vector<double> values;
            values.reserve(tables.size());
            for (const auto& table : tables) {
                values.push_back(table[cell].*member);
            }
            medians[cell].*member = medianOf(std::move(values));
        };
        std::ranges::for_each(blockMeans, takeMedian);
        takeMedian(&CellMeans::recompute);
    }
    return medians;
}

BlockGaps blockGapsOf(std::span<const TracedStep> steps) {
    constexpr std::size_t enoughSamples = 100'000;
    const int cells = steps[0].timeline.shape.placement.cells();
    std::vector<StepGaps> samples;
    for (std::size_t count = 0; samples.size() < steps.size() && count < enoughSamples;
         count += samples.back().size()) {
        samples.push_back(gapsIn(steps[samples.size()].timeline));
    }
    BlockGaps gaps;
    const std::vector<double> whole = handOvers(samples, std::vector<CellMeans>(cells));
    gaps.quickHandOver = whole.empty() ? 0 : whole[whole.size() / 4];
    gaps.launch = launchGaps(samples, cells, medianOf(whole));
    gaps.transfer = medianOf(handOvers(samples, gaps.launch));
    std::vector<std::vector<CellMeans>> byStep;
    byStep.reserve(samples.size());
    for (const StepGaps& step : samples) {
        byStep.push_back(meanGaps(step, cells, gaps.transfer));
    }
    gaps.recurring = medianByCell(byStep);
    return gaps;
}

} // namespace bubblescope
