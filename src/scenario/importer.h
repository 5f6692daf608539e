#pragma once

#include "scenario/patch.h"
#include "syntax/source.h"

namespace bubblescope {

struct ImportContext {
    /// What all the layers gave on a first reading, for a file that needs another's layer or device count.
    /// It is empty on that first reading, which must not refuse for want of it.
    Scenario whole;
    std::map<std::string, std::string> variables; ///< For launch scripts.
};

/// One format. Its file defines one of these, and its framework's folder or project/importers.cpp lists it.
struct Importer {
    std::string_view name;
    bool (*recognises)(const Source&) = nullptr;
    /// One patch for each plan in the file. The loader adds the file's name to a refusal.
    std::vector<Patch> (*read)(const Source&, const ImportContext&) = nullptr;
    bool usesOtherLayers = false;
    bool givesModelOnly = false;
    bool isLastResort = false; ///< It is asked after all others, only to say what the file lacks.
};

} // namespace bubblescope
