#include "frameworks/megatron/job_size.h"

#include "base/text.h"
#include "syntax/shell/shell_words.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

/// The options up to the program that they start, with their long names. MPI's -N is not Slurm's.
std::string withLongOptions(std::string_view line, bool isSlurm) {
    std::string options;
    for (const std::string_view word : splitAt(line, " \t\n")) {
        if (word.ends_with(".py") ||
            isOneOf(word.substr(word.rfind('/') + 1), {"python", "python3", "torchrun", "bash"})) {
            break;
        }
        if (isOneOf(word, {"-n", "-np", "--np"})) {
            options += "--ntasks ";
        } else if (isSlurm && (word.starts_with("-N") || word.starts_with("-n"))) {
            options += fmt::format("{} {} ", word[1] == 'N' ? "--nodes" : "--ntasks", word.substr(2));
        } else {
            options.append(word) += ' ';
        }
    }
    return options;
}

MegatronArgs batchOptionsOf(std::string_view script) {
    constexpr std::string_view directive = "#SBATCH";
    MegatronArgs options;
    for (auto at = script.find(directive); at != std::string_view::npos; at = script.find(directive, at + 1)) {
        if (at == 0 || script[at - 1] == '\n') {
            const std::string_view rest = script.substr(at + directive.size());
            options.addCommandLine(withLongOptions(rest.substr(0, rest.find_first_of("#\n")), true));
        }
    }
    return options;
}

/// Also the 8 of gpu:a100:8.
std::optional<std::int64_t> countInOption(const ConfigValue& option) {
    const std::string value = option.text();
    return parseInteger(splitAt(value, ":").back());
}

} // namespace

std::map<std::string, std::string> slurmVariablesOf(std::string_view script) {
    const MegatronArgs options = batchOptionsOf(script);
    std::map<std::string, std::string> variables;
    const auto copy = [&](const ConfigValue& option, std::initializer_list<const char*> names) {
        for (const char* name : names) {
            if (const auto count = countInOption(option)) {
                variables[name] = std::to_string(*count);
            }
        }
    };
    copy(options["--nodes"], {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"});
    copy(options["--ntasks"], {"SLURM_NTASKS", "SLURM_NPROCS"});
    copy(options["--ntasks-per-node"], {"SLURM_NTASKS_PER_NODE"});
    copy(options.firstOf({"--gpus-per-node", "--gres"}), {"SLURM_GPUS_PER_NODE", "SLURM_GPUS_ON_NODE"});
    return variables;
}

void addJobSize(std::string_view script, std::string_view command, MegatronArgs& args) {
    MegatronArgs options = batchOptionsOf(script);
    for (const std::string_view launcher : {"srun ", "mpirun ", "mpiexec "}) {
        if (const std::size_t at = command.find(launcher); at != std::string_view::npos) {
            options.addCommandLine(withLongOptions(command.substr(at), launcher == "srun "));
        }
    }
    const ConfigValue nodes = options["--nodes"];
    const ConfigValue tasks = options["--ntasks"];
    const ConfigValue tasksOfNode = options["--ntasks-per-node"];
    const bool startsItsOwn = static_cast<bool>(args.anyOf({"--nproc-per-node", "--num-gpus", "--world-size"}));
    // One task for each node means that the task starts a process for each device.
    if (!startsItsOwn && countInOption(tasks) > countInOption(nodes).value_or(1) && countInOption(tasksOfNode) != 1) {
        args.set("--world-size", tasks.json(), "the number of tasks");
        return;
    }
    if (options.has("--nodes") && !args.anyOf({"--nnodes", "--num-nodes", "--standalone"})) {
        args.set("--nnodes", countInOption(nodes) ? nodes.json() : "auto", "Slurm's --nodes");
    }
    const ConfigValue each =
        countInOption(tasksOfNode) > 1 ? tasksOfNode : options.firstOf({"--gpus-per-node", "--gres"});
    if (const auto count = countInOption(each); count && !startsItsOwn && (nodes || !options.has("--ntasks"))) {
        args.set("--nproc-per-node", *count, each.name());
    }
}

} // namespace bubblescope
