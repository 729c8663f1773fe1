#include "ranks.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <memory>
#include <vector>

#include "cluster/launch.hpp"
#include "cluster/mpi_library.hpp"
#include "core/descriptor.hpp"
#include "terminal.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::cli {
namespace {

std::unique_ptr<detail::launch> joined;
bool has_chosen = false;

/// Says a message if the process ends while this lives. MPI ends a process in which it cannot
/// start, and runs no handler, so a child watches for that.
class last_words {
 public:
  explicit last_words(const std::string& message) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    const detail::descriptor watched(ends[0]);
    alive_ = detail::descriptor(ends[1]);
    watcher_ = fork();
    if (watcher_ != 0) return;
    alive_.close();
    std::signal(SIGTERM, SIG_IGN);  // The launcher may be quicker to end the job.
    for (char byte = 0; read(watched.get(), &byte, 1) < 0 && errno == EINTR;) continue;
    say(message);
    std::_Exit(EXIT_FAILURE);
  }
  last_words(const last_words&) = delete;

  ~last_words() {
    if (watcher_ <= 0) return;
    kill(watcher_, SIGKILL);
    waitpid(watcher_, nullptr, 0);
  }

 private:
  detail::descriptor alive_;
  pid_t watcher_ = -1;
};

}  // namespace

void add_mpi_option(option_adder& add, bool& may_join) {
  add.choice<bool>("--mpi", {{"auto", true}, {"off", false}},
                   "off runs each task of mpirun or srun alone", may_join);
}

communicator* join_ranks(bool may_join) {
  has_chosen = true;
  const std::size_t tasks = detail::launched_tasks();
  if (!may_join || tasks == 1) return nullptr;
  const last_words unless_started(
      "MPI could not start\n  A task can start it only once, and only under its own launcher. "
      "Launch each command by itself, or give --mpi off to run each task alone.");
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
