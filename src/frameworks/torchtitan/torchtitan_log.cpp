#include "base/text.h"
#include "frameworks/torchtitan/torchtitan_files.h"

namespace bubblescope {
namespace {

bool endsJson(std::string_view line) {
    return line.starts_with('}');
}

/// Python indents every line but the last.
std::string jsonLine(std::string_view line) {
    const std::string_view text = trimmed(line);
    const std::string_view word = text.substr(0, text.size() - (text.ends_with(',') ? 1 : 0));
    const bool isJson = text.starts_with('"') || parseNumber(word) || word == "true" || word == "false" ||
                        word == "null" || (!word.empty() && word.find_first_not_of("[]{}") == std::string_view::npos);
    return endsJson(line) ? "}" : std::string(line.starts_with("  ") && isJson ? line : "");
}

} // namespace

const LogFormat& torchtitanLog() {
    static const LogFormat format{.opening = "Running with configs: {",
                                  .firstLines = {R"(  "job": {)", R"(  "model_spec": {)"},
                                  .preamble = "{\n",
                                  .settingIn = jsonLine,
                                  .isLast = endsJson,
                                  .marks = {{"tps:", Logged::TokensPerSecond, 1, "step:"},
                                            {"wps:", Logged::TokensPerSecond, 1, "step:"},
                                            {" memory:", Logged::ReservedGib, 1, "loss:"},
                                            {"dp_shard=", Logged::Shards, 1, "device mesh"},
                                            {"dp_replicate=", Logged::Replicas, 1, "device mesh"}}};
    return format;
}

} // namespace bubblescope
