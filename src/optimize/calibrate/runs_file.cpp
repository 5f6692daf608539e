#include "optimize/calibrate/runs_file.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "syntax/config_value.h"
#include "syntax/files.h"
#include "syntax/json/json_text.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

double measuredFigure(const ConfigValue& figure) {
    if (!figure || figure.number() <= 0) {
        refuse(figure.name(), "must be a number above 0.");
    }
    return figure.number();
}

MeasuredRun readRun(const Json& line) {
    const ConfigValue root(&line, "");
    const std::vector<ConfigValue> written = root["write"] ? root["write"].items() : std::vector<ConfigValue>();
    const ConfigValue scenario = written.size() == 1 ? written[0] : root["scenario"];
    if (!scenario || root["name"].text().empty()) {
        refuse("", "a run needs a name and a scenario.");
    }
    MeasuredRun run{root["name"].text(), {}, layered({}, scenario.json())};
    run.source = run.name.substr(0, run.name.find('-'));
    if (root["measured.memory_kind"].word() == "allocated") {
        run.allocatedMemory = measuredFigure(root["measured.peak_memory"]);
    }
    if (root["measured.last_rank_allocated"]) {
        run.lastRankMemory = measuredFigure(root["measured.last_rank_allocated"]);
    }
    run.outOfMemory = root["measured.out_of_memory"] && root["measured.out_of_memory"].json() == true;
    if (root["measured.step_time"] || !(run.outOfMemory || run.lastRankMemory || root["measured.peak_memory"])) {
        run.stepTime = measuredFigure(root["measured.step_time"]);
    }
    run.group = root["group"].text();
    return run;
}

} // namespace

std::vector<MeasuredRun> readRunsFile(const std::filesystem::path& path) {
    const std::string text = readTextFile(path);
    std::vector<MeasuredRun> runs;
    if (trimmed(text).starts_with('[') || trimmed(text).starts_with("{\n")) {
        refuse("", "{}: is one JSON value over several lines, or a list. Give one JSON object a line.", path.string());
    }
    int number = 0;
    for (const std::string_view line : splitAt(text, "\n")) {
        ++number;
        try {
            if (!trimmed(line).empty()) {
                runs.push_back(readRun(parseJson(line)));
            }
        } catch (const Refusal& refusal) {
            std::string cause = refusal.what();
            constexpr std::string_view ownLine = "line 1: "; // The parser saw this line alone.
            if (const std::size_t at = cause.find(ownLine); at != std::string::npos) {
                cause.erase(at, ownLine.size());
            }
            refuse("", "{}: line {}: {}", path.string(), number, cause);
        }
    }
    if (runs.empty()) {
        refuse("", "{}: holds no runs. Give one JSON object a line.", path.string());
    }
    return runs;
}

} // namespace bubblescope
