#include "cli/option_checks.h"

#include "base/text.h"
#include "formats/loader.h"

#include <algorithm>
#include <filesystem>

namespace bubblescope {
namespace {

bool namesFile(const CLI::Option* option, const std::string& path) {
    return option != nullptr && std::ranges::any_of(option->results(), [&](const std::string& named) {
               std::error_code missing;
               return std::filesystem::equivalent(named, path, missing);
           });
}

/// Whether the input at `path` is of the kind that the option writes, so that writing there updates it.
bool updatesInPlace(const CLI::App& command, const std::string& option, const std::string& path) {
    if (option == "--save") {
        return isProjectFile(path);
    }
    if (option.starts_with("--order")) {
        return lowerCase(path).ends_with(".csv");
    }
    if (option == "--profile") {
        // A profile is only ever laid over another file.
        std::error_code missing;
        const auto& files = command.get_option("files")->results();
        return !files.empty() && !std::filesystem::equivalent(files.front(), path, missing) &&
               !namesFile(command.get_option("--run"), path);
    }
    return namesFile(command.get_option_no_throw("--into"), path);
}

} // namespace

CLI::Validator numberWithin(double least, double most) {
    return {[=](const std::string& text) {
                const auto number = parseNumber(text);
                return number && *number >= least && *number <= most
                           ? std::string()
                           : fmt::format("must be a number from {} to {}, with a point for decimals, not '{}'.", least,
                                         most, excerpt(text));
            },
            fmt::format("{} to {}", least, most)};
}

void refuseOutputOverInput(const CLI::App& command) {
    const auto inputs = command.get_options(
        [](const CLI::Option* option) { return option->get_positional() || option->get_type_name() == "FILE"; });
    const auto outputs = command.get_options([](const CLI::Option* option) {
        return option->get_type_name().starts_with("OUT") || option->get_name() == "--profile";
    });
    for (const CLI::Option* output : outputs) {
        for (const std::string& path : output->results()) {
            if (std::ranges::any_of(inputs, [&](const CLI::Option* input) { return namesFile(input, path); }) &&
                !updatesInPlace(command, output->get_name(), path)) {
                refuse(output->get_name(), "would overwrite the input {}. Give the output another name.", path);
            }
        }
    }
}

} // namespace bubblescope
