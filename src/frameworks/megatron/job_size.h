#pragma once

#include "frameworks/megatron/megatron_args.h"

// What Slurm's and MPI's options say about the number of processes.
namespace bubblescope {

/// The job's size in a script's #SBATCH lines, as the variables that Slurm would set.
std::map<std::string, std::string> slurmVariablesOf(std::string_view script);

/// Gives the arguments the sizes that their launcher does not name, from the options of srun or mpirun in the command,
/// else from the #SBATCH lines.
void addJobSize(std::string_view script, std::string_view command, MegatronArgs& args);

} // namespace bubblescope
