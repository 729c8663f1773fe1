#include <fmt/format.h>

#include <cctype>
#include <optional>

#include "commands.hpp"
#include "progress_bar.hpp"
#include "terminal.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* plan_examples =
    R"(COST is for one rank and one microbatch, in any one unit, and 1 by default. A comma list gives each
stage its own: one value a rank means a straight placement, and two mean a V.

Examples:
  twinfold plan --ranks 8 --microbatches 24 --forward 18.5 --backward-input 18.1 \
      --backward-weight 9.3 --comm 0.6 --max-activations 6
  twinfold plan --ranks 4 --microbatches 16 --forward 1,1,1,1.6 --placement straight -o plan.csv
  twinfold plan --ranks 8 --microbatches 32 --compare -o schedules.svg
  twinfold plan --check plan.csv --forward 2 --backward-input 2)";

double parse_amount(std::string_view flag, std::string_view text) {
  return parse_number(flag, text, 0.0, "a number that is not negative");
}

std::vector<double> parse_costs(std::string_view flag, std::string_view text) {
  std::vector<double> costs;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    end = text.find(',');
    costs.push_back(parse_amount(flag, text.substr(0, end)));
  }
  return costs;
}

plan_format format_of_path(std::string path) {
  for (char& letter : path)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (path.ends_with(".trace") || path.ends_with(".trace.json")) return plan_format::trace;
  if (path.ends_with(".json")) return plan_format::json;
  if (path.ends_with(".svg")) return plan_format::svg;
  return path.ends_with(".csv") ? plan_format::torch : plan_format::table;
}

class plan_command : public command {
 public:
  help_text help() const override {
    return {"plan", "The best pipeline-parallel training schedule for a memory limit",
            plan_examples};
  }

  void add_options(CLI::App& parser) override {
    add_pipeline_options(option_adder(parser, "The pipeline"));
    add_schedule_options(option_adder(parser, "The schedule"));

    option_adder writing(parser, "Output");
    writing.output_path(output_path_);
    writing.choice<plan_format>("--format",
                                {{"table", plan_format::table},
                                 {"json", plan_format::json},
                                 {"svg", plan_format::svg},
                                 {"trace", plan_format::trace},
                                 {"torch", plan_format::torch}},
                                "By default from -o's extension, or table", format_);
    option_adder(parser, "Running (the result is the same)").threads(context_.threads);
  }

  void run() override {
    const plan_format format = format_.value_or(format_of_path(output_path_));
    refuse_conflicts(format);
    progress_bar bar;
    context_.on_progress = [&bar](const progress& update) { bar.show(update); };
    const context ctx(context_);
    output destination(output_path_);

    if (compares_) {
      const plan_comparison comparison = compare_plans(options_, ctx);
      bar.close();
      comparison.write(std::move(destination), format);
    } else {
      const pipeline_plan made = checked_ ? check_plan(*checked_, options_) : plan(options_, ctx);
      bar.close();
      const text_style style = style_for(destination);
      made.write(std::move(destination), format, style);
    }
  }

  std::string remedy_for_no_memory() const override { return "Plan fewer ranks or microbatches."; }

 private:
  static option_adder::handler read_into(const char* flag, auto& target) {
    return [flag, &target](const std::string& text) { target = parse_amount(flag, text); };
  }

  void add_pipeline_options(option_adder add) {
    const auto add_count = [&](const char* flag, const char* help, int& count) {
      add.value(flag, "N", help, [flag, &count](const std::string& text) {
        count = parse_number(flag, text, 1, "a whole number from 1, and under a billion");
      });
    };
    const auto add_costs = [&](const char* flag, const char* help, std::vector<double>& costs) {
      add.value(flag, "COST", help,
                [flag, &costs](const std::string& text) { costs = parse_costs(flag, text); });
    };
    add_count("--ranks", "The devices in the pipeline", options_.ranks);
    add_count("--microbatches", "In one training step", options_.microbatches);
    add_costs("--forward", "The time of F", options_.forward);
    add_costs("--backward-input", "The time of B, the input gradient", options_.backward_input);
    add_costs("--backward-weight", "The time of W, the weight gradient", options_.backward_weight);
    add.value("--comm", "TIME", "The delay from one rank to the next; 0 by default",
              read_into("--comm", options_.comm));
    add.value("--kept-for-weight", "PART", "Of F's memory, what stays from B to W; 1 by default",
              read_into("--kept-for-weight", options_.kept_for_weight));
    add.value("--max-activations", "N",
              "A rank's memory, in microbatches; the search takes --ranks",
              read_into("--max-activations", options_.max_activations));
  }

  void add_schedule_options(option_adder add) {
    add.value("--schedule", "NAME",
              fmt::format("auto (the default) searches; or {}", fmt::join(named_schedules(), ", ")),
              [this](const std::string& name) { options_.schedule = name; });
    add.choice<placement>(
        "--placement",
        {{"any", placement::any}, {"straight", placement::straight}, {"v", placement::v}},
        "Rank r of p holds stage r, or in a V stages r and 2p-1-r", options_.placement);
    add.choice<plan_objective>(
        "--minimize", {{"makespan", plan_objective::makespan}, {"span", plan_objective::span}},
        "The last end of all (the default), or the longest of any rank", options_.minimize);
    add.value("--effort", "N", "1 (the default) is up to a second; 0 takes the first good plan",
              read_into("--effort", options_.effort));
    add.flag("--compare", "List every named schedule beside the search's",
             [this] { compares_ = true; });
    add.value("--check", "FILE", "Validate and time a JSON plan or a PyTorch CSV",
              [this](const std::string& path) { checked_ = path; });
  }

  // Before the search, so that nobody waits for a plan that cannot be written.
  void refuse_conflicts(plan_format format) const {
    if (compares_ && checked_)
      throw usage_error("--compare and --check cannot go together", "Run each by itself.");
    if (compares_ && (format == plan_format::torch || format == plan_format::trace))
      throw usage_error("--compare has no single plan to write",
                        "Give --format table, json or svg.");
    if (format == plan_format::torch && !checked_ && options_.schedule == "auto" &&
        options_.placement == placement::any)
      throw usage_error("a schedule for PyTorch must match how the model is cut into stages",
                        "State --placement straight or v, or name a --schedule.");
  }

  plan_options options_;
  context_options context_;
  std::string output_path_ = "-";
  std::optional<plan_format> format_;
  std::optional<std::string> checked_;
  bool compares_ = false;
};

}  // namespace

std::unique_ptr<command> make_plan_command() { return std::make_unique<plan_command>(); }

}  // namespace twinfold::cli
