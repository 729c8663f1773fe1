#include "ranks.hpp"

#include <algorithm>
#include <memory>
#include <thread>

#include "cluster/launch.hpp"
#include "cluster/mpi_library.hpp"
#include "core/cpu_limit.hpp"
#include "terminal.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::cli {
namespace {

std::unique_ptr<detail::launch> joined;
bool has_chosen = false;

}  // namespace

void add_mpi_option(option_adder& add, bool& may_join) {
  add.choice<bool>("--mpi", {{"auto", true}, {"off", false}},
                   "off runs each task of mpirun or srun alone", may_join);
}

communicator* join_ranks(bool may_join) {
  has_chosen = true;
  const std::size_t tasks = detail::launched_tasks();
  if (!may_join || tasks == 1) return nullptr;
  joined = detail::join_launch(tasks);
  return &joined->ranks();
}

// A launcher that has bound the ranks has already given each its share, or less.
unsigned threads_for_rank(const communicator& ranks) {
  const unsigned of_node =
      detail::cgroup_core_quota("/").value_or(std::thread::hardware_concurrency());
  return std::clamp(of_node / static_cast<unsigned>(ranks.size_on_node()), 1U,
                    detail::usable_cores());
}

void join_ranks_to_fail(std::span<const char* const> arguments) {
  const auto has = [&](std::string_view word) {
    return std::ranges::find(arguments, word) != arguments.end();
  };
  const std::string_view command = arguments.size() > 1 ? arguments[1] : "";
  if (has_chosen || (command != "train" && command != "predict") || detail::mpi_library().empty())
    return;
  try {
    join_ranks(!has("off") && !has("--mpi=off"));
  } catch (const usage_error&) {
    return;  // Each task then speaks for itself.
  }
}

void leave_ranks() { joined.reset(); }

int end_in_failure(const std::string& message, int status) {
  if (joined) joined->fail(status, [&] { say(message); });
  say(message);
  return status;
}

}  // namespace twinfold::cli
