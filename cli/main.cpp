#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>

#include "commands.hpp"
#include "core/process_limits.hpp"
#include "ranks.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::cli {
namespace {

constexpr int failed_run = 1;
constexpr int wrong_usage = 2;
constexpr std::uint64_t little_address_space = 1 << 30;

void clean_up_and_end(int signal) {
  remove_unfinished_outputs();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void prepare_process() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    if (std::signal(signal, clean_up_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);  // nohup.
  std::signal(SIGXFSZ, SIG_IGN);  // So that a write past the limit on file sizes gets a message.
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends it quietly, whatever the parent has set.
  // A closed standard stream must stay unusable, and not become the next file that is opened.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  // A run uses two streams, and each queue that the driver sets up beyond them delays its start.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", /*overwrite=*/0);
#ifdef __GLIBC__
  // Each thread's own heap would reserve 64 MiB.
  if (const auto left = detail::address_space_left(); left && *left < little_address_space)
    mallopt(M_ARENA_MAX, 1);
#endif
}

std::vector<std::unique_ptr<command>> all_commands() {
  std::vector<std::unique_ptr<command>> commands;
  for (const auto make :
       {make_group_command, make_count_command, make_describe_command, make_train_command,
        make_predict_command, make_plan_command, make_devices_command})
    commands.push_back(make());
  return commands;
}

}  // namespace
}  // namespace twinfold::cli

int main(int argc, char** argv) {
  using namespace twinfold::cli;
  prepare_process();
  try {
    run_command_line(argc, argv, all_commands());
    return EXIT_SUCCESS;
  } catch (const twinfold::usage_error& wrong) {
    join_ranks_to_fail({argv, argv + argc});
    return end_in_failure(wrong.what(), wrong_usage);
  } catch (const std::bad_alloc&) {
    return end_in_failure(
        "out of memory\n  Give a lower --memory or fewer --threads, or raise `ulimit -v`.",
        failed_run);
  } catch (const std::exception& failure) {
    return end_in_failure(failure.what(), failed_run);
  }
}
