// A process that mpirun or srun has started. This is for the command: the library never looks.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>

#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// The tasks that a launcher has started, by its variables; 1 where there is no launcher.
std::size_t launched_tasks();

/// This process as one of those tasks. MPI runs until it is destroyed, which all ranks must do.
class launch {
 public:
  virtual ~launch() = default;

  virtual communicator& ranks() = 0;

  /// Ends all ranks with `status`, whatever the others are doing. Of those that come here at about
  /// the same time, only the lowest calls `tell`.
  [[noreturn]] virtual void fail(int status, const std::function<void()>& tell) = 0;
};

/// Starts MPI. Throws usage_error in a build without it, or where it finds other than `tasks`.
std::unique_ptr<launch> join_launch(std::size_t tasks);

}  // namespace twinfold::detail
