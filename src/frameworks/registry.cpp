#include "frameworks/registry.h"

#include "base/text.h"

#include <algorithm>
#include <array>

namespace bubblescope {

const FrameworkFolder& megatronFolder();
const FrameworkFolder& nemoFolder();
const FrameworkFolder& primusFolder();
const FrameworkFolder& nanotronFolder();
const FrameworkFolder& mindFormersFolder();
const FrameworkFolder& sappFolder();
const FrameworkFolder& torchtitanFolder();
const FrameworkFolder& deepSpeedFolder();

std::span<const FrameworkFolder* const> frameworkFolders() {
    static const std::array all{&megatronFolder(),   &nemoFolder(),      &mindFormersFolder(), &sappFolder(),
                                &torchtitanFolder(), &deepSpeedFolder(), &primusFolder(),      &nanotronFolder()};
    return all;
}

FrameworkList frameworks() {
    static const auto all = [] {
        std::vector<const Framework*> list;
        for (const FrameworkFolder* folder : frameworkFolders()) {
            for (const Framework& framework : folder->frameworks) {
                list.push_back(&framework);
            }
        }
        return list;
    }();
    return all;
}

std::vector<std::string> frameworkNames(FrameworkList among) {
    std::vector<std::string> names;
    for (const Framework* framework : among) {
        names.emplace_back(framework->name);
    }
    return names;
}

const Framework& frameworkNamed(std::string_view name, FrameworkList among) {
    const auto found = std::ranges::find(among, lowerCase(trimmed(name)), &Framework::name);
    if (found == among.end()) {
        refuse("training.framework", "'{}' is not known. {}", excerpt(name), suggestion(name, frameworkNames(among)));
    }
    return **found;
}

const Framework* frameworkOf(const Scenario& scenario, FrameworkList among) {
    return scenario.training.framework ? &frameworkNamed(*scenario.training.framework, among) : nullptr;
}

std::vector<const ExportDialect*> exportDialects() {
    std::vector<const ExportDialect*> all;
    for (const FrameworkFolder* folder : frameworkFolders()) {
        for (const WritableFormat& format : folder->writable) {
            if (std::ranges::count(all, format.dialect) == 0) {
                all.push_back(format.dialect);
            }
        }
    }
    std::ranges::stable_partition(all, [](const ExportDialect* dialect) { return dialect->wholeText != nullptr; });
    return all;
}

const WritableFormat* writableFormatOf(const Importer& importer) {
    for (const FrameworkFolder* folder : frameworkFolders()) {
        if (const auto found = std::ranges::find(folder->writable, &importer, &WritableFormat::importer);
            found != folder->writable.end()) {
            return &*found;
        }
    }
    return nullptr;
}

const ExportDialect& exportDialectNamed(std::string_view key) {
    const auto all = exportDialects();
    const auto found = std::ranges::find(all, key, &ExportDialect::key);
    if (found == all.end()) {
        refuse("--to", "there is no export to '{}'.", excerpt(key));
    }
    return **found;
}

const ExportDialect& mostExpressiveDialect() {
    return *std::ranges::max(exportDialects(), {}, [](const ExportDialect* dialect) {
        return frameworkNamed(dialect->checkedAs).limits.recomputeByStage;
    });
}

LogFormats logFormats() {
    static const auto all = [] {
        std::vector<const LogFormat*> list;
        for (const FrameworkFolder* folder : frameworkFolders()) {
            list.insert(list.end(), folder->logs.begin(), folder->logs.end());
        }
        return list;
    }();
    return all;
}

} // namespace bubblescope
