#include "schedule/layout.h"

#include "base/text.h"
#include "schedule/notation.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

void requireAgreement(const char* key, std::optional<int> given, int ofOrder) {
    if (given && *given != ofOrder) {
        refuse(key, "is {}, but the custom order fixes it at {}. Set it to {}, or choose a built-in schedule.", *given,
               ofOrder, ofOrder);
    }
}

std::optional<int> givenValue(const Setting<int>& setting) {
    return setting.isGiven() ? std::optional(*setting) : std::nullopt;
}

Order customOrderOf(const Scenario& scenario) {
    Order order = readOrderRows(scenario.order);
    requireAgreement("parallel.pp", givenValue(scenario.parallel.pp), order.shape.placement.ranks());
    requireAgreement("parallel.vpp", givenValue(scenario.parallel.vpp), order.shape.placement.chunks());
    const std::optional<int> perRun = scenario.parallel.microbatchesPerRun;
    requireAgreement(perRun ? "parallel.microbatches_per_run" : "parallel.microbatches",
                     perRun ? perRun : scenario.parallel.microbatches, order.shape.microbatches);
    requireAgreement("parallel.seq_splits", givenValue(scenario.parallel.seqSplits), 1);
    if (*scenario.training.mode == RunMode::Inference) {
        keepForwardsOnly(order);
    } else if (order.shape.forwardOnly) {
        refuse("order", "has forwards only. Add the backwards, or set training.mode to inference.");
    }
    return order;
}

int replicasOf(const Scenario& scenario, int ranks) {
    const Parallel& parallel = scenario.parallel;
    const double perReplica = static_cast<double>(*parallel.tp) * *parallel.cp * ranks;
    const auto devices = scenario.cluster.devices;
    if (devices && !parallel.dp.isGiven()) {
        const double replicas = *devices / perReplica;
        if (replicas != std::floor(replicas)) {
            refuse("cluster.devices",
                   "{} do not divide into replicas of tp {} x cp {} x pp {} = {}. Use {} devices, or change one of "
                   "those sizes.",
                   counted(*devices, "device"), *parallel.tp, *parallel.cp, ranks, perReplica,
                   std::ceil(replicas) * perReplica);
        }
        return static_cast<int>(replicas);
    }
    const double needed = perReplica * *parallel.dp;
    if (needed > limits::devices) {
        refuse("parallel.dp", "dp x tp x cp x pp is {} devices, past the limit of {}.", needed, limits::devices);
    }
    if (devices && *devices != needed) {
        refuse("cluster.devices",
               "is {}, but dp {} x tp {} x cp {} x pp {} is {}. Change one of them, or leave parallel.dp out to derive "
               "it.",
               *devices, *parallel.dp, *parallel.tp, *parallel.cp, ranks, needed);
    }
    return *parallel.dp;
}

int microbatchesOf(const Scenario& scenario, int replicas, std::optional<int> fixed) {
    const Training& training = scenario.training;
    if (!training.globalBatch) {
        if (!fixed) {
            refuse("parallel.microbatches", "is missing. Give it, or give training.global_batch.");
        }
        return *fixed;
    }
    const std::int64_t perMicrobatch = std::int64_t{replicas} * *training.microBatch;
    const std::int64_t count = *training.globalBatch / perMicrobatch;
    if (fixed && *fixed * perMicrobatch != *training.globalBatch) {
        refuse("training.global_batch",
               "is {}, but dp {} x micro_batch {} x {} micro-batches is {}. Change one of them, or leave one out to "
               "derive it.",
               *training.globalBatch, replicas, *training.microBatch, *fixed, *fixed * perMicrobatch);
    }
    if (count * perMicrobatch != *training.globalBatch) {
        refuse("training.global_batch",
               "{} does not divide by dp {} x micro_batch {} = {}. Use {}{}, or change one of those.",
               *training.globalBatch, replicas, *training.microBatch, perMicrobatch,
               count > 0 ? fmt::format("{} or ", count * perMicrobatch) : "", (count + 1) * perMicrobatch);
    }
    return static_cast<int>(count);
}

int runsOf(const Layout& layout, int perRun) {
    const int microbatches = layout.shape.microbatches;
    if (microbatches % perRun != 0) {
        refuse("parallel.microbatches_per_run", "{} does not divide the step's {}. Change it or the global batch.",
               perRun, counted(microbatches, "micro-batch", "micro-batches"));
    }
    if (perRun < microbatches && layout.placement().kind() == PlacementKind::Bidirectional) {
        refuse("parallel.microbatches_per_run", "DualPipe takes a step's micro-batches in one run. Unset it.");
    }
    return microbatches / perRun;
}

void requireWithinActionLimit(const Layout& layout) {
    const Schedule& schedule = *layout.schedule;
    const double perPass = schedule.splitsBackward ? 3 : 2;
    const double perMicrobatch =
        (layout.shape.forwardOnly ? 1 : perPass) * layout.placement().stages() * layout.shape.seqSplits;
    if (perMicrobatch * layout.shape.microbatches > limits::actions) {
        refuse("parallel.microbatches",
               "{} micro-batches make {} actions, past the limit of {}. This pipeline takes at most {} micro-batches.",
               layout.shape.microbatches, perMicrobatch * layout.shape.microbatches, limits::actions,
               std::floor(limits::actions / perMicrobatch));
    }
}

} // namespace

bool Layout::fusesBlocks() const {
    const auto hasFused = [](const Row& row) {
        return std::ranges::any_of(row, [](Action each) { return each.fused; });
    };
    return customOrder ? std::ranges::any_of(customOrder->rows, hasFused)
                       : schedule->fusesBlocks || request().pairsPasses;
}

std::string scheduleNameOf(const Scenario& scenario) {
    const char* implied = *scenario.parallel.vpp > 1 ? "interleaved" : "1f1b";
    return scenario.parallel.schedule.value_or(scenario.order.empty() ? implied : "custom");
}

const Schedule& scheduleOf(const Scenario& scenario) {
    const Schedule& schedule = scheduleNamed(scheduleNameOf(scenario));
    if (schedule.source == OrderSource::Custom && scenario.order.empty()) {
        refuse("parallel.schedule", "custom needs an order. Load an order CSV, or choose a built-in schedule.");
    }
    if (schedule.source != OrderSource::Custom && !scenario.order.empty()) {
        refuse("order", "is given, but parallel.schedule is {}. Set the schedule to custom, or remove the order.",
               schedule.name);
    }
    return schedule;
}

Placement placementOf(const Scenario& scenario) {
    const Schedule& schedule = scheduleOf(scenario);
    if (schedule.source == OrderSource::Custom) {
        return customOrderOf(scenario).shape.placement;
    }
    const Parallel& parallel = scenario.parallel;
    if (schedule.chunks != 0 && parallel.vpp.isGiven() && *parallel.vpp != schedule.chunks) {
        refuse("parallel.vpp",
               "is {}, but {} needs {} on each rank. Set it to {}, or choose a schedule such as interleaved.",
               *parallel.vpp, schedule.name, counted(schedule.chunks, "chunk"), schedule.chunks);
    }
    return {schedule.placement, *parallel.pp, schedule.chunks != 0 ? schedule.chunks : *parallel.vpp};
}

Layout resolveLayout(const Scenario& scenario) {
    const Parallel& parallel = scenario.parallel;
    Layout layout{.schedule = &scheduleOf(scenario),
                  .groupSize = parallel.groupSize,
                  .tp = *parallel.tp,
                  .cp = *parallel.cp,
                  .ep = *parallel.ep,
                  .expertTp = parallel.expertTp.value_or(*parallel.tp)};
    std::optional<int> fixedMicrobatches = parallel.microbatches;
    if (layout.schedule->source == OrderSource::Custom) {
        layout.customOrder = std::make_shared<const Order>(customOrderOf(scenario));
        layout.shape = layout.customOrder->shape;
        if (!parallel.microbatchesPerRun) {
            fixedMicrobatches = layout.shape.microbatches;
        }
    } else {
        layout.shape = {placementOf(scenario), 1, *parallel.seqSplits, *scenario.training.mode == RunMode::Inference};
    }
    layout.dp = replicasOf(scenario, layout.pp());
    layout.shape.microbatches = microbatchesOf(scenario, layout.dp, fixedMicrobatches);
    layout.runs = runsOf(layout, parallel.microbatchesPerRun.value_or(layout.shape.microbatches));
    requireWithinActionLimit(layout);
    return layout;
}

} // namespace bubblescope
