#include "optimize/calibrate/calibration_transfer.h"

#include "evaluate/evaluation.h"
#include "optimize/calibrate/calibration.h"

#include <algorithm>

namespace bubblescope {
namespace {

ErrorSummary errorOnOthers(std::span<const MeasuredRun> runs, const MeasuredRun& chosen,
                           const Calibration& calibration) {
    ErrorSummary errors;
    for (const MeasuredRun& run : runs) {
        if (&run != &chosen && run.source == chosen.source && run.stepTime) {
            const Evaluation estimate =
                evaluate(withCalibration(run.scenario, calibration), {.detail = TimelineDetail::FiguresOnly});
            errors.add(estimate.analysis.stepTime, *run.stepTime);
        }
    }
    return errors;
}

void addChoice(CalibrationTransfer& transfer, double before, double after) {
    ++transfer.runs;
    transfer.improved += after < before ? 1 : 0;
    transfer.errorBefore += (before - transfer.errorBefore) / transfer.runs;
    transfer.errorAfter += (after - transfer.errorAfter) / transfer.runs;
}

} // namespace

std::vector<CalibrationTransfer> calibrationTransferOf(std::span<const MeasuredRun> runs, const Progress& progress) {
    std::vector<CalibrationTransfer> transfers;
    CalibrationTransfer all{"all"};
    for (const MeasuredRun& chosen : runs) {
        progress.throwIfCancelled();
        progress.report(static_cast<double>(&chosen - runs.data()) / static_cast<double>(runs.size()), chosen.name);
        const ErrorSummary before = errorOnOthers(runs, chosen, {});
        if (before.count == 0 || !chosen.stepTime) {
            continue;
        }
        Scenario measured = chosen.scenario;
        measured.measured = {.stepTime = chosen.stepTime};
        const ErrorSummary after = errorOnOthers(runs, chosen, calibrate(std::span(&measured, 1)).calibration);
        const auto known = std::ranges::find(transfers, chosen.source, &CalibrationTransfer::source);
        addChoice(known == transfers.end() ? transfers.emplace_back(CalibrationTransfer{chosen.source}) : *known,
                  before.mean, after.mean);
        addChoice(all, before.mean, after.mean);
    }
    transfers.push_back(all);
    return transfers;
}

} // namespace bubblescope
