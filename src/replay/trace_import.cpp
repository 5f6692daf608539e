#include "replay/trace_import.h"

#include "base/text.h"
#include "evaluate/measured_step.h"
#include "replay/measured_findings.h"
#include "replay/measured_profile.h"
#include "replay/replay_fit.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "syntax/file_identity.h"
#include "trace/measured_rows.h"
#include "trace/measured_statistics.h"
#include "trace/step_figures.h"
#include "trace/trace_paths.h"
#include "trace/traced_run.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

const TracedStep& stepToShow(const TracedRun& run, std::optional<int> stated, double median) {
    if (!stated) {
        return *std::ranges::min_element(run.countedSteps(), {}, [&](const TracedStep& step) {
            return std::abs(pipelineTimeOf(step.timeline) - median);
        });
    }
    const auto nearest = std::ranges::min_element(
        run.steps, {}, [&](const TracedStep& step) { return std::abs(step.number - *stated); });
    if (nearest->number != *stated) {
        refuse("measured.options.step", "the trace has no whole step {}. It has {} from {} to {}; the nearest is {}.",
               *stated, run.steps.size(), run.steps.front().number, run.steps.back().number, nearest->number);
    }
    return *nearest;
}

/// Without its last rank a pipeline still looks whole, but for the long waits of what now seems its last stage.
void requireLastStage(const Timeline& measured, const Evaluation& replay, const Scenario& context, bool mayLackRanks) {
    constexpr double unexplainable = 1.15;
    const auto& blocks = measured.ranks.back().blocks;
    const auto backward =
        std::ranges::find_if(blocks, [](const Block& block) { return block.action.kind != ActionKind::Forward; });
    if (context.parallel.pp.isGiven() || backward == blocks.begin() || backward == blocks.end() ||
        backward->action.stage + 1 != measured.shape.placement.stages()) {
        return;
    }
    const bool waits = backward->start - std::prev(backward)->end > backward->length() / 2;
    // A last stage that alternates its passes needs only one forward before its first backward.
    const bool warmsUp = measured.shape.placement.chunks() == 1 && backward - blocks.begin() > 1 &&
                         backward - blocks.begin() < measured.shape.microbatches;
    if ((mayLackRanks && warmsUp) || (waits && pipelineTimeOf(measured) > unexplainable * replay.analysis.stepTime)) {
        refuse("",
               "the trace seems to lack a rank. Found {}, the last of which waits for its gradients; expected a last "
               "stage, which does not. Add the later ranks, or set parallel.pp to {} if there are none.",
               counted(std::ssize(measured.ranks), "pipeline rank"), measured.ranks.size());
    }
}

void addFiguresOfSteps(KeptTrace& trace, const TracedRun& run) {
    constexpr std::size_t mostKeptFigures = 20'000;
    const std::size_t kept = std::min(run.steps.size(), mostKeptFigures / run.steps[0].timeline.ranks.size());
    for (const TracedStep& step : std::span(run.steps).last(kept)) {
        std::ranges::transform(busyByRank(step.timeline), std::back_inserter(trace.busy.emplace_back()),
                               [](double time) { return std::round(time * 1e6) / 1e6; });
    }
    std::vector<std::vector<double>> byCell(run.steps[0].timeline.shape.placement.cells());
    for (const TracedStep& step : run.countedSteps()) {
        for (std::size_t cell = 0; const double slowness : slownessByCell(step.timeline)) {
            byCell[cell++].push_back(slowness);
        }
    }
    for (std::vector<double>& steps : byCell) { // More than half of the steps reach the lower median.
        std::ranges::sort(steps);
        trace.stageSlowness.push_back(std::round(steps[(steps.size() - 1) / 2] * 1e3) / 1e3);
    }
}

/// Only what the trace determines.
Scenario replayScenario(std::span<const std::filesystem::path> paths, const Scenario& context,
                        const Progress& progress) {
    const TraceOptions& options = context.measured->options;
    const TracedRun run = readTracedRun(paths, context, progress);
    KeptTrace trace{.dialect = run.dialect,
                    .readWith = options,
                    .replica = run.replica,
                    .replicas = run.replicas,
                    .warmupSteps = run.warmupSteps};
    for (const auto& path : paths) {
        trace.files.push_back(std::filesystem::path(sourceName(path)).filename().string());
    }
    for (const TracedStep& step : run.steps) {
        trace.steps.push_back(step.number);
        trace.stepTimes.push_back(pipelineTimeOf(step.timeline));
    }
    const double median = stepSpreadOf(trace).median;
    const TracedStep& shown = stepToShow(run, options.step, median);
    progress.report(1, "Replaying the step");
    Evaluation replay = replayOf(shown, options.step ? std::span(&shown, 1) : run.countedSteps(),
                                 lowerCase(context.parallel.schedule.value_or("")), progress);
    if (!run.hasLastRank) {
        requireLastStage(shown.timeline, replay, context, run.mayLackRanks);
    }
    trace.sums = shown.sums;
    addFiguresOfSteps(trace, run);
    trace.step = shown.number;
    trace.timeline = keptStepOf(shown.timeline);
    trace.replayWork = workByCell(replay.costs);

    Scenario scenario = std::move(replay.scenario);
    constexpr double unconvincing = 0.1;
    if (const double traced = pipelineTimeOf(shown.timeline);
        std::abs(replay.analysis.stepTime / traced - 1) > unconvincing) {
        scenario.provenance.notes.push_back({Severity::Warning, "measured.trace",
                                             fmt::format("step {} took {} and its replay takes {}, so the causes and "
                                                         "what-ifs leave much out. Try another measured.options.step.",
                                                         shown.number, formatTime(traced, shown.timeline.units),
                                                         formatTime(replay.analysis.stepTime, shown.timeline.units))});
    }
    scenario.measured = {.stepTime = median, .options = options, .trace = std::move(trace)};
    for (const Diagnostic& note : run.notes) {
        scenario.provenance.notes.push_back({note.severity, note.key, validUtf8(note.message)});
    }
    return scenario;
}

void deriveLayerProfile(Scenario& replay, const Scenario& context) {
    Scenario whole = replay;
    whole.parallel.layersPerStage = context.parallel.layersPerStage;
    whole.training.recompute = context.training.recompute;
    whole.training.recomputeLayers = context.training.recomputeLayers;
    try {
        replay = withMeasuredLayerProfile(whole);
        replay.training.recompute.reset();
        replay.training.recomputeLayers.reset();
    } catch (const Refusal& refusal) {
        if (context.measured->options.layersPerStage || refusal.diagnostic().key == "parallel.layers_per_stage") {
            throw;
        }
        replay.provenance.notes.push_back(
            {Severity::Warning, "stages", std::string("no layer profile: ") + refusal.what()});
    }
}

void setDotted(Json& json, std::string_view key, Json value) {
    Json* node = &json;
    for (const std::string_view part : splitAt(key, ".")) {
        node = &(*node)[std::string(part)];
    }
    *node = std::move(value);
}

/// The replay's settings, with a null for each of the context's that would mix with them.
Json patchOver(const Scenario& context, Scenario replay, const Origin& origin) {
    static constexpr auto replaced = std::to_array<std::string_view>(
        {"stages.", "measured.trace.", "order", "parallel.group_size", "parallel.seq_splits", "training.mode"});
    const Json before = writeSettings(context);
    Json patch = writeSettings(replay);
    for (const std::string& key : leafKeys(patch)) {
        const Json given = key.starts_with("parallel.") ? valueAt(before, key) : Json();
        const auto from = context.provenance.origins.find(key);
        if (given.is_primitive() && !given.is_null() && given != valueAt(patch, key) &&
            from != context.provenance.origins.end() && !from->second.isUser() && from->second != origin) {
            replay.provenance.notes.push_back(
                {Severity::Warning, key,
                 fmt::format("the trace shows {}, which replaces the {} of {}. Check that both are of one run.",
                             valueAt(patch, key).dump(), given.dump(), from->second.text())});
        }
        if (!key.starts_with("measured.options.")) {
            replay.provenance.origins[key] = origin;
        }
    }
    for (const std::string& key : leafKeys(before)) {
        const bool isReplaced =
            std::ranges::any_of(replaced, [&](std::string_view start) { return key.starts_with(start); }) ||
            (replay.layerProfile && key.starts_with("layer_profile."));
        if (isReplaced && valueAt(patch, key).is_null()) {
            setDotted(patch, key, nullptr);
        }
    }
    if (!replay.stages) {
        patch["stages"] = nullptr;
    }
    patch["provenance"] = writeScenario({.provenance = std::move(replay.provenance)})["provenance"];
    return patch;
}

} // namespace

Json importTrace(std::span<const std::filesystem::path> paths, const Scenario& context, const Progress& progress) {
    Scenario known = context;
    known.measured = known.measured.value_or(Measurement());
    const std::string name = std::filesystem::path(sourceName(paths[0])).filename().string();
    try {
        Scenario replay = replayScenario(paths, known, progress);
        if (known.measured->options.layersPerStage || known.parallel.layersPerStage) {
            deriveLayerProfile(replay, known);
        }
        if (known.name.empty() && !known.model) {
            replay.name = name.substr(0, name.find(".json"));
        }
        for (const std::filesystem::path& path : paths) {
            replay.provenance.files.push_back(sourceName(path));
            replay.provenance.digests[sourceName(path)] = digestOfTrace(path);
        }
        return patchOver(known, std::move(replay), {Origin::Kind::File, name, "trace"});
    } catch (const Refusal& refusal) {
        Diagnostic diagnostic = refusal.diagnostic();
        if (diagnostic.message.find(name) == std::string::npos) {
            diagnostic.message =
                fmt::format("{}{}: {}", paths[0].string(), paths.size() > 1 ? " and the rest" : "", diagnostic.message);
        }
        diagnostic.message = validUtf8(diagnostic.message);
        throw Refusal(diagnostic);
    }
}

Scenario withTraceRefreshed(const Scenario& scenario, const Progress& progress) {
    const KeptTrace* trace = keptTraceOf(scenario);
    return trace == nullptr || trace->readWith == scenario.measured->options ? scenario
                                                                             : withTraceRead(scenario, progress);
}

Scenario withTraceRead(const Scenario& scenario, const Progress& progress) {
    const KeptTrace* trace = keptTraceOf(scenario);
    const auto isOfTheTrace = [&](const std::filesystem::path& file) {
        return std::ranges::any_of(
            trace->files, [&](const std::filesystem::path& name) { return name.filename() == file.filename(); });
    };
    std::vector<std::filesystem::path> paths;
    std::ranges::copy_if(scenario.provenance.files, std::back_inserter(paths), isOfTheTrace);
    if (paths.empty()) { // Settings that were fed back as a file have only the names.
        paths.assign(trace->files.begin(), trace->files.end());
    }
    std::error_code unreadable;
    if (paths.empty() || !std::filesystem::exists(paths[0], unreadable)) {
        refuse("measured.options",
               "the project keeps one step, and its trace{} is no longer there. Open the trace again.",
               paths.empty() ? "" : " " + trace->files[0]);
    }
    Scenario base = scenario;
    std::erase_if(base.provenance.files, isOfTheTrace);
    std::erase_if(base.provenance.notes, [](const ImportNote& note) { return note.key == "measured.trace"; });
    Scenario result = layered(base, importTrace(paths, scenario, progress));
    const Json settings = writeSettings(scenario);
    for (const auto& [key, origin] : scenario.provenance.origins) {
        const bool isWhatIf = key.starts_with("parallel.") || key.starts_with("p2p.") || key == "order" ||
                              (key.starts_with("stages.") && result.stages);
        if (origin.isUser() && isWhatIf && !valueAt(settings, key).is_null()) {
            result = withSetting(result, key, valueAt(settings, key));
        }
    }
    return result;
}

} // namespace bubblescope
