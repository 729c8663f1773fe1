#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "arguments.hpp"
#include "describe.hpp"
#include "progress_bar.hpp"

namespace twinfold::cli {
namespace {

constexpr int failed_run = 1;
constexpr int wrong_usage = 2;

void say(const std::string& message) {
  std::fputs(("twinfold: " + message + "\n").c_str(), stderr);
}

void prepare_process() {
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends it quietly, whatever the parent has set.
  // A closed standard stream must stay unusable, and not become the next file that is opened.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  // A run uses two streams, and each queue that the driver sets up beyond them delays its start.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", /*overwrite=*/0);
}

void serve(const text_request& asked) {
  output destination;
  destination.write(asked.text);
  destination.commit();
}

void serve(const devices_request& /*asked*/) { serve(text_request{describe(find_devices())}); }

void serve(job_request asked) {
  progress_bar bar;
  asked.context.on_progress = [&bar](const progress& update) { bar.show(update); };
  const context ctx(asked.context);
  output destination(asked.output_path, asked.output_format);

  const auto* grouping = std::get_if<group_options>(&asked.job);
  report table = grouping != nullptr
                     ? group(std::move(asked.sources), *grouping, ctx)
                     : count(std::move(asked.sources), std::get<count_options>(asked.job), ctx);
  // A pipe's reader may well be writing to the same terminal.
  if (destination.is_terminal() || asked.output_path == "-") bar.close();
  table.write(std::move(destination));
  bar.close();

  if (const std::uint64_t rows = table.stats().bare_rows; rows != 0)
    say(fmt::format("skipped {} row{} with nothing but delimiters", rows, rows == 1 ? "" : "s"));
  if (asked.shows_statistics) std::fputs(describe(table.stats()).c_str(), stderr);
  // All is written. Taking down tables, threads and CUDA one by one would only delay the exit.
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace twinfold::cli

int main(int argc, char** argv) {
  using namespace twinfold::cli;
  prepare_process();
  try {
    std::visit([](auto asked) { serve(std::move(asked)); }, parse_arguments(argc, argv));
    return EXIT_SUCCESS;
  } catch (const twinfold::usage_error& wrong) {
    say(wrong.what());
    return wrong_usage;
  } catch (const std::bad_alloc&) {
    say("out of memory\n  The groups must fit in memory: use fewer key columns, or a larger "
        "machine.");
  } catch (const std::exception& failure) {
    say(failure.what());
  }
  return failed_run;
}
