#include "report/figures.h"

#include "base/text.h"
#include "evaluate/explanation.h"
#include "evaluate/inference.h"
#include "setup/pricing_gaps.h"

#include <fmt/format.h>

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
    if (explanation->typicalError) {
        return fmt::format("typical error ±{}%", std::lround(*explanation->typicalError * 100));
    }
    return explanation->measuredRuns == 0 ? "no measured run behind it" : "error not known";
}

std::string bubbleInBrief(const Analysis& analysis) {
    return fmt::format("bubble {} of the step", formatPercent(analysis.bubbleShareOfStep()));
}

void addStepFigures(Figures& figures, const Evaluation& evaluation, const std::optional<Explanation>& explanation) {
    const Units units = evaluation.timeline.units;
    const std::optional<Simulation>& measured = evaluation.measured;
    const std::string step = formatTime(evaluation.analysis.stepTime, units);
    Paragraph& line = addLine(figures, "step time").add(step, Tone::Strong);
    if (measured) {
        const std::string time = formatTime(measured->analysis.stepTime, units);
        figures.tiles.push_back({"Measured step", time, bubbleInBrief(measured->analysis)});
        line.add(fmt::format(" replayed, {} measured", time));
    }
    const std::string leftOut = namesLeftOut(evaluation.scenario);
    const std::string note = leftOut.empty() ? stepTimeNote(units, explanation) : "without " + excerpt(leftOut);
    figures.tiles.push_back({measured ? "Replayed step" : "Step time", step, note});
    if (!leftOut.empty()) {
        line.add(", " + note, Tone::Alarm);
    }

    const std::string ofStep = formatPercent(evaluation.analysis.bubbleShareOfStep());
    const std::string ofWork = formatPercent(evaluation.analysis.bubble.total()) + " of useful work";
    figures.tiles.push_back({measured ? "Replay's bubble, of the step" : "Bubble, of the step", ofStep, ofWork});
    addLine(figures, "bubble").add(ofStep + " of the step, " + ofWork);
}

void addMemoryFigure(Figures& figures, const Analysis& analysis, const StageCosts& costs) {
    const std::string peak = formatMemory(analysis.peakMemory(), costs.units);
    std::string note = fmt::format("on rank {}", analysis.fullestRank());
    Paragraph& line = addLine(figures, "peak memory").add(peak);
    if (costs.memoryLimit) {
        const std::string limit = formatMemory(*costs.memoryLimit, costs.units);
        const char* fits = analysis.fits ? "fits" : "does not fit";
        note += fmt::format("; {} in {}", fits, limit);
        line.add(" of " + limit + ", ").add(fits, analysis.fits ? Tone::Plain : Tone::Alarm);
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

void addSpeedFigures(Figures& figures, const Throughput& speed, const Scenario& scenario) {
    const std::string mfu = formatPercent(speed.mfu);
    const std::string hfu = "HFU " + formatPercent(speed.hfu);
    figures.tiles.push_back({"MFU", mfu, hfu});
    figures.tiles.push_back(
        {"Throughput", shortNumber(speed.itemsPerSecondPerDevice), fmt::format("{}s/s per device", speed.item)});
    addLine(figures, "speed")
        .add(fmt::format("{} {}s a second on each device, MFU {}, {}", formatNumber(speed.itemsPerSecondPerDevice),
                         speed.item, mfu, hfu));
    if (speed.days) {
        const std::string days = shortNumber(*speed.days) + " days";
        const std::string budget = fmt::format("for {} {}s", shortNumber(*scenario.training.tokenBudget), speed.item);
        figures.tiles.push_back({"Whole run", days, budget});
        addLine(figures, "whole run").add(days + ' ' + budget);
    }
}

} // namespace

Figures headlineFigures(const Evaluation& evaluation) {
    if (evaluation.deadlock) {
        return {{{"Step time", "Deadlock", "the step never ends", true}}};
    }
    const std::optional<Explanation> explanation = explain(evaluation);
    const bool hasSpeed = explanation && explanation->throughput;
    Figures figures;
    addStepFigures(figures, evaluation, explanation);
    if (evaluation.analysis.peakMemory() > 0) {
        addMemoryFigure(figures, evaluation.analysis, evaluation.costs);
    }
    if (const auto inference = inferenceFiguresOf(evaluation.timeline)) {
        addInferenceFigures(figures, *inference, evaluation.timeline.units, hasSpeed);
    }
    if (hasSpeed) {
        addSpeedFigures(figures, *explanation->throughput, evaluation.scenario);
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
    return fmt::format("step {} · {}{}{}", formatTime(analysis.stepTime, units), bubbleInBrief(analysis),
                       analysis.peakMemory() > 0 ? " · peak memory " + formatMemory(analysis.peakMemory(), units) : "",
                       analysis.fits ? "" : ", does not fit");
}

std::array<std::string, 2> speedDefinitions() {
    return {fmt::format("MFU: {}", mfuDefinition), fmt::format("HFU: {}", hfuDefinition)};
}

std::string headlineDefinitions(const Evaluation& evaluation) {
    std::string text = "Bubble: the time that ranks spend idle, recomputing or held by communication.";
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
