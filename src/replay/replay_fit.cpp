#include "replay/replay_fit.h"

#include "base/text.h"
#include "evaluate/measured_step.h"
#include "schedule/notation.h"
#include "trace/block_gaps.h"
#include "trace/measured_rows.h"
#include "trace/measured_statistics.h"
#include "trace/order_matching.h"
#include "trace/step_figures.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bubblescope {
namespace {

/// The user reads and edits these figures, and a trace has no more digits to give.
double toSixDigits(double value) {
    return parseNumber(fmt::format("{:.6g}", value)).value_or(0);
}

std::vector<CellMeans> withGaps(std::vector<CellMeans> means, const std::vector<CellMeans>& gaps, int seqSplits) {
    for (std::size_t cell = 0; cell < means.size(); ++cell) {
        for (const auto member : blockMeans) {
            means[cell].*member += means[cell].*member > 0 ? gaps[cell].*member * seqSplits : 0;
        }
    }
    return means;
}

StageTimes stageTimesOf(const std::vector<CellMeans>& means, int ranks) {
    const auto matrixOf = [&](const auto& timeOf) {
        std::vector<double> cells;
        cells.reserve(means.size());
        for (const CellMeans& cell : means) {
            cells.push_back(toSixDigits(std::invoke(timeOf, cell)));
        }
        return Matrix::ofCells(cells, ranks);
    };
    const auto anyHas = [&](double CellMeans::*member) {
        return std::ranges::any_of(means, [&](const CellMeans& cell) { return cell.*member > 0; });
    };
    StageTimes stages{.forward = matrixOf(&CellMeans::forward), .activationMemory = Matrix::filled(0)};
    if (anyHas(&CellMeans::backwardWeight)) {
        const auto splitPart = [&](double CellMeans::*part) {
            return matrixOf(
                [&](const CellMeans& cell) { return cell.backwardWeight > 0 ? cell.*part : cell.backward / 2; });
        };
        stages.backwardInput = splitPart(&CellMeans::backwardInput);
        stages.backwardWeight = splitPart(&CellMeans::backwardWeight);
    } else {
        stages.backward = matrixOf(&CellMeans::wholeBackward);
    }
    if (anyHas(&CellMeans::recompute)) {
        stages.recompute = matrixOf(&CellMeans::recompute);
    }
    if (anyHas(&CellMeans::fused)) {
        stages.fused =
            matrixOf([](const CellMeans& cell) { return cell.fused > 0 ? cell.fused : cell.total() - cell.recompute; });
    }
    return stages;
}

/// By [stage][micro-batch], the measured time over what the stage's means give for the same blocks.
Matrix microbatchScaleOf(const Timeline& timeline, const std::vector<CellMeans>& means) {
    const PipelineShape& shape = timeline.shape;
    std::vector measured(shape.placement.stages(), std::vector<double>(shape.microbatches));
    auto usual = measured;
    for (int rank = 0; rank < shape.placement.ranks(); ++rank) {
        for (const Block& block : timeline.ranks[rank].blocks) {
            const Action action = block.action;
            measured[action.stage][action.microbatch] += block.length() - timeline.partsOf(block).recompute;
            usual[action.stage][action.microbatch] +=
                means[shape.placement.cellOn(rank, action.stage)].*CellMeans::memberFor(action) / shape.seqSplits;
        }
    }
    for (std::size_t stage = 0; stage < usual.size(); ++stage) {
        std::ranges::transform(measured[stage], usual[stage], measured[stage].begin(), [](double time, double mean) {
            return mean > 0 ? std::max(1.0, std::round(time / mean * 1e3)) / 1e3 : 1;
        });
    }
    return {Matrix::Form::Rows, std::move(measured)};
}

/// Then even micro-batches would misdescribe the step, even if they gave its length.
bool isPlainlyUneven(const Timeline& timeline) {
    constexpr double usualDeviation = 0.1;
    std::vector<double> deviations;
    const Matrix scale = microbatchScaleOf(timeline, meansByCell(timeline));
    for (const auto& row : scale.rows) {
        std::ranges::transform(row, std::back_inserter(deviations), [](double factor) { return std::abs(factor - 1); });
    }
    return medianOf(std::move(deviations)) > usualDeviation;
}

Scenario layoutOf(const Timeline& timeline, std::string_view preferredSchedule) {
    Order order{timeline.shape};
    for (const RankLanes& lanes : timeline.ranks) {
        Row& row = order.rows.emplace_back();
        for (const Block& block : lanes.blocks) {
            forEachAction(lanes, block, [&](Action action) { row.push_back(action); });
        }
    }
    Scenario scenario;
    Parallel& parallel = scenario.parallel;
    parallel.pp = order.shape.placement.ranks();
    parallel.vpp = order.shape.placement.chunks();
    parallel.microbatches = order.shape.microbatches;
    if (order.shape.seqSplits > 1) {
        parallel.seqSplits = order.shape.seqSplits;
    }
    if (order.shape.forwardOnly) {
        scenario.training.mode = RunMode::Inference;
    }
    if (const auto match = scheduleGenerating(order, preferredSchedule)) {
        parallel.schedule = match->schedule->name;
        parallel.groupSize = match->request.groupSize;
    } else {
        parallel.schedule = "custom";
        scenario.order = writeOrderRows(orderOf(timeline));
    }
    return scenario;
}

double usualTransfer(const Timeline& timeline, double otherwise) {
    std::vector<double> lengths;
    for (const RankLanes& lanes : timeline.ranks) {
        for (const Transfer& transfer : lanes.transfers) {
            lengths.push_back(transfer.length());
        }
    }
    return lengths.empty() ? otherwise : medianOf(std::move(lengths));
}

/// Ranks that differ in the micro-batches they hold show what one of those takes; the rest of a peak is static.
void addMemory(StageTimes& stages, const std::vector<double>& peaks, const std::vector<RankAnalysis>& ranks) {
    std::vector<double> slopes;
    double most = INFINITY;
    for (std::size_t rank = 0; rank < peaks.size(); ++rank) {
        most = std::min(most, peaks[rank] / std::max(1, ranks[rank].peak.inflight));
        if (const int more = rank > 0 ? ranks[rank - 1].peak.inflight - ranks[rank].peak.inflight : 0; more != 0) {
            slopes.push_back((peaks[rank - 1] - peaks[rank]) / more);
        }
    }
    const double activation = toSixDigits(std::clamp(medianOf(slopes), 0.0, most));
    std::vector<double> statics;
    statics.reserve(peaks.size());
    for (std::size_t rank = 0; rank < peaks.size(); ++rank) {
        statics.push_back(toSixDigits(std::max(0.0, peaks[rank] - activation * ranks[rank].peak.inflight)));
    }
    stages.activationMemory = Matrix::filled(activation);
    stages.staticMemory = Matrix{Matrix::Form::FlatRow, {statics}};
}

/// How a replay accounts for the time between blocks.
enum class GapModel { Launch, Blocking, Recurring };

class ReplayCandidates {
public:
    ReplayCandidates(const Timeline& shown, std::span<const TracedStep> typical, std::string_view preferredSchedule)
        : m_shown(shown), m_layout(layoutOf(shown, preferredSchedule)), m_gaps(blockGapsOf(typical)) {
        std::vector<std::vector<CellMeans>> byStep;
        for (const TracedStep& step : typical) {
            byStep.push_back(meansByCell(step.timeline));
        }
        m_typical = medianByCell(byStep);
    }

    [[nodiscard]] Scenario with(GapModel model, bool uneven) const {
        Scenario scenario = m_layout;
        std::vector<CellMeans> means = uneven ? meansByCell(m_shown) : m_typical;
        const auto scale = uneven ? std::optional(microbatchScaleOf(m_shown, means)) : std::nullopt;
        if (model == GapModel::Blocking) {
            scenario.p2p.mode = TransferMode::Blocking;
            scenario.p2p.time = toSixDigits(usualTransfer(m_shown, m_gaps.quickHandOver));
        } else {
            scenario.p2p.mode = TransferMode::Async;
            scenario.p2p.time = toSixDigits(m_gaps.transfer);
            means =
                withGaps(means, model == GapModel::Launch ? m_gaps.launch : m_gaps.recurring, m_shown.shape.seqSplits);
        }
        if (model == GapModel::Recurring) {
            scenario.provenance.notes.push_back(
                {Severity::Warning, "measured.trace",
                 "in every step, ranks idle between blocks though their inputs are ready. The stage times include that "
                 "idle time, so they are longer than the blocks themselves."});
        }
        scenario.stages = stageTimesOf(means, m_shown.shape.placement.ranks());
        scenario.stages->microbatchScale = scale;
        return scenario;
    }

private:
    const Timeline& m_shown;
    Scenario m_layout;
    BlockGaps m_gaps;
    std::vector<CellMeans> m_typical;
};

} // namespace

Evaluation replayOf(const TracedStep& shown, std::span<const TracedStep> typical, std::string_view preferredSchedule,
                    const Progress& progress) {
    constexpr double closeEnough = 0.0125;
    constexpr double farOff = 0.02;
    constexpr std::size_t stepsThatShowAHabit = 3;
    const ReplayCandidates candidates(shown.timeline, typical, preferredSchedule);
    const double usualStep = medianStepOf(typical);
    std::optional<Evaluation> best;
    double bestError = INFINITY;
    const auto consider = [&](GapModel model, bool uneven, double wanted) {
        if (bestError > wanted) {
            progress.throwIfCancelled();
            Evaluation replay = evaluate(candidates.with(model, uneven), {.detail = TimelineDetail::Blocks});
            const double error = replay.deadlock ? 1 : std::abs(replay.analysis.stepTime / usualStep - 1);
            // A less plain scenario has to explain a good part of what is missing, or it is closer only by chance.
            if (error < bestError * 2 / 3) {
                bestError = error;
                best = std::move(replay);
            }
        }
    };
    const bool blocked = shown.timeline.transferMode == TransferMode::Blocking;
    const bool unevenFirst = isPlainlyUneven(shown.timeline);
    for (const bool uneven : {unevenFirst, !unevenFirst}) {
        consider(blocked ? GapModel::Blocking : GapModel::Launch, uneven, closeEnough);
        consider(GapModel::Blocking, uneven, blocked ? INFINITY : closeEnough);
    }
    for (const bool uneven : {false, true}) {
        consider(GapModel::Recurring, uneven, typical.size() < stepsThatShowAHabit ? INFINITY : farOff);
    }
    if (best->deadlock) {
        refuse("", "the traced order cannot run: {} Check measured.options.chunks and the patterns.",
               best->deadlock->description());
    }
    if (!shown.memory.empty()) {
        addMemory(*best->scenario.stages, shown.memory, best->analysis.ranks);
    }
    return std::move(*best);
}

} // namespace bubblescope
