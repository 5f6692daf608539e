#include "cli/output_files.h"

#include "base/diagnostic.h"
#include "syntax/atomic_write.h"

#include <algorithm>

namespace bubblescope {

CLI::Option* OutputFiles::add(CLI::App& command, const std::string& option, OutputKind kind,
                              const std::string& typeName, const std::string& help) {
    if (m_files.empty()) {
        command.add_flag("--force", m_isForced, "Let an output replace a file that Bubblescope did not write");
    }
    File& file = m_files[option] = {kind};
    return command.add_option(option, file.path, help)->type_name(typeName);
}

void OutputFiles::protect(std::vector<std::filesystem::path> inputs) {
    m_inputs = std::move(inputs);
    refuseLosses();
}

bool OutputFiles::updatesInput(const std::string& option) const {
    return std::ranges::any_of(m_inputs, [&](const std::filesystem::path& input) {
        std::error_code missing;
        return std::filesystem::equivalent(input, (*this)[option], missing);
    });
}

void OutputFiles::refuseLosses() const {
    for (const auto& [option, file] : m_files) {
        if (const auto objection = m_isForced ? std::nullopt : objectionToReplacing(file.path, file.kind, m_inputs)) {
            refuse(option, "would overwrite {}, which {}. Give the output another name, or add --force.", file.path,
                   *objection);
        }
    }
}

void OutputFiles::write(const std::vector<Maker>& makers) const {
    std::vector<std::pair<std::filesystem::path, std::string>> files;
    for (const auto& [option, make] : makers) {
        if (const std::string& path = (*this)[option]; !path.empty()) {
            files.emplace_back(path, make(path));
        }
    }
    refuseLosses();
    writeFilesAtomically(files);
}

} // namespace bubblescope
