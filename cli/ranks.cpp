#include "ranks.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "cluster/launch.hpp"
#include "cluster/mpi_library.hpp"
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

void join_ranks_to_fail(std::span<const char* const> arguments) {
  const std::vector<std::string_view> words(arguments.begin(), arguments.end());
  const auto has = [&](std::initializer_list<std::string_view> wanted) {
    return !std::ranges::search(words, wanted).empty();
  };
  const std::string_view command = words.size() > 1 ? words[1] : "";
  if (has_chosen || command == "plan" || command == "devices") return;
  try {
    join_ranks(!has({"--mpi", "off"}) && !has({"--mpi=off"}));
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
