#include <fmt/core.h>

#include <cstdio>
#include <optional>

#include "cluster/collectives.hpp"
#include "commands.hpp"
#include "progress_bar.hpp"
#include "ranks.hpp"
#include "reading_options.hpp"
#include "table_output.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/trees/predict.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* predict_examples = R"(Examples:
  twinfold predict model.json new.csv
  twinfold predict model.json new.csv --keep id --only probability -o scores.csv
  twinfold predict model.json new.csv --explain)";

trees::round_range parse_rounds(std::string_view text) {
  constexpr const char* wanted = "two whole numbers, like 0,50";
  const std::size_t comma = text.find_first_of(",:");
  if (comma == std::string_view::npos) throw_bad_value("--iteration-range", text, wanted);
  return {parse_number("--iteration-range", text.substr(0, comma), 0U, wanted),
          parse_number("--iteration-range", text.substr(comma + 1), 0U, wanted)};
}

class predict_command : public command {
 public:
  help_text help() const override {
    return {"predict",
            "A model's answer for each row of a table",
            predict_examples,
            {"--only", "--keep", "--explain", "--output"}};
  }

  void add_options(CLI::App& parser) override {
    add_file_arguments(parser, "The model, then the table; no table, or -, is standard input",
                       files_);
    option_adder writing(parser, "Output");
    writing.choice<trees::answer>(
        "--only", {{"label", trees::answer::label}, {"probability", trees::answer::probability}},
        "Of a classifier's two answers", options_.only);
    writing.value("--keep", "COLS", "Copy these input columns in front; may repeat",
                  [&](const std::string& names) { options_.keep.push_back(names); });
    add_kind(writing, "--explain", "Each feature's SHAP value, then the bias",
             trees::prediction::contributions);
    add_kind(writing, "--output-margin", "The sum of the leaves, before any link",
             trees::prediction::margin);
    add_kind(writing, "--apply", "The number of each tree's leaf", trees::prediction::leaves);
    writing.value("--iteration-range", "A,B", "Only the rounds from A, counted from 0, to before B",
                  [&](const std::string& text) { options_.iteration_range = parse_rounds(text); });
    writing.value("--base-margin", "COLS", "The margins to start from",
                  [&](const std::string& names) { options_.base_margin = names; });
    writing.output_path(output_path_);
    add_format_option(writing, format_);
    add_table_options(parser, options_.table);

    option_adder running(parser, "Running (the result is the same)");
    running.choice<device>(
        "--device", {{"auto", device::automatic}, {"cpu", device::cpu}, {"gpu", device::gpu}},
        "auto (the default) is the CPU, since reading takes longest", context_.device);
    running.threads(context_.threads);
    add_mpi_option(running, may_join_);
    running.flag("--stats", "Show how each file was read", [&] { shows_statistics_ = true; });
  }

  // Under a launcher the first rank does it all, so that the result is written once.
  void run() override {
    communicator& ranks = detail::or_alone(join_ranks(may_join_));
    // A launcher makes standard output a terminal, wherever it leads.
    if (ranks.size() > 1 && output_path_ == "-" && !format_) format_ = format::csv;
    detail::fail_together(ranks, [&] {
      if (ranks.rank() == 0) predict();
    });
    leave_ranks();
  }

 private:
  void add_kind(option_adder& add, const char* flag, const char* help, trees::prediction kind) {
    add.flag(flag, help, [this, kind] {
      if (options_.kind != trees::prediction::value && options_.kind != kind)
        throw usage_error("--explain, --output-margin and --apply exclude each other", "Give one.");
      options_.kind = kind;
    });
  }

  void predict() {
    if (files_.empty())
      throw usage_error("no model was given", "Name it first, as in predict model.json new.csv.");
    if (files_.size() == 1) files_.emplace_back("-");
    output destination(output_path_, format_);
    const trees::model trained = trees::model::load(files_[0]);
    progress_bar bar;
    // A pipe's reader may well be writing to the same terminal.
    if (!destination.is_terminal() && output_path_ != "-")
      context_.on_progress = [&bar](const progress& update) { bar.show(update); };
    const statistics stats = trees::predict(trained, {files_.begin() + 1, files_.end()},
                                            std::move(destination), options_, context(context_));
    bar.close();
    say_what_was_left_out(stats);
    if (shows_statistics_)
      for (const std::string& source : stats.detected) fmt::print(stderr, "read {}\n", source);
  }

  std::vector<std::string> files_;
  trees::predict_options options_;
  context_options context_;
  std::string output_path_ = "-";
  std::optional<format> format_;
  bool may_join_ = true;
  bool shows_statistics_ = false;
};

}  // namespace

std::unique_ptr<command> make_predict_command() { return std::make_unique<predict_command>(); }

}  // namespace twinfold::cli
