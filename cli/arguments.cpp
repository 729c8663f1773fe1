#include "arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <functional>

namespace twinfold::cli {
namespace {

constexpr const char* group_examples =
    R"(COLS is a column's name, or a comma list of names or of numbers from 1. Column flags may repeat.

Examples:
  twinfold group trips.csv --by city,vendor --count --sum fare --mean tip --max distance
  twinfold group logs/*.tsv --by user --sum bytes --top 10
  zcat weather.txt.gz | twinfold group --no-header --by 1 --mean 2 --round 1 -o means.json)";

constexpr const char* count_examples = R"(Examples:
  twinfold count --words --top 20 < book.txt
  cut -d' ' -f1 access.log | twinfold count -o visitors.csv)";

constexpr const char* main_examples = R"(Examples:
  twinfold group trips.csv --by city --count --mean fare
  twinfold count --words --top 20 book.txt
  twinfold group --help

Exit status: 0 done, 1 bad input or a failed run, 2 wrong usage.)";

[[noreturn]] void throw_bad_value(std::string_view flag, std::string_view text,
                                  std::string_view wanted) {
  throw usage_error(fmt::format("{} cannot be \"{}\"", flag, text),
                    fmt::format("Give it {}.", wanted));
}

// Not CLI11's conversion, which reads 010 as eight and -1 as a very large number.
template <class Number>
Number parse_number(std::string_view flag, std::string_view text, Number least,
                    std::string_view wanted) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || number < least)
    throw_bad_value(flag, text, wanted);
  return number;
}

std::size_t parse_size(std::string_view flag, std::string_view text) {
  const int shift = text.ends_with('K') ? 10 : text.ends_with('M') ? 20 : 0;
  if (shift != 0) text.remove_suffix(1);
  return std::size_t{parse_number(flag, text, 1U, "a number of bytes, like 4096, 64K or 8M")}
         << shift;
}

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1) throw_bad_value("--delimiter", text, "one ASCII character, or tab");
  return text[0];
}

/// Adds options whose handlers run in the order of the command line.
class option_adder {
 public:
  option_adder(CLI::App& command, std::string heading)
      : command_(command), heading_(std::move(heading)) {}

  using handler = std::function<void(const std::string&)>;

  void value(const std::string& names, const std::string& type, const std::string& help,
             const handler& on_value) {
    command_.add_option_function(names, on_value, help)
        ->type_name(type)
        ->group(heading_)
        ->trigger_on_parse();
  }

  void flag(const std::string& names, const std::string& help,
            const std::function<void()>& on_flag) {
    command_.add_flag_callback(names, on_flag, help)
        ->disable_flag_override()
        ->group(heading_)
        ->trigger_on_parse();
  }

  template <class Choice, class Target>
  void choice(const std::string& name, const std::vector<std::pair<std::string, Choice>>& choices,
              const std::string& help, Target& target) {
    std::string listed;
    for (const auto& [text, meaning] : choices) listed += (listed.empty() ? "" : "|") + text;
    value(name, listed, help, [name, choices, listed, &target](const std::string& text) {
      const auto found = std::ranges::find(choices, text, &std::pair<std::string, Choice>::first);
      if (found == choices.end()) throw_bad_value(name, text, "one of " + listed);
      target = found->second;
    });
  }

 private:
  CLI::App& command_;
  std::string heading_;
};

void add_group_options(CLI::App& command, group_options& options) {
  option_adder add(command, "Keys and aggregates");
  add.value("--by", "COLS", "The key columns; without it, one row of totals",
            [&](const std::string& columns) { options.by.push_back(columns); });
  add.flag("--count", "The number of rows (the default)",
           [&] { options.aggregates.emplace_back(); });
  const auto add_aggregate = [&](const char* name, aggregate_kind kind, const char* help) {
    add.value(name, "COLS", help, [&options, kind](const std::string& columns) {
      options.aggregates.push_back({kind, columns});
    });
  };
  add_aggregate("--sum", aggregate_kind::sum, "The exact sum");
  add_aggregate("--mean", aggregate_kind::mean, "The exact mean, rounded once to a double");
  add_aggregate("--min", aggregate_kind::min, "The least number");
  add_aggregate("--max", aggregate_kind::max, "The greatest number");

  option_adder reading(command, "Reading");
  reading.value("--delimiter", "CHAR", "One character, or tab; otherwise detected",
                [&](const std::string& text) { options.table.delimiter = parse_delimiter(text); });
  reading.choice<bool>("--quote", {{"double", true}, {"none", false}},
                       "none makes \" an ordinary character", options.table.quoting);
  reading.flag("--no-header", "The first row is data; give columns by number",
               [&] { options.table.header = false; });
}

void add_common_options(CLI::App& command, job_request& request, std::vector<std::string>& files,
                        std::optional<std::uint64_t>& top, std::optional<unsigned>& round) {
  command.add_option("FILE", files, "Read as one input; none, or -, is standard input")
      ->type_name("");

  option_adder writing(command, "Output");
  writing.value("-o,--output", "FILE", "Write here, not to standard output",
                [&](const std::string& path) { request.output_path = path; });
  writing.choice<format>("--format",
                         {{"csv", format::csv},
                          {"tsv", format::tsv},
                          {"json", format::json},
                          {"table", format::table}},
                         "By default from -o's extension, or table on a terminal",
                         request.output_format);
  writing.value("--top", "N", "Keep the N largest by the first aggregate",
                [&](const std::string& text) {
                  top = parse_number<std::uint64_t>("--top", text, 0, "a number of rows");
                });
  writing.value("--round", "N", "Round to N places, ties away from zero",
                [&](const std::string& text) {
                  round = parse_number("--round", text, 0U, "a number of places, from 0");
                });

  option_adder running(command, "Running (the result is the same)");
  context_options& context = request.context;
  running.choice<device>("--device",
                         {{"auto", device::automatic},
                          {"cpu", device::cpu},
                          {"gpu", device::gpu},
                          {"both", device::both}},
                         "auto (the default) adds a GPU where that is faster", context.device);
  running.value("--threads", "N", "By default, every core that may be used",
                [&](const std::string& text) {
                  context.threads = parse_number("--threads", text, 1U, "a number from 1");
                });
  running.value("--gpu-share", "PART", "Fix the GPU's part of the input, from 0 to 1",
                [&](const std::string& text) {
                  context.gpu_share =
                      parse_number("--gpu-share", text, 0.0, "a number from 0 to 1");
                });
  running.value(
      "--chunk-size", "BYTES", "What a worker takes at a time, like 64K",
      [&](const std::string& text) { context.chunk_size = parse_size("--chunk-size", text); });
  running.flag("--stats", "Show each phase and device on standard error",
               [&] { request.shows_statistics = true; });
}

}  // namespace

request parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Groups and counts data on CPU cores and a GPU together.", "twinfold");
  app.set_version_flag("--version", "twinfold " TWINFOLD_VERSION);
  app.require_subcommand(0, 1);

  job_request job;
  std::vector<std::string> files;
  group_options grouping;
  CLI::App& group =
      *app.add_subcommand("group", "Totals by key, from CSV and other delimited text");
  add_group_options(group, grouping);
  add_common_options(group, job, files, grouping.top, grouping.round);
  group.footer(group_examples);

  count_options counting;
  std::optional<unsigned> places_of_counts;  // Whole numbers round to themselves.
  CLI::App& count =
      *app.add_subcommand("count", "How often each line or word occurs, most frequent first");
  option_adder(count, "Reading").flag("--words", "Count words, not lines", [&] {
    counting.words = true;
  });
  add_common_options(count, job, files, counting.top, places_of_counts);
  count.footer(count_examples);

  const CLI::App& devices = *app.add_subcommand("devices", "The cores and GPUs that can be used");
  app.footer(main_examples);  // Last, or the subcommands would inherit it.

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return text_request{app.help()};
  } catch (const CLI::CallForVersion& version) {
    return text_request{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& wrong) {
    const char* command = group ? "group " : count ? "count " : "";
    throw usage_error(wrong.what(), fmt::format("See `twinfold {}--help`.", command));
  }

  if (devices) return devices_request{};
  if (group)
    job.job = grouping;
  else if (count)
    job.job = counting;
  else
    throw usage_error("no command was given",
                      "Use group, count or devices. See `twinfold --help`.");
  if (files.empty()) files.emplace_back("-");
  job.sources.assign(files.begin(), files.end());
  return job;
}

}  // namespace twinfold::cli
