#include "project/exporting.h"

#include "base/text.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "optimize/express/nearest_plan.h"
#include "project/importers.h"
#include "project/read_back.h"
#include "setup/pricing_gaps.h"
#include "syntax/files.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

using TopicsOf = std::vector<Topic> (*)(const ExportPlan&);

bool holdsAPart(const ExportDialect& dialect) {
    return dialect.wholeText == nullptr;
}

/// Under the dialect's framework, unless it has one of that family or the file's own.
Scenario scenarioFor(const ExportDialect& dialect, Scenario scenario, const Framework* ofFile) {
    const Framework* own = frameworkOf(scenario);
    if (!holdsAPart(dialect) && (own == nullptr || (own != ofFile && (own->dialect == nullptr ||
                                                                      own->dialect->checkedAs != dialect.checkedAs)))) {
        scenario.training.framework = ofFile != nullptr ? ofFile->name : dialect.checkedAs;
        scenario.parallel.zeroEngine.reset();
        scenario.launch.reset();
    }
    return scenario;
}

/// Empty where the scenario is too incomplete to have them.
std::vector<Topic> topicsIfAny(TopicsOf topicsOf, const Scenario& scenario) {
    try {
        return topicsOf != nullptr ? topicsOf(exportPlanOf(scenario)) : std::vector<Topic>();
    } catch (const Refusal&) {
        return {};
    }
}

/// A file may lack an environment variable and still mean the same, so those are always among them.
std::vector<Assignment> settingsThatDiffer(std::vector<Topic> wanted, const std::vector<Topic>& present) {
    for (std::size_t index = 0; index < wanted.size() && index < present.size(); ++index) {
        if (wanted[index] == present[index] && (wanted[index].empty() || !wanted[index][0].name.starts_with('$'))) {
            wanted[index].clear();
        }
    }
    return joined(wanted);
}

void judge(FrameworkSettings& settings, const Scenario& read, const Scenario& original, const Progress& progress) {
    const ReadBack back = compareReadBack(read, original, progress);
    const TopicsOf topics = settings.dialect->topics;
    settings.stepTime = back.stepTime;
    if (!back.hasSameFigures && !settings.notes.empty()) {
        settings.notes.push_back(warning("", "The nearest plan follows. It cannot be simulated, so it has no step "
                                             "time; inspect shows what is missing."));
    }
    Scenario meant = settings.scenario;
    meant.launch = read.launch;
    settings.isExact =
        back.launches &&
        (back.hasSameFigures ? *back.hasSameFigures
                             : settings.notes.empty() && topicsIfAny(topics, read) == topicsIfAny(topics, meant));
    if (back.hasSameFigures == false && !original.training.framework && !holdsAPart(*settings.dialect) &&
        costSourceOf(original) == CostSource::Model) {
        settings.notes.push_back(warning("training.framework",
                                         "The scenario names no framework, so it was not priced as {} runs it.",
                                         settings.dialect->name));
    }
    settings.notes.insert(settings.notes.end(), back.notes.begin(), back.notes.end());
    if (const std::string leftOut = namesLeftOut(original); !leftOut.empty()) {
        settings.notes.push_back(warning("unpriced", "The plan was priced without {}.", leftOut));
    }
}

std::string headingOf(const FrameworkSettings& settings, const ExportPlan& plan) {
    std::string text = fmt::format("# For {} {}, on {}.\n", settings.dialect->name, settings.dialect->version,
                                   counted(plan.layout.devices(), "device"));
    for (const Diagnostic& note : settings.notes) {
        text += fmt::format("# {}\n", fmt::join(splitAt(note.message, "\r\n"), " "));
    }
    return plan.stages.empty() ? text + "# The costs know no layers, so there is no layer split or recompute here.\n"
                               : text;
}

FrameworkSettings writtenInto(const Scenario& scenario, const Source& source, const Progress& progress) {
    const Importer& importer = importerOf(source);
    const WritableFormat* format = writableFormatOf(importer);
    if (format == nullptr) {
        refuse("", "no job is launched with a file of this kind ({}). Give the launch script or the training config.",
               importer.name);
    }
    const ExportDialect& dialect = *format->dialect;
    Scenario job = scenario;
    job.launch.reset();
    const auto readAs = [&](const std::string& text) {
        return readForJob(job, source.path(), text, holdsAPart(dialect));
    };
    const Scenario present = readAs(source.text());

    FrameworkSettings adapted{.dialect = &dialect};
    Scenario wanted = scenarioFor(dialect, scenario, frameworkOf(present));
    wanted.launch = present.launch;
    const ExportPlan plan = nearestPlanIn(dialect, wanted, adapted.notes, progress);
    adapted.scenario = plan.scenario;
    const std::vector<Assignment> ofModel =
        settingsThatDiffer(topicsIfAny(dialect.modelTopics, plan.scenario), topicsIfAny(dialect.modelTopics, present));
    if (present.launch && *present.launch->otherRelease) {
        adapted.notes.push_back(
            warning("launch", "The file is for a fork or another release. Its new settings are those of {} {}.",
                    dialect.name, dialect.version));
    }

    // First only what differs. If that is not enough, the file says something in a way that does not suit the plan.
    std::optional<FrameworkSettings> smallest;
    for (const std::vector<Topic>& kept : {topicsIfAny(dialect.topics, present), std::vector<Topic>()}) {
        std::vector<Assignment> edits = settingsThatDiffer(dialect.topics(plan), kept);
        edits.insert(edits.end(), ofModel.begin(), ofModel.end());
        FrameworkSettings settings = adapted;
        try {
            settings.text = format->edited(source, edits, scenario.provenance.variables);
        } catch (const Refusal&) {
            if (!smallest) {
                throw;
            }
            break;
        }
        judge(settings, readAs(settings.text), scenario, progress);
        if (settings.isExact || (smallest && settings.notes.size() < smallest->notes.size())) {
            return settings;
        }
        smallest = smallest.value_or(settings);
    }
    return smallest.value_or(adapted);
}

} // namespace

FrameworkSettings exportSettings(const Scenario& scenario, const ExportDialect& dialect, ExportForm form,
                                 const Progress& progress) {
    if (dialect.ofRelease != nullptr && &dialect.ofRelease(scenario) != &dialect) {
        return exportSettings(scenario, dialect.ofRelease(scenario), form, progress);
    }
    requirePriced(scenario);
    const bool isComplete = form == ExportForm::Complete;
    if (isComplete && holdsAPart(dialect)) {
        refuse("--complete", "a {} file holds only a part of a job. Use --into with your own, or leave this out.",
               dialect.name);
    }
    FrameworkSettings settings{.dialect = &dialect};
    Scenario job = scenarioFor(dialect, scenario, nullptr);
    if (isComplete && job.launch) {
        job.launch->pricedOptions.clear();
        job.launch->otherRelease.reset();
    }
    const ExportPlan plan = nearestPlanIn(dialect, job, settings.notes, progress);
    settings.scenario = plan.scenario;
    const std::vector<Assignment> all = joined(dialect.topics(plan));
    settings.text = (isComplete ? dialect.wholeText : dialect.text)(plan, all);

    // Pasted settings meet the rest of the user's file. A whole file stands alone.
    Scenario around = plan.scenario;
    mendLaunch(around, frameworkOf(around));
    if (isComplete) {
        around.launch.reset();
    }
    const std::string readable = dialect.readableText != nullptr ? dialect.readableText(all) : settings.text;
    judge(settings, readForJob(around, "the export", readable, holdsAPart(dialect)), scenario, progress);
    if (dialect.takesComments) {
        settings.text.insert(settings.text.starts_with("#!") ? settings.text.find('\n') + 1 : 0,
                             headingOf(settings, plan));
    }
    return settings;
}

FrameworkSettings exportInto(const Scenario& scenario, const std::filesystem::path& path, const std::string& text,
                             const Progress& progress) {
    requirePriced(scenario);
    exportPlanOf(scenario); // Its refusals are not the file's.
    try {
        return writtenInto(scenario, {path, text}, progress);
    } catch (const Refusal& refusal) {
        const std::string name = validUtf8(path.string());
        if (std::string_view(refusal.what()).starts_with(name)) {
            throw;
        }
        refuse("", "{}: {}", name, refusal.what());
    }
}

std::vector<std::filesystem::path> launchFilesOf(const Scenario& scenario) {
    std::vector<std::filesystem::path> files(scenario.provenance.files.rbegin(), scenario.provenance.files.rend());
    std::erase_if(files, [](const std::filesystem::path& path) {
        try {
            return writableFormatOf(importerOf({path, readTextFile(path)})) == nullptr;
        } catch (const Refusal&) {
            return true;
        }
    });
    return files;
}

} // namespace bubblescope
