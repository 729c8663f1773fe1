#include "commands.hpp"
#include "reading_options.hpp"
#include "table_command.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* examples =
    R"(COLS is a column's name, or a comma list of names or of numbers from 1. Column flags may repeat.

Examples:
  twinfold group trips.csv --by city,vendor --count --sum fare --mean tip --max distance
  twinfold group logs/*.tsv --by user --sum bytes --top 10
  twinfold group weather.txt.gz --no-header --by 1 --mean 2 --round 1 -o means.json)";

class group_command : public table_command {
 public:
  help_text help() const override {
    return {"group", "Totals by key, from CSV and other delimited text", examples};
  }

  void add_options(CLI::App& parser) override {
    option_adder add(parser, "Keys and aggregates");
    add.value("--by", "COLS", "The key columns; without it, one row of totals",
              [&](const std::string& columns) { options_.by.push_back(columns); });
    add.flag("--count", "The number of rows (the default)",
             [&] { options_.aggregates.emplace_back(); });
    const auto add_aggregate = [&](const char* name, aggregate_kind kind, const char* help) {
      add.value(name, "COLS", help, [this, kind](const std::string& columns) {
        options_.aggregates.push_back({kind, columns});
      });
    };
    add_aggregate("--sum", aggregate_kind::sum, "The exact sum");
    add_aggregate("--mean", aggregate_kind::mean, "The exact mean, rounded once to a double");
    add_aggregate("--min", aggregate_kind::min, "The least number");
    add_aggregate("--max", aggregate_kind::max, "The greatest number");

    add_table_options(parser, options_.table);
    add_common_options(parser, options_.top, options_.round);
  }

 private:
  report make_report(std::vector<source> sources, const context& ctx) const override {
    return group(std::move(sources), options_, ctx);
  }

  group_options options_;
};

}  // namespace

std::unique_ptr<command> make_group_command() { return std::make_unique<group_command>(); }

}  // namespace twinfold::cli
