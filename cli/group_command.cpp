#include "commands.hpp"
#include "formats/bytes/destination.hpp"
#include "reading_options.hpp"
#include "table_command.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* group_notes =
    R"(COLS is a column's name, a comma list of names or of numbers from 1, or an expression with an optional
NAME = before it. Column flags may repeat. Expressions are SQL's: "Unit Price" is a column, and 'x' is text.
A key may be a part of its cell: ts:year, :quarter, :month, :week, :day, :hour, :5min, :weekday,
:hour-of-day, price:bin=0.5, or code:1-3.)";

constexpr const char* group_examples = R"(Examples:
  twinfold group trips.csv --by city,vendor --count --sum fare --mean tip --max distance
  twinfold group trips.csv --by ts:month --where 'fare >= 10' --quantile fare:0.5,0.9 --plot
  twinfold group sales/ --by region --pivot day:quarter --sum 'price * quantity' --total
  twinfold group orders.parquet --lookup shops.csv --on shop_id --by town --sum price --top 10
  twinfold group access.log --log combined --by path --having 'count(*) > 100' -o paths.json)";

class group_command : public table_command {
 public:
  help_text help() const override {
    return {"group",
            "Totals by key, from CSV, Parquet or JSON lines",
            group_examples,
            {"--by", "--count", "--sum", "--mean", "--median", "--count-distinct", "--agg", "--let",
             "--where", "--sort", "--top", "--output"},
            group_notes};
  }

  void add_options(CLI::App& parser) override {
    add_keys_and_aggregates(parser);
    add_row_options(parser);
    add_shape_options(parser);
    add_table_options(parser, options_.table);
    add_date_format_option(parser, options_.date_format);
    add_common_options(parser, output_options{options_.sort, options_.limit, options_.top,
                                              options_.round, options_.sharded});
    option_adder add(parser, "Output");
    add.value("--offset", "N", "Leave out the first N rows", [&](const std::string& text) {
      options_.offset = parse_number<std::uint64_t>("--offset", text, 0, "a number of rows");
    });
    add.flag("--exact", "In Parquet, give sums and extremes as decimals, not as doubles",
             [&] { options_.exact = true; });
    add.flag("--plot", "Draw the first aggregate: as bars, or with -o x.svg as a chart",
             [&] { plots_ = true; });
  }

 private:
  static option_adder::handler appending_to(std::vector<std::string>& list) {
    return [&list](const std::string& text) { list.push_back(text); };
  }

  void add_keys_and_aggregates(CLI::App& parser) {
    option_adder add(parser, "Keys and aggregates");
    add.value("--by", "COLS", "The key columns; without it, one row of totals",
              appending_to(options_.by));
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
    add_aggregate("--quantile", aggregate_kind::quantile,
                  "Exact quantiles, like fare:0.9 or fare:0.5,0.99");
    add_aggregate("--count-distinct", aggregate_kind::count_distinct,
                  "The number of different cells that are not empty");
    add_aggregate("--var", aggregate_kind::variance, "The variance of a sample");
    add_aggregate("--stddev", aggregate_kind::standard_deviation,
                  "The standard deviation of a sample");
    add_aggregate("--first", aggregate_kind::first, "The first value that is not missing");
    add_aggregate("--last", aggregate_kind::last, "The last value that is not missing");
    add_aggregate("--largest", aggregate_kind::largest,
                  "The N greatest values, a row each, like fare:3");
    add_aggregate("--smallest", aggregate_kind::smallest, "The N least values, a row each");
    add.value("--agg", "NAME=EXPR", "Made of aggregates, like 'range = max(x) - min(x)'",
              [&](const std::string& text) {
                options_.aggregates.push_back({aggregate_kind::expression, text});
              });
  }

  void add_row_options(CLI::App& parser) {
    option_adder add(parser, "Rows (these may repeat)");
    add.value("--where", "CONDITION", "Use only the rows that meet it, like 'fare >= 10'",
              appending_to(options_.where));
    add.value("--let", "NAME=EXPR", "Add a column, like 'net = price * (1 - discount)'",
              appending_to(options_.let));
    add.value("--lookup", "FILE", "Add the columns of this table's row with the same key",
              appending_to(lookup_files_));
    add.value("--on", "KEY[=ITS_KEY]", "The key of a --lookup", appending_to(lookup_keys_));
    add.value("--timezone", "ZONE", "Take dates' parts and bare times in it, like Europe/Berlin",
              [&](const std::string& zone) { options_.timezone = zone; });
  }

  void add_shape_options(CLI::App& parser) {
    option_adder add(parser, "Groups");
    add.value("--having", "CONDITION", "Keep the groups that meet it, like 'count(*) > 100'",
              appending_to(options_.having));
    add.value("--per", "COLS", "Count --top, --limit and --offset for each value of these keys",
              appending_to(options_.per));
    add.flag("--total", "Add a last row for all the input", [&] { options_.total = true; });
    add.flag("--subtotals", "Add a row after each run of the leading keys",
             [&] { options_.subtotals = true; });
    add.value("--pivot", "KEY", "Spread one more key across columns", [&](const std::string& key) {
      if (!options_.pivot.empty())
        throw usage_error("--pivot is given twice",
                          "Join the keys into one, like \"a || ' ' || b\".");
      options_.pivot = key;
    });
  }

  std::optional<format> default_format(bool has_ranks) override {
    if (!has_ranks) return std::nullopt;
    return plots_ ? format::table : format::csv;
  }

  void check(output& destination) const override {
    if (plots_) check_can_plot(destination_of(destination));
    if (lookup_files_.size() != lookup_keys_.size())
      throw usage_error("each --lookup takes one --on",
                        "Give them like --lookup regions.csv --on region_id.");
  }

  report make_report(std::vector<source> sources, const context& ctx) const override {
    group_options options = options_;
    for (std::size_t i = 0; i < lookup_files_.size(); ++i)
      options.lookups.push_back({lookup_files_[i], lookup_keys_[i]});
    return group(std::move(sources), options, ctx);
  }

  void write(report& table, output destination, bool /*speaks*/) const override {
    plots_ ? table.plot(std::move(destination)) : table.write(std::move(destination));
  }

  group_options options_;
  std::vector<std::string> lookup_files_;
  std::vector<std::string> lookup_keys_;
  bool plots_ = false;
};

}  // namespace

std::unique_ptr<command> make_group_command() { return std::make_unique<group_command>(); }

}  // namespace twinfold::cli
