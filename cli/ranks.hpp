// What the command does under mpirun or srun.
#pragma once
#include <span>
#include <string>

#include "command_line.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::cli {

/// Adds --mpi.
void add_mpi_option(option_adder& add, bool& may_join);

/// Under a launcher with several tasks, joins them and returns the ranks; otherwise null. From
/// then on, the process must end through `leave_ranks` or `end_in_failure`.
communicator* join_ranks(bool may_join);

/// Has the ranks meet where the command line is wrong, so that they say so once. It does nothing
/// for a command that ranks do not share, or with --mpi off.
void join_ranks_to_fail(std::span<const char* const> arguments);

/// All ranks call this when they have succeeded.
void leave_ranks();

/// Says `message`, once for all ranks, and returns `status` or ends them all with it.
int end_in_failure(const std::string& message, int status);

}  // namespace twinfold::cli
