#include "project/read_back.h"

#include "base/units.h"
#include "evaluate/evaluation.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "project/loader.h"
#include "schedule/layout.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

std::optional<Evaluation> figuresOf(Scenario scenario, const Progress& progress) {
    scenario.measured.reset();
    try {
        return evaluate(scenario, {TimelineDetail::FiguresOnly, nullptr, {progress.stop}});
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

bool isSameFigure(double one, double other) {
    constexpr double tolerance = 1e-3;
    return std::abs(one - other) <= tolerance * std::abs(other);
}

Diagnostics launchNotesOf(const Scenario& read) {
    Diagnostics notes;
    for (const ImportNote& note : read.provenance.notes) {
        if (note.severity == Severity::Error) {
            notes.push_back({note.severity, note.key, note.message});
        }
    }
    std::ranges::copy(launchErrors(read), std::back_inserter(notes));
    for (Diagnostic& note : notes) {
        note.message = "It will not launch: " + note.message;
    }
    return notes;
}

} // namespace

Scenario readForJob(const Scenario& job, const std::filesystem::path& path, const std::string& text, bool holdsAPart) {
    Scenario base = job;
    base.provenance = {};
    base.order.clear();
    base.unpriced.clear();
    base.ignore = {"all"}; // The job was priced without these too.
    base.cluster.devices = resolveLayout(job).devices();
    if (holdsAPart) {
        base.parallel.layersPerStage.reset();
        base.parallel.layerOffsets.reset();
        base.parallel.schedule.reset();
        base.training.recomputeLayers.reset();
    } else {
        base.parallel = {};
        base.training = {.mode = job.training.mode, .seqLen = job.training.seqLen};
        if (job.training.precision.isGiven() && *job.training.precision == Precision::Fp32) {
            base.training.precision = Precision::Fp32;
        }
    }
    return load({.files = {path}, .variables = job.provenance.variables, .base = base, .text = text}).scenarios.at(0);
}

ReadBack compareReadBack(const Scenario& read, const Scenario& job, const Progress& progress) {
    ReadBack result{.notes = launchNotesOf(read)};
    result.launches = result.notes.empty();
    const auto promised = figuresOf(job, progress);
    const auto found = figuresOf(read, progress);
    if (!promised || !found) {
        if (promised) {
            result.hasSameFigures = false;
        }
        return result;
    }
    const Analysis& before = promised->analysis;
    const Analysis& after = found->analysis;
    const Units units = found->costs.units;
    result.stepTime = after.stepTime;
    const bool hasSameModel = found->derived.parameters == promised->derived.parameters;
    result.hasSameFigures = hasSameModel && isSameFigure(after.stepTime, before.stepTime) &&
                            isSameFigure(after.peakMemory(), before.peakMemory()) && (after.fits || !before.fits);
    if (!hasSameModel) {
        result.notes.push_back(
            warning("model", "The model has parts that this file cannot be told, so its parameter count differs."));
    }
    if (result.hasSameFigures == false) {
        result.notes.push_back(warning("",
                                       "Read back, its step time is {} ({:+.1f}% on the original's {}) and its peak "
                                       "memory {} (the original's is {}){}.",
                                       formatTime(after.stepTime, units), 100 * (after.stepTime / before.stepTime - 1),
                                       formatTime(before.stepTime, units), formatMemory(after.peakMemory(), units),
                                       formatMemory(before.peakMemory(), units),
                                       after.fits ? "" : ", which does not fit"));
    }
    return result;
}

} // namespace bubblescope
