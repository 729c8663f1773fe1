#include "table_command.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/context_state.hpp"
#include "core/text.hpp"
#include "formats/bytes/destination.hpp"
#include "progress_bar.hpp"
#include "ranks.hpp"
#include "table_output.hpp"
#include "terminal.hpp"

namespace twinfold::cli {
namespace {

std::size_t parse_size(std::string_view flag, std::string_view text) {
  const std::optional<std::size_t> size = detail::parse_size(text);
  if (!size) throw_bad_value(flag, text, "a number of bytes, like 4096, 64K, 8M or 1.5G");
  return *size;
}

std::string as_table(const statistics& stats) {
  const auto line = [](const auto&... cells) {
    return fmt::format("{:<8} {:<6} {:>8} {:>14} {:>13} {:>13} {:>12}\n", cells...);
  };
  std::string text = line("phase", "device", "seconds", "bytes", "records", "pairs", "groups");
  for (const phase_statistics& each : stats.phases) {
    const auto shown = [&](std::uint64_t count) {
      return count == 0 && each.phase != "map" ? "-" : std::to_string(count);
    };
    text += line(each.phase, each.device == device::gpu ? "gpu" : "cpu",
                 fmt::format("{:.3f}", each.seconds), shown(each.bytes), shown(each.records),
                 shown(each.pairs), shown(each.groups));
  }
  for (const std::string& source : stats.detected) text += fmt::format("read {}\n", source);
  if (!stats.gpu_problem.empty())
    text += fmt::format("the CPU went on alone: {}\n", stats.gpu_problem);
  return text;
}

/// Once it has freed a block of some size, glibc keeps those for each thread, up to 32 MiB. The
/// setting is the whole process's, so the library leaves it alone.
void limit_what_the_heap_keeps([[maybe_unused]] const detail::memory_budget& budget) {
#ifdef __GLIBC__
  const std::size_t largest = std::max(budget.longest_usual_entry(), std::size_t{1} << 20);
  if (largest >= 32 << 20) return;
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(largest));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * largest));
#endif
}

}  // namespace

void table_command::add_order_options(option_adder& writing, output_options shown) {
  is_sharded_ = &shown.sharded;
  writing.value("--sort", "COLS", "Order by these output columns, each with :desc for descending",
                [shown](const std::string& columns) { shown.sort.push_back(columns); });
  const auto add_row_count = [&](const char* flag, const char* help,
                                 std::optional<std::uint64_t>& rows) {
    writing.value(flag, "N", help, [flag, &rows](const std::string& text) {
      rows = parse_number<std::uint64_t>(flag, text, 0, "a number of rows");
    });
  };
  add_row_count("--limit", "Keep the first N rows", shown.limit);
  add_row_count("--top", "Keep the N largest by the first aggregate", shown.top);
  writing.value("--round", "N", "Round to N places, ties away from zero",
                [shown](const std::string& text) {
                  shown.round = parse_number("--round", text, 0U, "a number of places, from 0");
                });
}

void table_command::add_common_options(CLI::App& parser, std::optional<output_options> shown) {
  add_file_arguments(parser, "Files or folders, read as one input; none, or -, is standard input",
                     files_);

  option_adder writing(parser, "Output");
  writing.output_path(output_path_);
  add_format_option(writing, format_);
  if (shown) add_order_options(writing, *shown);

  option_adder running(parser, "Running (the result is the same)");
  running.choice<device>("--device",
                         {{"auto", device::automatic},
                          {"cpu", device::cpu},
                          {"gpu", device::gpu},
                          {"both", device::both}},
                         "auto (the default) adds a GPU where that is faster", context_.device);
  running.threads(context_.threads);
  running.value("--gpu-share", "PART", "Fix the GPU's part of the input, from 0 to 1",
                [&](const std::string& text) {
                  context_.gpu_share =
                      parse_number("--gpu-share", text, 0.0, "a number from 0 to 1");
                });
  const auto add_size = [&](const char* flag, const char* help, std::size_t& size) {
    running.value(flag, "BYTES", help,
                  [flag, &size](const std::string& text) { size = parse_size(flag, text); });
  };
  add_size("--memory", "Spill to disk past this, like 2G; by default 75% of what may be used",
           context_.memory);
  add_size("--gpu-memory", "The same for the GPU, which then hands over to the host",
           context_.gpu_memory);
  running.value("--temp-dir", "FOLDER", "Where to spill; by default TMPDIR or /tmp",
                [&](const std::string& folder) { context_.temp_dir = folder; });
  add_mpi_option(running, may_join_);
  add_size("--chunk-size", "What a worker takes at a time, like 64K", context_.chunk_size);
  running.flag("--stats", "Show each phase, device and file on standard error",
               [&] { shows_statistics_ = true; });
}

void table_command::run() {
  context_.ranks = join_ranks(may_join_);
  communicator& ranks = detail::or_alone(context_.ranks);
  const bool speaks = ranks.rank() == 0;
  if (output_path_ == "-" && !format_) format_ = default_format(ranks.size() > 1);
  const bool is_sharded =
      is_sharded_ != nullptr && (*is_sharded_ = detail::names_folder(output_path_));

  progress_bar bar;
  if (speaks) context_.on_progress = [&bar](const progress& update) { bar.show(update); };
  std::optional<context> ctx;
  std::optional<output> destination;
  detail::fail_together(ranks, [&] {
    ctx.emplace(context_);
    // A rank that writes nothing needs no format.
    speaks || is_sharded ? destination.emplace(output_path_, format_) : destination.emplace();
    check(*destination);
  });
  limit_what_the_heap_keeps(detail::context_state::of(*ctx).budget());

  if (files_.empty() && ranks.size() == 1 && isatty(STDIN_FILENO) != 0)
    say("no file was given, so it waits for standard input. End that with Ctrl-D, or stop with "
        "Ctrl-C.");
  if (files_.empty()) files_.emplace_back("-");
  report table = make_report({files_.begin(), files_.end()}, *ctx);
  // A pipe's reader may well be writing to the same terminal.
  if (destination->is_terminal() || output_path_ == "-") bar.close();
  write(table, std::move(*destination), speaks);
  bar.close();

  if (speaks) say_what_was_left_out(table.stats());
  if (speaks && shows_statistics_) std::fputs(as_table(table.stats()).c_str(), stderr);
  leave_ranks();
  // All is written. Taking down tables, threads and CUDA one by one would only delay the exit.
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace twinfold::cli
