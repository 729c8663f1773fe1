// Settings for torchtitan and Megatron-LM. Both build a model of an embedding, transformer blocks
// and a head, and both recompute every block or none.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/search_range.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

/// A plan as a trainer sees it. The constructor refuses what neither can run.
class trainer_plan {
 public:
  trainer_plan(const plan_body& plan, plan_trainer trainer) : plan_(plan), options_(plan.options) {
    options_.trainer = trainer;
    if (!plan.parts)
      throw usage_error(
          fmt::format("{} needs a cut, and this plan has no layers", name_of(trainer)),
          "Plan with --layers.");
    const std::optional<stage_layout> layout = plan.model.layout();
    // On one rank a zigzag is a loop too.
    if (layout) layout_ = {layout->stages_per_rank, layout->zigzags && options_.ranks > 1};
    if (!layout || !trainer_places(trainer, layout_))
      refuse(fmt::format("its placement is {}", plan.placement_name()));
    const layer_stack stack(options_);
    check_end(stack, 0, 1, "embedding");
    check_end(stack, stack.size() - 1, -1, "head");
    share_out(stack);
    check_memory(stack);
  }

  struct stage_parts {
    int first_block = 0;
    int blocks = 0;
    bool has_norm = false;
  };

  const std::vector<stage_parts>& stages() const { return stages_; }
  int blocks() const { return stages_.back().first_block + stages_.back().blocks; }
  stage_layout layout() const { return layout_; }
  bool recomputes() const { return recomputes_.value_or(false); }
  const plan_options& options() const { return options_; }

  [[noreturn]] void refuse(const std::string& reason) const {
    const bool is_searched = plan_.options.trainer != options_.trainer;
    throw usage_error(
        fmt::format("{} cannot run this plan: {}", name_of(options_.trainer), reason),
        is_searched ? fmt::format("Plan with --trainer {}.", fold_case(name_of(options_.trainer)))
                    : "Leave the choice to the search, or fix another.");
  }

 private:
  /// A lone layer at an end that was taken for a block would shift all the others.
  void check_end(const layer_stack& stack, int end, int inwards, std::string_view role) const {
    const layer& own = stack.layers()[end];
    if (own.role != layer_role::block || stack.size() == 1) return;
    const layer& next = stack.layers()[end + inwards];
    if (own.activation == next.activation && own.weights == next.weights) return;
    const layer_kind& kind = inwards > 0 ? options_.layers.front() : options_.layers.back();
    if (fold_case(kind.name).find("block") != std::string::npos) return;
    throw usage_error(fmt::format("it is not clear whether the layer {} is a transformer block",
                                  quote_for_message(kind.name)),
                      fmt::format(R"(Put "{}" or "block" in its name.)", role));
  }

  void share_out(const layer_stack& stack) {
    const partition& parts = *plan_.parts;
    const layer* next = stack.layers().data();
    for (std::size_t s = 0; s < parts.cut.size(); ++s) {
      stage_parts own{.first_block = s == 0 ? 0 : blocks()};
      for (const layer* end = next + parts.cut[s]; next != end; ++next) {
        own.blocks += next->role == layer_role::block ? 1 : 0;
        own.has_norm |= next->role == layer_role::final_norm;
        if ((next->role == layer_role::embedding && s != 0) ||
            (next->role == layer_role::head && s + 1 != parts.cut.size()))
          throw usage_error(fmt::format("{} cannot share the embedding or the head among stages",
                                        name_of(options_.trainer)),
                            "Give each of the two a single row of the table, with a count of 1.");
      }
      stages_.push_back(own);
      if (own.blocks == 0) continue;
      if (recomputes_.value_or(parts.recompute[s]) != parts.recompute[s])
        refuse("it recomputes some blocks and not others");
      recomputes_ = parts.recompute[s];
    }
  }

  /// The plan may have counted on recomputing the embedding or the head, or on what the first
  /// stage's B frees.
  void check_memory(const layer_stack& stack) const {
    pipeline model = plan_.model;
    stack.fill(*plan_.parts, model);
    for (int rank = 0; rank < model.ranks(); ++rank)
      if (peak_of(model, rank, plan_.timed.orders[rank]) > memory_limit(options_))
        refuse(fmt::format("rank {} would overflow, as that trainer runs its ops", rank));
  }

  const plan_body& plan_;
  plan_options options_;
  stage_layout layout_;
  std::vector<stage_parts> stages_;
  std::optional<bool> recomputes_;
};

void write_modules(const trainer_plan& titan, text_sink& out) {
  const auto& stages = titan.stages();
  const auto with_norm = std::ranges::find(stages, true, &trainer_plan::stage_parts::has_norm);
  for (const trainer_plan::stage_parts& own : stages) {
    std::vector<std::string> modules;
    if (&own == &stages.front()) modules.emplace_back("tok_embeddings");
    for (int i = 0; i < own.blocks; ++i)
      modules.push_back(fmt::format("layers.{}", own.first_block + i));
    if (&own == (with_norm == stages.end() ? &stages.back() : &*with_norm))
      modules.emplace_back("norm");
    if (&own == &stages.back()) modules.emplace_back("lm_head");
    out.print("  [\"{}\"],\n", fmt::join(modules, "\", \""));
  }
}

bool has_orders_of(const plan_body& plan, const named_schedule& named) {
  const auto is_same_op = [](const plan_op& a, const plan_op& b) {
    return a.kind == b.kind && a.stage == b.stage && a.microbatch == b.microbatch;
  };
  return !named.objection(plan.model.ranks(), plan.model.microbatches) &&
         std::ranges::equal(
             plan.timed.orders, named.orders(plan.model).orders,
             [&](const auto& a, const auto& b) { return std::ranges::equal(a, b, is_same_op); });
}

}  // namespace

void write_torchtitan_settings(const plan_body& plan, const std::optional<std::string>& csv_path,
                               text_sink& out) {
  const trainer_plan titan(plan, plan_trainer::torchtitan);
  // With a CSV, the schedule's name only places the stages.
  const std::string_view placing = titan.layout() == straight_layout ? "1F1B"
                                   : titan.layout() == v_layout      ? "ZBVZeroBubble"
                                                                     : "Interleaved1F1B";
  out.print(R"(# The fields of torchtitan's ParallelismConfig.
[parallelism]
pipeline_parallel_degree = {}
num_pp_microbatches = {}
pipeline_parallel_schedule = "{}"
pipeline_parallel_schedule_csv = {}
pipeline_parallel_module_fqns_per_model_part = [
)",
            plan.model.ranks(), plan.model.microbatches, placing,
            string_literal(csv_path.value_or("schedule.csv")));
  write_modules(titan, out);
  out.print("]\n\n# Set activation_remat to {}.\n[plan]\nrecompute = {}\n",
            titan.recomputes() ? "FullActivationRematConfig()" : "None", titan.recomputes());
  if (csv_path) return;
  out.print("# Save this as schedule.csv.\nschedule_csv = '''\n");
  write_torch_csv(plan, out);
  out.print("'''\n");
}

void write_torchtitan_files(const plan_body& plan, const std::string& path) {
  std::error_code ignored;
  std::optional<std::string> csv_path;
  if (path != "-" && !path.starts_with("/dev/") && !std::filesystem::is_other(path, ignored))
    csv_path = std::filesystem::path(path).replace_extension(".schedule.csv").string();
  output settings(path);
  text_sink settings_text(settings);
  write_torchtitan_settings(plan, csv_path, settings_text);
  if (csv_path) {
    output csv(*csv_path);
    text_sink csv_text(csv);
    write_torch_csv(plan, csv_text);
    csv_text.commit();
  }
  settings_text.commit();
}

void write_megatron_flags(const plan_body& plan, text_sink& out) {
  const trainer_plan megatron(plan, plan_trainer::megatron);
  const bool is_straight = megatron.layout() == straight_layout;
  const named_schedule& own = *find_named_schedule(is_straight ? "1f1b" : "interleaved");
  if (!trainer_runs(megatron.options(), own) || !has_orders_of(plan, own))
    megatron.refuse("its order is not that of 1f1b or interleaved");

  std::vector<std::string> stages;
  for (const trainer_plan::stage_parts& each : megatron.stages())
    stages.push_back(each.blocks <= 1 ? std::string(each.blocks, 't')
                                      : fmt::format("t*{}", each.blocks));
  out.print("--num-layers {}\n--pipeline-model-parallel-size {}\n", megatron.blocks(),
            plan.model.ranks());
  out.print("--pipeline-model-parallel-layout \"E{}L\"\n", fmt::join(stages, "|"));
  if (!is_straight)
    out.print("--microbatch-group-size-per-virtual-pipeline-stage {}\n",
              interleaved_round(plan.model.ranks(), plan.model.microbatches));
  if (megatron.recomputes())
    out.print(
        "--recompute-granularity full\n--recompute-method uniform\n--recompute-num-layers 1\n");
}

}  // namespace twinfold::detail
