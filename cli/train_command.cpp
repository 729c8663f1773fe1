#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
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

const char* name_of_loss(objective goal) {
  return goal == objective::squared ? "RMSE" : goal == objective::poisson ? "deviance" : "log loss";
}

std::string describe_importance(const trees::model& trained) {
  const std::vector<double> parts = trained.importance();
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return parts[i]; });
  if (parts[order[0]] == 0)
    return "twinfold: warning: no tree has a split. See --min-child-weight and --min-gain.\n";
  std::string text = "\n  gain  feature\n";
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

    add_training_options(parser);
    add_table_options(parser, data_.table);

    option_adder writing(parser, "Output");
    writing.output_path(output_path_);
    add_number(writing, "--report-every", "The rounds between lines of progress",
               options_.report_every);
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
  template <class Number>
  static void add_number(option_adder& add, const std::string& flag, const std::string& help,
                         Number& target) {
    constexpr bool is_whole = std::is_integral_v<Number>;
    add.value(flag, is_whole ? "N" : "X", fmt::format("{} ({})", help, target),
              [flag, &target](const std::string& text) {
                target = parse_number(flag, text, Number{0},
                                      is_whole ? "a whole number, from 0" : "a number, from 0");
              });
  }

  void add_training_options(CLI::App& parser) {
    option_adder add(parser, "Training");
    std::vector<std::pair<std::string, objective>> objectives;
    for (const objective goal :
         {objective::squared, objective::logistic, objective::softmax, objective::poisson})
      objectives.emplace_back(name_of(goal), goal);
    add.choice("--objective", objectives, "By default, inferred from the target",
               options_.objective);
    add_number(add, "--rounds", "Trees, for each class with softmax", options_.rounds);
    add_number(add, "--max-depth", "Of a tree", options_.max_depth);
    add_number(add, "--learning-rate", "Each tree's step", options_.learning_rate);
    add_number(add, "--bins", "For each feature, up to 256", options_.bins);
    add_number(add, "--l2", "The penalty on leaves", options_.l2);
    add_number(add, "--min-child-weight", "The least sum of hessians in a leaf",
               options_.min_child_weight);
    add_number(add, "--min-gain", "What a split must gain", options_.min_gain);
    add_number(add, "--subsample", "The part of the rows for each round", options_.subsample);
    add_number(add, "--column-sample", "The part of the features for each tree",
               options_.column_sample);
    add_number(add, "--seed", "For both samples", options_.seed);
    add.value("--validation", "FILE", "Also show the loss on these rows; may repeat",
              [&](const std::string& path) { data_.validation.emplace_back(path); });
    add_number(add, "--early-stopping", "Stop after N rounds in which that does not fall",
               options_.early_stopping);
  }

  void say_if_inferred(objective goal) const {
    if (!options_.objective)
      say(fmt::format("the objective is {}, inferred from the target; --objective sets another",
                      name_of(goal)));
  }

  void show(const trees::round_report& report) const {
    if (report.round == 1) {
      say_if_inferred(report.objective);
      tell(fmt::format(" round  {:>12}{}\n", name_of_loss(report.objective),
                       report.validation_loss ? "    validation" : ""));
    }
    tell(fmt::format(
        "{:6}  {:12.6g}{}\n", report.round, report.training_loss,
        report.validation_loss ? fmt::format("  {:12.6g}", *report.validation_loss) : ""));
  }

  void conclude(const trees::train_result& result, std::size_t ranks) const {
    const trees::model& trained = result.model;
    if (is_quiet_)
      say_if_inferred(trained.objective());
    else
      tell(describe_importance(trained));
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
  bool is_quiet_ = false;
  bool may_join_ = true;
  bool shows_statistics_ = false;
};

}  // namespace

std::unique_ptr<command> make_train_command() { return std::make_unique<train_command>(); }

}  // namespace twinfold::cli
