#pragma once

#include "project/outputs.h"

#include <CLI/App.hpp>

#include <functional>
#include <map>
#include <vector>

namespace bubblescope {

/// A command's options that name files to write, and --force.
class OutputFiles {
public:
    /// An option, and what makes its file's content from the path. It is called only if the option was given.
    using Maker = std::pair<std::string, std::function<std::string(const std::filesystem::path&)>>;

    CLI::Option* add(CLI::App& command, const std::string& option, OutputKind kind, const std::string& typeName,
                     const std::string& help);
    /// Empty when the option was not given.
    [[nodiscard]] const std::string& operator[](const std::string& option) const { return m_files.at(option).path; }

    /// Refuses an output that would lose a file. Call it before the work, so that none is done in vain.
    void protect(std::vector<std::filesystem::path> inputs);
    /// For a file that the user asked to have rewritten.
    void force() { m_isForced = true; }
    /// Whether the option names one of the inputs.
    [[nodiscard]] bool updatesInput(const std::string& option) const;

    /// Writes all the files or none.
    void write(const std::vector<Maker>& makers) const;

private:
    struct File {
        OutputKind kind = OutputKind::Project;
        std::string path;
    };

    void refuseLosses() const;

    std::map<std::string, File> m_files;
    std::vector<std::filesystem::path> m_inputs;
    bool m_isForced = false;
};

} // namespace bubblescope
