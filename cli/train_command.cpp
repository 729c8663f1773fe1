#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <optional>

#include "cluster/collectives.hpp"
#include "commands.hpp"
#include "core/text.hpp"
#include "progress_bar.hpp"
#include "ranks.hpp"
#include "reading_options.hpp"
#include "table_output.hpp"
#include "terminal.hpp"
#include "training_options.hpp"
#include "trees/model/objectives.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::cli {
namespace {

using trees::objective;

constexpr const char* train_notes =
    R"(COLS is a column's name, or a comma list of names or of numbers from 1. Column flags may repeat.)";

constexpr const char* train_examples = R"(Examples:
  twinfold train houses.csv --target price -o model.json
  twinfold train loans.csv --target status --ignore id --validation held.csv --early-stopping 10 -o m.json
  mpirun -n 4 twinfold train part-*.csv --target late --objective logistic -o model.json)";

constexpr std::size_t most_features_shown = 20;

void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string_view name_of_loss(objective goal) {
  if (trees::is_classifier(goal)) return "log loss";
  if (goal == objective::poisson || goal == objective::gamma) return "deviance";
  if (goal == objective::tweedie) return "Tweedie loss";
  return goal == objective::squared ? "RMSE" : trees::names_of(goal).own_metric;
}

std::vector<std::pair<std::string, trees::importance_type>> importance_types() {
  using enum trees::importance_type;
  return {{"total_gain", total_gain},
          {"gain", gain},
          {"total_cover", total_cover},
          {"cover", cover},
          {"weight", weight}};
}

std::string describe_importance(const trees::model& trained, trees::importance_type measure) {
  using enum trees::importance_type;
  const std::vector<double> parts = trained.importance(measure);
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return parts[i]; });
  if (parts[order[0]] == 0)
    return "twinfold: warning: no tree has a split. See --min-child-weight and --min-gain.\n";
  std::string text =
      fmt::format("\n{:>6}  feature\n", measure == weight                            ? "splits"
                                        : measure == cover || measure == total_cover ? "cover"
                                                                                     : "gain");
  for (const std::size_t i : std::span(order).first(std::min(order.size(), most_features_shown)))
    text += fmt::format("{:5.1f}%  {}\n", 100 * parts[i],
                        detail::printable(trained.features()[i].name));
  if (order.size() > most_features_shown)
    text += fmt::format("        and {} more\n", order.size() - most_features_shown);
  return text;
}

class train_command : public command {
 public:
  help_text help() const override {
    return {"train",
            "Boosted trees from a table, as a model that XGBoost can load",
            train_examples,
            {"--target", "--ignore", "--rounds", "--max-depth", "--learning-rate", "--validation",
             "--early-stopping", "--output"},
            train_notes};
  }

  void add_options(CLI::App& parser) override {
    add_file_arguments(parser, "Read as one table; none, or -, is standard input", files_);
    option_adder columns(parser, "Columns");
    columns.value("--target", "COL", "What to predict",
                  [&](const std::string& name) { data_.target = name; });
    columns.value("--sample-weight", "COL", "How much each row counts",
                  [&](const std::string& name) { data_.sample_weight = name; });
    columns.value("--ignore", "COLS", "Not features",
                  [&](const std::string& names) { data_.ignore.push_back(names); });
    columns.value("--categorical", "COLS", "Categories, whatever they hold",
                  [&](const std::string& names) { data_.categorical.push_back(names); });
    columns.value("--as-category", "TEXT",
                  "A category, though it looks missing, like NA; may repeat",
                  [&](const std::string& text) { data_.as_category.push_back(text); });
    columns.value("--qid", "COL", "Each row's query, for ranking",
                  [&](const std::string& name) { data_.qid = name; });
    columns.value("--base-margin", "COLS", "The margins to start from",
                  [&](const std::string& names) { data_.base_margin = names; });

    add_training_options(parser, data_, options_);
    add_table_options(parser, data_.table);

    option_adder writing(parser, "Output");
    writing.output_path(output_path_);
    writing.value("--report-every", "N", "The rounds between lines of progress (10)",
                  [&](const std::string& text) {
                    options_.report_every =
                        parse_number("--report-every", text, 0U, "a whole number, from 0");
                  });
    writing.choice("--importance-type", importance_types(),
                   "How the features are ranked (total_gain)", importance_);
    writing.flag("--quiet", "No progress and no importance", [&] { is_quiet_ = true; });

    option_adder running(parser, "Running (the model is the same)");
    running.choice<device>(
        "--device", {{"auto", device::automatic}, {"cpu", device::cpu}, {"gpu", device::gpu}},
        "auto (the default) takes a GPU where that is faster", context_.device);
    running.threads(context_.threads);
    add_mpi_option(running, may_join_);
    running.flag("--stats", "Show how each file was read", [&] { shows_statistics_ = true; });
  }

  void run() override {
    options_.ranks = join_ranks(may_join_);
    communicator& ranks = detail::or_alone(options_.ranks);
    const bool speaks = ranks.rank() == 0;
    if (data_.target.empty())
      throw usage_error("no target was given", "Name the column to predict with --target.");
    for (const std::string& file : files_)
      if (std::error_code absent; std::filesystem::is_regular_file(file, absent) &&
                                  std::filesystem::equivalent(file, output_path_, absent))
        throw usage_error(
            fmt::format("the model would replace the table {}", detail::quote_for_message(file)),
            "Give -o another name, like model.json.");
    std::optional<output> destination;
    detail::fail_together(ranks, [&] {
      if (speaks) destination.emplace(output_path_);
      if (destination && destination->is_terminal())
        throw usage_error("the model would be written to the terminal", "Give -o model.json.");
    });

    progress_bar bar;
    context_.ranks = options_.ranks;
    if (speaks && !is_quiet_) {
      context_.on_progress = [&bar](const progress& update) { bar.show(update); };
      options_.on_round = [&](const trees::round_report& report) {
        bar.close();
        show(report);
      };
    }
    if (files_.empty()) files_.emplace_back("-");
    data_.training.assign(files_.begin(), files_.end());
    const trees::train_result result = trees::train(data_, options_, context(context_));

    detail::fail_together(ranks, [&] {
      if (destination) result.model.save(std::move(*destination));
    });
    if (speaks) conclude(result, ranks.size());
    leave_ranks();
  }

  std::string remedy_for_no_memory() const override {
    return "The table must fit in memory: --ignore some columns, or spread it with mpirun.";
  }

 private:
  void say_if_inferred(objective goal) const {
    if (!options_.objective && !options_.initial_model)
      say(fmt::format("the objective is {}, inferred from the target; --objective sets another",
                      name_of(goal)));
  }

  void show(const trees::round_report& report) const {
    std::string heading = fmt::format(" round  {:>12}", name_of_loss(report.objective));
    std::string line = fmt::format("{:6}  {:12.6g}", report.round, report.training_loss);
    const auto add = [&](const std::string& name, double value) {
      heading += fmt::format("  {:>12}", name);
      line += fmt::format("  {:{}.6g}", value, std::max<std::size_t>(12, name.size()));
    };
    if (report.validation_loss) add("validation", *report.validation_loss);
    for (const trees::metric_value& each : report.metrics) add(each.name, each.value);
    if (report.round == 1) {
      say_if_inferred(report.objective);
      tell(heading + '\n');
    }
    tell(line + '\n');
  }

  void conclude(const trees::train_result& result, std::size_t ranks) const {
    const trees::model& trained = result.model;
    if (is_quiet_)
      say_if_inferred(trained.objective());
    else
      tell(describe_importance(trained, importance_));
    say_what_was_left_out(result.stats);
    if (shows_statistics_) {
      for (const std::string& source : result.stats.detected)
        tell(fmt::format("read {}\n", source));
      if (!result.stats.gpu_problem.empty())
        tell(fmt::format("the CPU went on alone: {}\n", result.stats.gpu_problem));
    }
    if (is_quiet_) return;
    std::string summary = fmt::format(
        "{} from {}, on the {}", detail::counted(trained.tree_count(), "tree"),
        detail::counted(result.rows, "row"), result.device == device::gpu ? "GPU" : "CPU");
    if (ranks > 1) summary += fmt::format(" with {} ranks", ranks);
    if (result.rounds < options_.rounds)
      summary += fmt::format("; round {} was best", result.rounds);
    if (trained.objective() == objective::logistic)
      summary += "; the positive class is " + detail::quote_for_message(trained.classes()[1]);
    say(summary);
  }

  std::vector<std::string> files_;
  trees::training_tables data_;
  trees::train_options options_;
  context_options context_;
  std::string output_path_ = "-";
  trees::importance_type importance_ = trees::importance_type::total_gain;
  bool is_quiet_ = false;
  bool may_join_ = true;
  bool shows_statistics_ = false;
};

}  // namespace

std::unique_ptr<command> make_train_command() { return std::make_unique<train_command>(); }

}  // namespace twinfold::cli
