#include "table_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "terminal.hpp"

namespace twinfold::cli {

void add_format_option(option_adder& add, std::optional<format>& chosen) {
  add.choice<format>("--format",
                     {{"csv", format::csv},
                      {"tsv", format::tsv},
                      {"json", format::json},
                      {"jsonl", format::jsonl},
                      {"table", format::table},
                      {"markdown", format::markdown},
                      {"excel", format::excel},
                      {"parquet", format::parquet}},
                     "By default from -o's extension, or table on a terminal", chosen);
}

void say_what_was_left_out(const statistics& stats) {
  const auto rows = [](std::uint64_t count) { return count == 1 ? "row" : "rows"; };
  for (const std::string& warning : stats.warnings) say("warning: " + warning);
  if (stats.bare_rows != 0)
    say(fmt::format("skipped {} {} with nothing but delimiters", stats.bare_rows,
                    rows(stats.bare_rows)));
  if (stats.bad_rows != 0)
    say(fmt::format(
        "skipped {} bad {}{}\n  {}", stats.bad_rows, rows(stats.bad_rows),
        stats.bad_rows > stats.first_bad_rows.size() ? ", of which the first are:" : ":",
        fmt::join(stats.first_bad_rows, "\n  ")));
}

}  // namespace twinfold::cli
