#include "report/figures.h"

#include "base/text.h"
#include "evaluate/budget.h"
#include "evaluate/explanation.h"
#include "evaluate/inference.h"
#include "scenario/layering.h"
#include "setup/pricing_gaps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace bubblescope {
namespace {

Paragraph& addLine(Figures& figures, std::string_view label) {
    return figures.lines.emplace_back(fmt::format("{:13}", label));
}

std::string shortNumber(double value) {
    return value < 1e5 ? formatNumber(value) : formatCount(value);
}

std::string stepTimeNote(Units units, const std::optional<Explanation>& explanation) {
    if (units != Units::Physical) {
        return explanation ? "a relative score" : "in the input's units";
    }
    if (!explanation) {
        return {};
    }
    if (const auto& interval = explanation->interval) {
        return fmt::format("likely {} to {}", formatTime(interval->stepTime.low, units),
                           formatTime(interval->stepTime.high, units));
    }
    return "error not known";
}

/// The mean over the ranks, as a share of the step.
std::string shareOfStep(const Analysis& analysis, double (*timeOf)(const RankAnalysis&)) {
    double sum = 0;
    for (const RankAnalysis& rank : analysis.ranks) {
        sum += timeOf(rank);
    }
    return formatPercent(sum > 0 ? sum / static_cast<double>(analysis.ranks.size()) / analysis.stepTime : 0);
}

std::string idleShare(const Analysis& analysis) {
    return shareOfStep(analysis, [](const RankAnalysis& rank) { return rank.idle.total(); });
}

std::string trafficShare(const Analysis& analysis) {
    return shareOfStep(analysis, [](const RankAnalysis& rank) { return rank.communication; });
}

bool hasTraffic(const Analysis& analysis) {
    return std::ranges::any_of(analysis.ranks, &RankAnalysis::communication);
}

std::string lossInBrief(const Analysis& analysis) {
    return fmt::format("idle {}{} of the step", idleShare(analysis),
                       hasTraffic(analysis) ? ", traffic " + trafficShare(analysis) : "");
}

void addLossFigures(Figures& figures, const Evaluation& evaluation) {
    const Analysis& analysis = evaluation.analysis;
    const char* note = evaluation.measured ? "of the replay" : "of the step";
    figures.tiles.push_back({"Idle", idleShare(analysis), note});
    Paragraph& line =
        addLine(figures, "bubble")
            .add(fmt::format("{} of the step, {} of useful work", formatPercent(analysis.bubbleShareOfStep()),
                             formatPercent(analysis.bubble.total())));
    std::string parts;
    if (hasTraffic(analysis) || evaluation.profile) {
        figures.tiles.push_back({"Exposed traffic", trafficShare(analysis), note});
        parts += ", exposed traffic " + trafficShare(analysis);
    }
    if (std::ranges::any_of(analysis.ranks, &RankAnalysis::recompute)) {
        parts += ", recompute " + shareOfStep(analysis, [](const RankAnalysis& rank) { return rank.recompute; });
    }
    line.add(parts.empty() ? "" : fmt::format(" (of the step: idle {}{})", idleShare(analysis), parts));
}

void addLaunchFigure(Figures& figures, const Evaluation& evaluation) {
    const Framework* framework = evaluation.framework;
    const bool fails = launchFault(evaluation) != nullptr;
    if (!fails && costSourceOf(evaluation.scenario) != CostSource::Model) {
        return;
    }
    const std::string on = framework != nullptr ? fmt::format("on {}", framework->title)
                           : fails              ? "on any framework"
                                                : "no framework is named";
    figures.tiles.push_back({"Launches", fails ? "No" : framework != nullptr ? "Yes" : "Unchecked", on, fails});
    addLine(figures, "launches")
        .add(lowerCase(figures.tiles.back().value) + ", " + on, fails ? Tone::Alarm : Tone::Plain);
}

void addParameterFigure(Figures& figures, const Evaluation& evaluation) {
    if (const auto count = evaluation.derived.parameters) {
        const std::string value = formatCount(static_cast<double>(*count));
        figures.tiles.push_back({"Parameters", value, "in the model"});
        addLine(figures, "parameters").add(value);
    }
}

void addStepFigures(Figures& figures, const Evaluation& evaluation, const std::optional<Explanation>& explanation) {
    const Units units = evaluation.timeline.units;
    const std::optional<Simulation>& measured = evaluation.measured;
    const std::string step = formatTime(evaluation.analysis.stepTime, units);
    Paragraph& line = addLine(figures, "step time").add(step, Tone::Strong);
    if (measured) {
        const std::string time = formatTime(measured->analysis.stepTime, units);
        figures.tiles.push_back({"Measured step", time, lossInBrief(measured->analysis)});
        line.add(fmt::format(" replayed, {} measured", time));
    }
    const std::string leftOut = namesLeftOut(evaluation.scenario);
    const std::string note = leftOut.empty() ? stepTimeNote(units, explanation) : "without " + excerpt(leftOut);
    figures.tiles.push_back({measured ? "Replayed step" : "Step time", step, note});
    if (!leftOut.empty()) {
        line.add(", " + note, Tone::Alarm);
    }
}

/// Whether the user has changed the job since a file gave this measurement of it.
bool isOfAnotherJob(const Scenario& scenario, std::string_view key) {
    const auto isFromFile = [](const Origin& origin) { return origin.kind == Origin::Kind::File; };
    return isFromFile(originOf(scenario, key)) &&
           std::ranges::any_of(scenario.provenance.origins, [&](const auto& entry) {
               const bool shapesTheJob =
                   (isKeyWithin(entry.first, "parallel") || isKeyWithin(entry.first, "training")) &&
                   entry.first != "training.token_budget";
               return shapesTheJob && !isFromFile(entry.second);
           });
}

/// What a log or the user says of the real run. A trace has figures of its own.
void addMeasuredFigures(Figures& figures, const Evaluation& evaluation) {
    const std::optional<Measurement>& measured = evaluation.scenario.measured;
    if (!measured || measured->trace) {
        return;
    }
    const Units units = evaluation.timeline.units;
    const auto add = [&](const char* title, const std::string& value, const std::string& note) {
        figures.tiles.push_back({title, value, note});
        addLine(figures, "measured")
            .add(fmt::format("{}: {}, {}", lowerCase(title).substr(std::string_view("Measured ").size()), value, note));
    };
    const auto gap = [&](std::string_view key, double estimate, double real) {
        return isOfAnotherJob(evaluation.scenario, key)
                   ? "before your changes"
                   : fmt::format("the estimate is {:+.1f}% off", (estimate / real - 1) * 100);
    };
    if (const auto time = measured->stepTime) {
        add("Measured step", formatTime(*time, units), gap("measured.step_time", evaluation.analysis.stepTime, *time));
    }
    if (const auto peak = measured->peakMemory) {
        add("Measured memory", formatMemory(*peak, units),
            gap("measured.peak_memory", evaluation.analysis.peakMemory(), *peak));
    } else if (const auto failed = measured->failedMemory) {
        const bool isHigher = *failed > 1.03 * evaluation.analysis.peakMemory() &&
                              !isOfAnotherJob(evaluation.scenario, "measured.failed_memory");
        add("Measured memory", formatMemory(*failed, units),
            isHigher ? "when it ran out, which is more than the estimate" : "when it ran out");
    } else if (const auto reserved = measured->reservedMemory) {
        add("Measured memory", formatMemory(*reserved, units), "reserved, which is more than allocated");
    }
}

void addMemoryFigure(Figures& figures, const Analysis& analysis, const StageCosts& costs, bool atRisk) {
    const std::string peak = formatMemory(analysis.peakMemory(), costs.units);
    std::string note = fmt::format("on rank {}", analysis.fullestRank());
    Paragraph& line = addLine(figures, "peak memory").add(peak);
    if (costs.memoryLimit) {
        const std::string limit =
            formatMemory(*costs.memoryLimit + costs.ranks[analysis.fullestRank()].extraMemory, costs.units);
        const bool ranksFit = std::ranges::all_of(analysis.ranks, &RankAnalysis::fits);
        const char* fits = ranksFit ? "fits" : "does not fit";
        const char* caveat = ranksFit && !analysis.fits ? ", but the host's memory is too small"
                             : atRisk                   ? ", but at risk"
                                                        : "";
        note += fmt::format("; {} in {}{}", fits, limit, caveat);
        line.add(" of " + limit + ", ").add(std::string(fits) + caveat, analysis.fits ? Tone::Plain : Tone::Alarm);
    }
    figures.tiles.push_back({"Peak memory", peak, note, !analysis.fits});
}

void addInferenceFigures(Figures& figures, const InferenceFigures& inference, Units units, bool hasSpeed) {
    const bool physical = units == Units::Physical;
    const std::string first = formatTime(inference.firstLatency, units);
    const std::string longest = formatTime(inference.longestLatency, units) + " at most";
    figures.tiles.push_back({"Latency", first, longest});
    addLine(figures, "latency").add(first + " for the first micro-batch, " + longest);
    if (!hasSpeed) {
        figures.tiles.push_back(
            {"Throughput", shortNumber(inference.throughput), physical ? "micro-batches/s" : "micro-batches per unit"});
    }
    addLine(figures, "throughput")
        .add(fmt::format("{} micro-batches a {} in each pipeline", formatNumber(inference.throughput),
                         physical ? "second" : "unit of time"));
}

void addSpeedFigures(Figures& figures, const Throughput& speed, const std::optional<Budget>& whole,
                     const Scenario& scenario) {
    const std::string mfu = formatPercent(speed.mfu);
    const std::string hfu = "HFU " + formatPercent(speed.hfu);
    figures.tiles.push_back({"MFU", mfu, hfu});
    figures.tiles.push_back(
        {"Throughput", shortNumber(speed.itemsPerSecondPerDevice), fmt::format("{}s/s per device", speed.item)});
    addLine(figures, "speed")
        .add(fmt::format("{} {}s a second on each device, MFU {}, {}", formatNumber(speed.itemsPerSecondPerDevice),
                         speed.item, mfu, hfu));
    if (whole) {
        const std::string days = shortNumber(whole->days) + " days";
        const std::string budget = fmt::format("for {} {}s", shortNumber(*scenario.training.tokenBudget), speed.item);
        figures.tiles.push_back({"Whole run", days, budget});
        Paragraph& line =
            addLine(figures, "whole run")
                .add(fmt::format("{} {}, {} device-hours", days, budget, formatCount(whole->deviceHours)));
        if (whole->cost) {
            line.add(", at a cost of " + formatCount(*whole->cost));
        }
        if (whole->checkpointInterval) {
            line.add(fmt::format("; goodput {} with a checkpoint every {:.0f} minutes", formatPercent(whole->goodput),
                                 std::ceil(*whole->checkpointInterval / 60)));
        }
    }
}

} // namespace

const Diagnostic* launchFault(const Evaluation& evaluation) {
    const auto fault = std::ranges::find(evaluation.diagnostics, Severity::Error, &Diagnostic::severity);
    return fault == evaluation.diagnostics.end() ? nullptr : &*fault;
}

Figures headlineFigures(const Evaluation& evaluation) {
    if (evaluation.deadlock) {
        return {{{"Step time", "Deadlock", "the step never ends", true}}};
    }
    const std::optional<Explanation> explanation = explain(evaluation);
    const bool hasSpeed = explanation && explanation->throughput;
    Figures figures;
    addStepFigures(figures, evaluation, explanation);
    addLossFigures(figures, evaluation);
    if (evaluation.analysis.peakMemory() > 0) {
        addMemoryFigure(figures, evaluation.analysis, evaluation.costs,
                        explanation && explanation->interval && explanation->interval->atRisk);
    }
    addMeasuredFigures(figures, evaluation);
    addLaunchFigure(figures, evaluation);
    addParameterFigure(figures, evaluation);
    if (const auto inference = inferenceFiguresOf(evaluation.timeline)) {
        addInferenceFigures(figures, *inference, evaluation.timeline.units, hasSpeed);
    }
    if (hasSpeed) {
        addSpeedFigures(figures, *explanation->throughput, budgetOf(evaluation, explanation), evaluation.scenario);
    }
    if (explanation) {
        addLine(figures, "estimate").add(explanation->trust);
    }
    return figures;
}

std::string figuresInBrief(const Simulation& simulation) {
    if (simulation.deadlock) {
        return "deadlock";
    }
    const Analysis& analysis = simulation.analysis;
    const Units units = simulation.timeline.units;
    return fmt::format("step {} · {}{}{}", formatTime(analysis.stepTime, units), lossInBrief(analysis),
                       analysis.peakMemory() > 0 ? " · peak memory " + formatMemory(analysis.peakMemory(), units) : "",
                       analysis.fits ? "" : ", does not fit");
}

std::array<std::string, 2> speedDefinitions() {
    return {fmt::format("MFU: {}", mfuDefinition), fmt::format("HFU: {}", hfuDefinition)};
}

std::string headlineDefinitions(const Evaluation& evaluation) {
    std::string text = "Idle: the time that a rank waits, on average.\nExposed traffic: the time that transfers and "
                       "collectives hold it.";
    if (const auto explanation = explain(evaluation)) {
        text += '\n' + explanation->trust;
        text += explanation->throughput ? fmt::format("\n{}", fmt::join(speedDefinitions(), "\n")) : "";
    }
    return text;
}

std::string setupLine(const Evaluation& evaluation) {
    const Layout& layout = evaluation.layout;
    std::string line = fmt::format("{} · {}", layout.schedule->name, counted(layout.pp(), "rank"));
    line += layout.vpp() > 1 ? " × " + counted(layout.vpp(), "chunk") : "";
    line += " · " + counted(layout.shape.microbatches, "micro-batch", "micro-batches");
    line += layout.shape.seqSplits > 1 ? fmt::format(" in {} parts", layout.shape.seqSplits) : "";
    line += layout.shape.forwardOnly ? " · inference" : "";
    for (const auto& [axis, size] :
         {std::pair{"dp", layout.dp}, {"tp", layout.tp}, {"cp", layout.cp}, {"ep", layout.ep}}) {
        line += size > 1 ? fmt::format(" · {} {}", axis, size) : "";
    }
    line += layout.devices() > layout.pp() ? " · " + counted(layout.devices(), "device") : "";
    const auto explanation = explain(evaluation);
    line += explanation ? " · " + explanation->device : "";
    const std::string leftOut = namesLeftOut(evaluation.scenario);
    return leftOut.empty() ? line : line + " · without " + excerpt(leftOut);
}

} // namespace bubblescope
