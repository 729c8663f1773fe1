#include <fmt/format.h>

#include <cctype>
#include <optional>
#include <utility>

#include "commands.hpp"
#include "core/text.hpp"
#include "progress_bar.hpp"
#include "terminal.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* plan_notes =
    R"(COST is for one rank and one microbatch, in any one unit, and 1 by default. A comma list gives each
stage its own: one value a rank means a straight placement, and two mean a V.

The table of --layers has a row for each kind of layer, with the columns name, count, forward,
backward_input, backward_weight, and in bytes activation, kept, input, weights and workspace.)";

constexpr const char* plan_examples = R"(Examples:
  twinfold plan --layers llama-70b.csv --ranks 8 --microbatches 32 --memory 80G --comm 0.4
  twinfold plan --ranks 8 --microbatches 24 --forward 18.5 --backward-input 18.1 \
      --backward-weight 9.3 --comm 0.6 --max-activations 6
  twinfold plan --ranks 4 --microbatches 16 --forward 1,1,1,1.6 --placement straight -o plan.csv
  twinfold plan --ranks 8 --microbatches 32 --compare -o schedules.svg
  twinfold plan --check plan.csv --forward 2 --backward-input 2)";

double parse_amount(std::string_view flag, std::string_view text) {
  return parse_number(flag, text, 0.0, "a number that is not negative");
}

int parse_count(std::string_view flag, std::string_view text) {
  return parse_number(flag, text, 1, "a whole number from 1, and under a billion");
}

bool parse_recomputed(std::string_view flag, std::string_view text) {
  if (text != "0" && text != "1")
    throw_bad_value(flag, text, "auto, none, all, or a comma list with 0 or 1 for each stage");
  return text == "1";
}

template <class Item>
std::vector<Item> parse_list(std::string_view flag, std::string_view text,
                             Item (*parse)(std::string_view, std::string_view)) {
  std::vector<Item> items;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    end = text.find(',');
    items.push_back(parse(flag, text.substr(0, end)));
  }
  return items;
}

plan_format format_of_path(std::string path) {
  for (char& letter : path)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (path.ends_with(".trace") || path.ends_with(".trace.json")) return plan_format::trace;
  if (path.ends_with(".json")) return plan_format::json;
  if (path.ends_with(".svg")) return plan_format::svg;
  return path.ends_with(".csv") ? plan_format::torch : plan_format::table;
}

/// PyTorch's file has only the order of the ops, and the model must be cut to match.
void say_what_the_csv_lacks(const pipeline_plan& made) {
  if (made.cut().empty()) return;
  const std::vector<bool> recompute = made.recompute();
  say(fmt::format("this schedule is for a {} placement, --cut {} and --recompute {}",
                  made.placement_name(), fmt::join(made.cut(), ","),
                  fmt::join(std::vector<int>(recompute.begin(), recompute.end()), ",")));
}

class plan_command : public command {
 public:
  help_text help() const override {
    return {"plan",
            "The best pipeline-parallel training schedule for a memory limit",
            plan_examples,
            {"--ranks", "--microbatches", "--layers", "--memory", "--max-activations", "--comm",
             "--compare", "--check", "--output"},
            plan_notes};
  }

  void add_options(CLI::App& parser) override {
    add_pipeline_options(option_adder(parser, "The pipeline"));
    add_layer_options(option_adder(parser, "The layers, in place of costs"));
    add_schedule_options(option_adder(parser, "The schedule"));

    option_adder writing(parser, "Output");
    writing.output_path(output_path_);
    writing.choice<plan_format>("--format",
                                {{"table", plan_format::table},
                                 {"json", plan_format::json},
                                 {"svg", plan_format::svg},
                                 {"trace", plan_format::trace},
                                 {"torch", plan_format::torch},
                                 {"torchtitan", plan_format::torchtitan},
                                 {"megatron", plan_format::megatron}},
                                "By default from -o's extension, or table", format_);
    option_adder(parser, "Running (the result is the same)").threads(context_.threads);
  }

  void run() override {
    const plan_format format = format_.value_or(format_of_path(output_path_));
    refuse_conflicts(format);
    if (format == plan_format::torchtitan) options_.trainer = plan_trainer::torchtitan;
    if (format == plan_format::megatron) options_.trainer = plan_trainer::megatron;
    if (layers_path_) options_.layers = read_layers(*layers_path_);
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
      if (format == plan_format::torchtitan) return made.write_torchtitan(output_path_);
      const text_style style = style_for(destination);
      made.write(std::move(destination), format, style);
      if (format == plan_format::torch && !checked_) say_what_the_csv_lacks(made);
    }
  }

  std::string remedy_for_no_memory() const override { return "Plan fewer ranks or microbatches."; }

 private:
  static option_adder::handler read_into(const char* flag, auto& target) {
    return [flag, &target](const std::string& text) { target = parse_amount(flag, text); };
  }

  void add_pipeline_options(option_adder add) {
    const auto add_count = [&](const char* flag, const char* help, int& count) {
      add.value(flag, "N", help,
                [flag, &count](const std::string& text) { count = parse_count(flag, text); });
    };
    const auto add_costs = [&](const char* flag, const char* help, std::vector<double>& costs) {
      add.value(flag, "COST", help, [flag, &costs](const std::string& text) {
        costs = parse_list(flag, text, parse_amount);
      });
    };
    add_count("--ranks", "The devices in the pipeline", options_.ranks);
    add_count("--microbatches", "In one training step", options_.microbatches);
    add_costs("--forward", "The time of F", options_.forward);
    add_costs("--backward-input", "The time of B, the input gradient", options_.backward_input);
    add_costs("--backward-weight", "The time of W, the weight gradient", options_.backward_weight);
    add.value("--overlapped", "TIME", "A rank's F and whole backward run together, for dualpipev",
              read_into("--overlapped", options_.overlapped));
    add.value("--comm", "TIME", "The delay between ranks, or a list by link; 0 by default",
              [this](const std::string& text) {
                options_.link_comm = parse_list("--comm", text, parse_amount);
                options_.comm.reset();
                if (options_.link_comm.size() == 1)
                  options_.comm = std::exchange(options_.link_comm, {})[0];
              });
    add.value("--kept-for-weight", "PART", "Of F's memory, what stays from B to W; 1 by default",
              read_into("--kept-for-weight", options_.kept_for_weight));
    add.value("--max-activations", "N",
              "A rank's memory, in microbatches; the search takes --ranks",
              read_into("--max-activations", options_.max_activations));
  }

  void add_layer_options(option_adder add) {
    add.value("--layers", "FILE", "A table of the model's layers, for the search to cut",
              [this](const std::string& path) { layers_path_ = path; });
    add.value("--memory", "SIZE", "Of each rank, like 80G; no limit by default",
              [this](const std::string& text) {
                options_.memory = detail::parse_size(text);
                if (!options_.memory) throw_bad_value("--memory", text, "a size, like 80G");
              });
    add.value(
        "--cut", "N,N,...", "The layers in each stage; searched by default",
        [this](const std::string& text) { options_.cut = parse_list("--cut", text, parse_count); });
    add.value("--recompute", "auto|none|all", "Or 0 or 1 for each stage, like 1,1,0,0",
              [this](const std::string& text) {
                options_.recompute = text == "none"  ? recompute_mode::none
                                     : text == "all" ? recompute_mode::all
                                                     : recompute_mode::automatic;
                options_.recompute_by_stage.clear();
                if (options_.recompute == recompute_mode::automatic && text != "auto")
                  options_.recompute_by_stage = parse_list("--recompute", text, parse_recomputed);
              });
    add.choice<plan_trainer>("--trainer",
                             {{"any", plan_trainer::any},
                              {"pytorch", plan_trainer::pytorch},
                              {"torchtitan", plan_trainer::torchtitan},
                              {"megatron", plan_trainer::megatron}},
                             "Plan as it runs plans; its --format does so too", options_.trainer);
  }

  void add_schedule_options(option_adder add) {
    add.value("--schedule", "NAME",
              fmt::format("auto (the default) searches; or {}", fmt::join(named_schedules(), ", ")),
              [this](const std::string& name) { options_.schedule = name; });
    add.choice<placement>("--placement",
                          {{"any", placement::any},
                           {"straight", placement::straight},
                           {"v", placement::v},
                           {"looped", placement::looped},
                           {"zigzag", placement::zigzag}},
                          "Stages go up the ranks once, up and down, always up, or to and fro",
                          options_.placement);
    add.value("--stages-per-rank", "N",
              "By default 1 to 4 with --layers or --backward, else 1 or 2",
              [this](const std::string& text) {
                options_.stages_per_rank = parse_count("--stages-per-rank", text);
              });
    add.choice<backward_mode>(
        "--backward", {{"split", backward_mode::split}, {"fused", backward_mode::fused}},
        "Whether B and W may be two ops, as they may by default", options_.backward);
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
    if (compares_ && format != plan_format::table && format != plan_format::json &&
        format != plan_format::svg)
      throw usage_error("--compare has no single plan to write",
                        "Give --format table, json or svg.");
    if (format != plan_format::torch || checked_) return;
    // The file's rows show the placement, but a user who has not chosen one will not look there.
    const bool is_placed = options_.schedule != "auto" || options_.placement != placement::any ||
                           options_.stages_per_rank == 1;
    if (!layers_path_ && !is_placed)
      throw usage_error("a schedule for PyTorch must match how the model is cut into stages",
                        "State --placement straight or v, looped or zigzag, or name a --schedule.");
  }

  plan_options options_;
  context_options context_;
  std::string output_path_ = "-";
  std::optional<plan_format> format_;
  std::optional<std::string> checked_;
  std::optional<std::string> layers_path_;
  bool compares_ = false;
};

}  // namespace

std::unique_ptr<command> make_plan_command() { return std::make_unique<plan_command>(); }

}  // namespace twinfold::cli
