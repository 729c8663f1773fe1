#include <fmt/format.h>

#include <cstdio>

#include "commands.hpp"
#include "reading_options.hpp"
#include "table_command.hpp"
#include "terminal.hpp"
#include "twinfold/jobs/describe.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* describe_examples = R"(Examples:
  twinfold describe mystery.csv
  twinfold describe access.log --log combined
  twinfold describe lake/ -o columns.json)";

std::string how_it_was_read(const statistics& stats) {
  std::string text;
  for (const std::string& source : stats.detected) text += source + "\n";
  std::uint64_t rows = 0;
  for (const phase_statistics& each : stats.phases) rows += each.phase == "map" ? each.records : 0;
  return text + fmt::format("{} {}\n", rows, rows == 1 ? "row" : "rows");
}

class describe_command : public table_command {
 public:
  help_text help() const override {
    return {.name = "describe",
            .summary = "How a table is read, and what each of its columns holds",
            .examples = describe_examples,
            .main_flags = {"--delimiter", "--no-header", "--names", "--log", "--date-format",
                           "--output"}};
  }

  void add_options(CLI::App& parser) override {
    add_table_options(parser, options_.table);
    add_date_format_option(parser, options_.date_format);
    add_common_options(parser);
  }

 private:
  std::optional<format> default_format(bool has_ranks) override {
    is_for_reading_ = true;
    return has_ranks || !output().is_terminal() ? std::optional(format::table) : std::nullopt;
  }

  report make_report(std::vector<source> sources, const context& ctx) const override {
    return describe(std::move(sources), options_, ctx);
  }

  void write(report& table, output destination, bool speaks) const override {
    if (speaks && is_for_reading_) print(how_it_was_read(table.stats()) + "\n");
    if (speaks && !is_for_reading_) std::fputs(how_it_was_read(table.stats()).c_str(), stderr);
    table.write(std::move(destination));
  }

  describe_options options_;
  bool is_for_reading_ = false;
};

}  // namespace

std::unique_ptr<command> make_describe_command() { return std::make_unique<describe_command>(); }

}  // namespace twinfold::cli
