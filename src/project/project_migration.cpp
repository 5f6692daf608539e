#include "project/project_migration.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "project/loader.h"
#include "project/reloading.h"
#include "project/sources.h"
#include "syntax/file_identity.h"

#include <algorithm>

namespace bubblescope {
namespace {

void listVariablesAskedFor(ImportNote& note) {
    constexpr std::string_view option = "--env ";
    std::string_view rest = note.message;
    for (auto at = rest.find(option); at != std::string_view::npos; at = rest.find(option)) {
        rest.remove_prefix(at + option.size());
        note.variables.emplace_back(rest.substr(0, rest.find('=')));
    }
}

/// Version 1 told from a value's origin what is now a key.
void deriveKeysFromOrigins(Scenario& scenario) {
    auto& origins = scenario.provenance.origins;
    const auto cameFrom = [&](const std::string& key, std::string_view spelling) {
        return origins.contains(key) && origins.at(key).spelling.find(spelling) != std::string::npos;
    };
    for (const auto& [spelling, engine] : {std::pair{"zero_optimization", ZeroEngine::DeepSpeed},
                                           {"--use-torch-fsdp2", ZeroEngine::TorchFsdp2},
                                           {"use_torch_fsdp2", ZeroEngine::TorchFsdp2},
                                           {"model.fsdp", ZeroEngine::TorchFsdp2},
                                           {"--data-parallel-sharding-strategy", ZeroEngine::MegatronFsdp},
                                           {"data_parallel_sharding_strategy", ZeroEngine::MegatronFsdp},
                                           {"train.accelerator", ZeroEngine::HyperParallel}}) {
        if (cameFrom("parallel.zero_stage", spelling)) {
            scenario.parallel.zeroEngine = engine;
            origins["parallel.zero_engine"] = origins.at("parallel.zero_stage");
        }
    }
    if (cameFrom("model.mtp_layers", "model_config.mtp_depth")) {
        scenario.training.offsetsCountMtp = true;
        origins["training.offsets_count_mtp"] = origins.at("model.mtp_layers");
    }
}

/// Version 1 gave figures beside a warning of what they left out. The warning starts "file: name".
void deriveUnpricedFromNotes(Scenario& scenario) {
    std::erase_if(scenario.provenance.notes, [&](const ImportNote& note) {
        const auto says = [&](std::string_view words) { return note.message.find(words) != std::string::npos; };
        const bool isOtherSchedule = says("chooses a schedule of") || says("Add that CSV");
        if (note.severity == Severity::Error ||
            !(says("is not modelled") || says("are not modelled") || says("is read as a Llama") || isOtherSchedule)) {
            return false;
        }
        const std::string finding = note.message.substr(std::min(note.message.find(": "), note.message.size() - 2) + 2);
        const std::string name = says("is read as a Llama") ? "model_type" : finding.substr(0, finding.find(' '));
        const bool ofModel = note.key.starts_with("model.");
        scenario.unpriced.push_back({name == "the" ? "tower" : name, finding,
                                     isOtherSchedule ? note.key
                                     : ofModel       ? "model"
                                                     : ""});
        return true;
    });
}

/// A colleague's copy has its sources beside it, not under the author's home.
void lookForSourcesBeside(Scenario& scenario, const std::filesystem::path& folder) {
    renameSources(scenario, [&](const std::filesystem::path& source) {
        std::error_code unreadable;
        std::filesystem::path tail = source.filename();
        for (auto above = source.parent_path(); !std::filesystem::exists(source, unreadable) && above.has_filename();
             above = above.parent_path()) {
            if (std::filesystem::exists(folder / tail, unreadable)) {
                return sourceName(folder / tail);
            }
            tail = above.filename() / tail;
        }
        return source.string();
    });
}

/// Nothing where a file is gone or refused, or is a trace, which takes too long to read unasked.
std::optional<Scenario> asItsFilesGiveIt(const Scenario& scenario) {
    const auto isThere = [](const std::string& file) { return digestOfSource(file).has_value(); };
    const auto& files = scenario.provenance.files;
    const auto isProject = [](const std::string& file) { return isProjectFile(file); };
    if (files.empty() || (scenario.measured && scenario.measured->trace) || !std::ranges::all_of(files, isThere) ||
        std::ranges::any_of(files, isProject)) {
        return std::nullopt;
    }
    try {
        return reloaded(scenario);
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

/// Without the script, nothing shows which values a setting comes from. Only a size is surely no secret.
void withholdAllButSizes(Provenance& provenance) {
    constexpr std::int64_t largestSize = 1 << 22;
    std::erase_if(provenance.variables, [&](const auto& variable) {
        const bool isSize = parseInteger(variable.second).value_or(largestSize + 1) <= largestSize;
        if (!isSize) {
            provenance.withheld.push_back(variable.first);
        }
        return !isSize;
    });
}

} // namespace

void migrateFromVersion1(Scenario& scenario, const std::filesystem::path& folder) {
    Provenance& provenance = scenario.provenance;
    std::ranges::for_each(provenance.notes, listVariablesAskedFor);
    deriveKeysFromOrigins(scenario);
    deriveUnpricedFromNotes(scenario);
    lookForSourcesBeside(scenario, folder);
    const bool hasTrace = scenario.measured && scenario.measured->trace;
    if (hasTrace) {
        for (std::string& name : scenario.measured->trace->files) {
            name = name.starts_with('/') ? std::filesystem::path(sourceName(name)).filename().string() : name;
        }
        for (const std::string& file : provenance.files) {
            provenance.digests[file] = digestOfSource(file).value_or("");
        }
    }
    const std::optional<Scenario> fresh = asItsFilesGiveIt(scenario);
    if (!fresh) {
        withholdAllButSizes(provenance);
        return;
    }
    // This release finds unpriced settings that the last passed over.
    for (const Unpriced& found : fresh->unpriced) {
        if (std::ranges::count(scenario.unpriced, found.name, &Unpriced::name) == 0) {
            scenario.unpriced.push_back(found);
        }
    }
    provenance.variables = fresh->provenance.variables;
    provenance.withheld = fresh->provenance.withheld;
    // Names follow files and folders. Any other difference leaves the files without checksums, as changed ones.
    if (std::ranges::all_of(changedKeys(scenario, *fresh), [](const std::string& key) {
            return key == "name" || key == "model.name" || key == "unpriced";
        })) {
        provenance.digests = fresh->provenance.digests;
    }
}

} // namespace bubblescope
