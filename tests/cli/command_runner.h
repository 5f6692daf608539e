#pragma once

#include "cli/command_line.h"
#include "support/testing.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"

#include <QTemporaryDir>

#include <sstream>

namespace bubblescope::testing {

/// Runs commands on files in a folder of its own.
class CommandRunner {
public:
    using Arguments = std::vector<std::string>;

    struct Outcome {
        int code = 0;
        std::string out;
        std::string err;
    };

    static Outcome run(const Arguments& arguments, bool colour = false) {
        std::ostringstream out;
        std::ostringstream err;
        const int code = runCommandLine(arguments, {out, err, colour});
        return {code, out.str(), err.str()};
    }

    /// With --json. Throws if the command was refused.
    static Json json(Arguments arguments) {
        arguments.emplace_back("--json");
        const Outcome outcome = run(arguments);
        if (outcome.code != 0) {
            qWarning("%s", outcome.err.c_str());
        }
        return Json::parse(outcome.out);
    }

    [[nodiscard]] std::string path(const std::string& name) const { return m_folder.path().toStdString() + '/' + name; }

    std::string file(const std::string& name, std::string_view content) const { // NOLINT(modernize-use-nodiscard)
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        writeFileAtomically(path(name), content);
        return path(name);
    }

    [[nodiscard]] std::string bytes(const std::string& name) const { return readFileStart(path(name), 1 << 24); }

    [[nodiscard]] std::string pipeline() const {
        return file("pipeline.json",
                    R"({"name":"a\u001bcb","parallel":{"pp":4,"microbatches":8},"stages":{"forward":1}})");
    }

    [[nodiscard]] std::string smallModel() const {
        return file("job.json", R"({"model":"gpt2","training":{"seq_len":1024,"global_batch":8},
                                    "cluster":{"device":"a100-40g","devices":2}})");
    }

private:
    QTemporaryDir m_folder;
};

} // namespace bubblescope::testing
