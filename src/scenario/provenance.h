#pragma once

#include "base/diagnostic.h"
#include "scenario/field.h"
#include "scenario/origin.h"

#include <map>

namespace bubblescope {

constexpr EnumNames<2> enumNames(Severity) {
    return {"error", "warning"};
}

/// What an importer found in its file. It lapses when its key gets another value, or comes from another file.
struct ImportNote {
    Severity severity = Severity::Warning;
    std::string key;
    std::string message;
    std::vector<std::string> variables;

    static constexpr void fields(auto& self, auto& field) {
        field("severity", self.severity, "error: the file would not launch. warning: something is doubtful.");
        field("key", self.key, "The scenario key concerned.");
        field("message", self.message, "The cause and the remedy.");
        field("variables", self.variables, "The launch script's variables that it asks for.");
    }
    bool operator==(const ImportNote&) const = default;
};

/// Where a scenario came from. It never changes a figure.
struct Provenance {
    std::vector<std::string> files;
    std::map<std::string, std::string> digests;
    std::map<std::string, std::string> variables;
    std::vector<std::string> withheld;
    std::map<std::string, Origin> origins;
    std::vector<ImportNote> notes;

    static constexpr void fields(auto& self, auto& field) {
        field("files", self.files, "The files that were layered, in order. A project names them relative to itself.");
        field("digests", self.digests, "For each of them, and each file that it sources, a checksum of what was read.");
        field("variables", self.variables, "The values of a launch script's variables that a setting comes from.");
        field("withheld", self.withheld, "Variables that are known to be set, but whose values are not kept.");
        field("origins", self.origins, "For each dotted key, 'file: key' or 'user'.");
        field("notes", self.notes, "What the importers found.");
    }
    bool operator==(const Provenance&) const = default;
};

} // namespace bubblescope
