#include "evaluate/budget.h"

#include "estimate/estimate.h"

#include <cmath>

namespace bubblescope {
namespace {

/// Daly's model (Future Generation Computer Systems 22, 2006), with failures at random. Work of length t and its
/// checkpoint c take M e^(R/M) (e^((t+c)/M) - 1), where M is the job's time between failures and R a restart.
void addFailures(Budget& budget, const WholeRun& run, int devices) {
    const double between = *run.deviceLifeHours * 3600 / devices;
    const double checkpoint = *run.checkpointSeconds / between;
    // In units of M, the best t solves 1 - t = e^-(t+c).
    double below = 0;
    double above = 1;
    for (int round = 0; round < 40; ++round) {
        const double middle = (below + above) / 2;
        (-std::expm1(-middle - checkpoint) > middle ? below : above) = middle;
    }
    budget.checkpointInterval = above * between;
    budget.goodput = above / std::expm1(above + checkpoint) * std::exp(-*run.restartSeconds / between);
    if (budget.goodput < 1e-9) {
        refuse(
            "run.device_life_hours",
            "makes the job fail every {}, too often for it ever to end. Check that it is one device's life, in hours.",
            formatTime(between, Units::Physical));
    }
}

} // namespace

std::optional<Budget> budgetOf(const Evaluation& evaluation, const std::optional<Explanation>& explanation) {
    if (!explanation || !explanation->throughput || !explanation->throughput->days) {
        return std::nullopt;
    }
    const WholeRun& run = evaluation.scenario.run;
    const Layout& layout = evaluation.layout;
    Budget budget;
    if (run.deviceLifeHours) {
        addFailures(budget, run, layout.devices());
    }
    budget.days = *explanation->throughput->days / budget.goodput;
    budget.deviceHours = budget.days * 24 * layout.devices();
    if (run.pricePerDeviceHour) {
        budget.cost = budget.deviceHours * *run.pricePerDeviceHour;
    }
    budget.energyMwh = 0;
    for (int rank = 0; rank < layout.pp() && budget.energyMwh; ++rank) {
        const auto watts = evaluation.profile->onRank(rank).estimate->job.device.powerWatts;
        budget.energyMwh =
            watts ? std::optional(*budget.energyMwh + budget.deviceHours / layout.pp() * *watts / 1e6) : std::nullopt;
    }
    if (const auto& interval = explanation->interval) {
        budget.range = {interval->stepTime.low / evaluation.analysis.stepTime,
                        interval->stepTime.high / evaluation.analysis.stepTime};
    }
    return budget;
}

} // namespace bubblescope
