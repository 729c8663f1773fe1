#include "commands.hpp"
#include "reading_options.hpp"
#include "table_command.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* group_examples =
    R"(COLS is a column's name, or a comma list of names or of numbers from 1. Column flags may repeat.
A key may be a part of its cell: ts:year, :month, :day, :hour, :weekday, :hour-of-day, or code:1-3.
A condition has = != < <= > >=, contains, in a,b, is missing or is not missing. A bare number compares
numbers, a date dates, and a value in quotes text.

Examples:
  twinfold group trips.csv --by city,vendor --count --sum fare --mean tip --max distance
  twinfold group trips.csv --by ts:month --where 'fare >= 10' --median fare --quantile fare:0.9
  twinfold group trips.csv --by city --count-distinct driver --sort count_distinct_driver:desc --limit 5
  twinfold group sales/ --by year,region --sum amount -o totals.parquet
  twinfold group logs/*.jsonl.gz --by http.status --sum bytes --top 10
  twinfold group weather.txt.gz --no-header --by 1 --mean 2 --round 1 -o means.json)";

class group_command : public table_command {
 public:
  help_text help() const override {
    return {"group", "Totals by key, from CSV, Parquet or JSON lines", group_examples};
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
    add_aggregate("--min", aggregate_kind::min, "The least number, date or text");
    add_aggregate("--max", aggregate_kind::max, "The greatest number, date or text");
    add_aggregate("--median", aggregate_kind::median, "The exact median");
    add_aggregate("--quantile", aggregate_kind::quantile, "An exact quantile, like fare:0.9");
    add_aggregate("--count-distinct", aggregate_kind::count_distinct,
                  "The number of different cells that are not empty");
    add_aggregate("--var", aggregate_kind::variance, "The variance of a sample");
    add_aggregate("--stddev", aggregate_kind::standard_deviation,
                  "The standard deviation of a sample");
    add_aggregate("--first", aggregate_kind::first, "The first value that is not missing");
    add_aggregate("--last", aggregate_kind::last, "The last value that is not missing");
    add.value("--where", "CONDITION",
              "Use only the rows that meet it, like 'fare >= 10'; may repeat",
              [&](const std::string& condition) { options_.where.push_back(condition); });
    add.value("--date-format", "FORMAT", "The form of dates that are not ISO, like '%d.%m.%Y'",
              [&](const std::string& format) { options_.date_format = format; });

    add_table_options(parser, options_.table);
    add_common_options(
        parser, {options_.sort, options_.limit, options_.top, options_.round, options_.sharded});
    option_adder(parser, "Output")
        .flag("--exact", "In Parquet, give sums and extremes as decimals, not as doubles",
              [&] { options_.exact = true; });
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
