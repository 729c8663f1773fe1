#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "formats/bytes/byte_source.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/stored_plan.hpp"
#include "schedule/model/plan_body.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {
namespace {

constexpr std::size_t largest_file = std::size_t{4} << 30;  // Holds the largest plan's JSON.

/// It is read in growing parts, so that an endless or a binary input is refused early.
std::string_view read_text(byte_source& bytes) {
  for (std::size_t wanted = std::size_t{1} << 16;; wanted *= 2) {
    if (std::max<std::uint64_t>(wanted, bytes.size().value_or(0)) > largest_file)
      throw input_error({bytes.name()}, "this is too large to be a plan",
                        "A plan has under 4 GiB.");
    const std::string_view text = bytes.head(wanted);
    if (text.find('\0') != std::string_view::npos)
      throw input_error({bytes.name()}, "this is not UTF-8 text",
                        "Give a JSON plan or a PyTorch CSV, saved as UTF-8 and not compressed.");
    if (text.size() < wanted)
      return text.substr(text.starts_with(detail::utf8_mark) ? detail::utf8_mark.size() : 0);
  }
}

class plan_checker {
 public:
  explicit plan_checker(const source& origin) {
    byte_source bytes(origin);
    file_ = bytes.name();
    const std::string_view text = read_text(bytes);
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos)
      throw input_error({file_}, "there is no plan in it", "Give a JSON plan or a PyTorch CSV.");
    is_json_ = text[first] == '{';
    stored_ = is_json_ ? read_json_plan(text, file_) : read_torch_csv(text, file_);
  }

  pipeline_plan check(const plan_options& given) {
    plan_options options = with_stored_options(given);
    const std::vector<int> rank_of_stage = find_stage_ranks();
    find_sizes(options, std::ssize(rank_of_stage));
    options = settled(std::move(options), /*stages_of_rank=*/1);
    require_stage_count(options, static_cast<int>(rank_of_stage.size()), printable(file_));

    pipeline model(options, rank_of_stage);
    check_placement(model, options);
    if (model.fuses) check_whole_backwards();
    std::optional<partition> parts;
    if (!options.layers.empty())
      layer_stack(options).fill(parts.emplace(partition_of(options)), model);
    // PyTorch runs the two ops of such a cell in turn, unless it is taught otherwise.
    if (!is_json_ && !options.overlapped) stored_.overlaps.clear();
    timed_orders timed = time(model);
    check_memory(options, timed);
    return pipeline_plan(std::make_shared<plan_body>(
        std::move(options), timed_plan{std::move(model), std::move(timed), std::move(parts)}));
  }

 private:
  source_position place_of(std::size_t rank) const { return {file_, is_json_ ? 0 : rank + 1}; }

  plan_options with_stored_options(plan_options options) const {
    const plan_options& stored = stored_.options;
    if (options.ranks == 0) options.ranks = stored.ranks;
    if (options.microbatches == 0) options.microbatches = stored.microbatches;
    const auto fill = [&](auto member) {
      if (std::empty(options.*member)) options.*member = stored.*member;
    };
    if (options.layers.empty()) {
      for (const auto costs :
           {&plan_options::forward, &plan_options::backward_input, &plan_options::backward_weight})
        fill(costs);
      if (!options.kept_for_weight) options.kept_for_weight = stored.kept_for_weight;
      if (!options.max_activations) options.max_activations = stored.max_activations;
    }
    fill(&plan_options::layers);
    fill(&plan_options::cut);
    if (options.recompute == recompute_mode::automatic) fill(&plan_options::recompute_by_stage);
    if (!options.comm) fill(&plan_options::link_comm);
    if (!options.comm) options.comm = stored.comm;
    if (!options.overlapped) options.overlapped = stored.overlapped;
    if (!options.backward) options.backward = stored.backward;
    if (!options.memory) options.memory = stored.memory;
    if (options.trainer == plan_trainer::any) options.trainer = stored.trainer;
    if (!options.minimize) options.minimize = stored.minimize;
    options.schedule = "checked";
    return options;
  }

  /// Placement follows from the rows.
  std::vector<int> find_stage_ranks() const {
    constexpr int nowhere = -1;
    std::vector<int> rank_of_stage;
    for (int rank = 0; rank < std::ssize(stored_.orders); ++rank)
      for (const plan_op& op : stored_.orders[rank]) {
        if (op.stage >= most_stages || rank >= most_ranks)
          throw input_error(
              place_of(rank), fmt::format("{} on rank {} is past the limit", describe(op), rank),
              fmt::format("A plan has up to {} stages and {} ranks.", most_stages, most_ranks));
        if (op.stage >= std::ssize(rank_of_stage)) rank_of_stage.resize(op.stage + 1, nowhere);
        int& holder = rank_of_stage[op.stage];
        if (holder != nowhere && holder != rank)
          throw input_error(place_of(rank),
                            fmt::format("{} is on rank {}, but rank {} holds that stage",
                                        describe(op), rank, holder),
                            "Keep all of a stage's ops on one rank.");
        holder = rank;
      }
    if (const auto gap = std::ranges::find(rank_of_stage, nowhere); gap != rank_of_stage.end()) {
      const plan_op first{op_kind::forward, static_cast<int>(gap - rank_of_stage.begin()), 0};
      throw input_error({file_}, fmt::format("{} is missing, with all its stage", describe(first)),
                        "Number the stages from 0, without gaps.");
    }
    return rank_of_stage;
  }

  void find_sizes(plan_options& options, std::int64_t stages) const {
    const int ranks = static_cast<int>(stored_.orders.size());
    if (options.ranks != 0 && options.ranks != ranks)
      throw input_error({file_},
                        fmt::format("it has {}, not {}", counted(ranks, "rank"), options.ranks),
                        "Give it a row of ops for each rank.");
    options.ranks = ranks;

    const std::int64_t most = most_activations_in_all / stages;
    const bool is_stated = options.microbatches != 0;
    if (options.microbatches > most)
      throw input_error(
          {file_}, fmt::format("{} microbatches are too many", options.microbatches),
          fmt::format("A plan with {} has up to {}.", counted(stages, "stage"), most));
    const std::int64_t allowed = is_stated ? options.microbatches : most;
    for (int rank = 0; rank < ranks; ++rank)
      for (const plan_op& op : stored_.orders[rank]) {
        if (op.microbatch >= allowed)
          throw input_error(place_of(rank),
                            fmt::format("{} is past the last microbatch", describe(op)),
                            fmt::format("Number the microbatches from 0 to {}{}.",
                                        is_stated ? "" : "at most ", allowed - 1));
        options.microbatches = std::max(options.microbatches, op.microbatch + 1);
      }
  }

  void check_placement(const pipeline& model, const plan_options& options) const {
    const int each = options.stages_per_rank != 0 ? options.stages_per_rank
                                                  : model.stage_count() / model.ranks();
    const auto matches = [&](stage_layout layout) {
      return allows(options.placement, layout) && model.has_layout(layout);
    };
    if (options.placement == placement::any && options.stages_per_rank == 0) return;
    if (!matches({each, false}) && !matches({each, each > 1}))
      throw input_error(
          {file_},
          fmt::format(
              "its stages are not placed as {} says",
              options.stages_per_rank != 0 ? "--stages-per-rank or --placement" : "--placement"),
          "Leave that out: it follows from the file.");
  }

  void check_whole_backwards() const {
    for (std::size_t rank = 0; rank < stored_.orders.size(); ++rank)
      for (const plan_op& op : stored_.orders[rank])
        if (op.kind == op_kind::backward_input)
          throw input_error(place_of(rank), fmt::format("{} is half a backward", describe(op)),
                            "Join it with its W as one B, or give --backward split.");
  }

  static partition partition_of(const plan_options& options) {
    if (options.cut.empty())
      throw usage_error("the file does not say how the layers are cut into its stages",
                        "Give --cut the number of layers in each.");
    partition parts{.cut = options.cut,
                    .recompute = options.recompute_by_stage,
                    .fuses = fuses_backwards(options)};
    parts.recompute.resize(parts.cut.size(), options.recompute == recompute_mode::all);
    return parts;
  }

  timed_orders time(const pipeline& model) {
    try {
      return simulate(model, {std::move(stored_.orders), std::move(stored_.overlaps)});
    } catch (const order_error& fault) {
      throw input_error(place_of(fault.rank()), fault.cause(), fault.remedy());
    }
  }

  void check_memory(const plan_options& options, const timed_orders& timed) const {
    const auto fullest = std::ranges::max_element(timed.peaks);
    const auto rank = fullest - timed.peaks.begin();
    try {
      require_memory(options, *fullest, fmt::format("rank {}", rank));
    } catch (const usage_error& excess) {
      throw input_error(place_of(rank), excess.cause(), excess.remedy());
    }
  }

  std::string file_;
  bool is_json_ = false;
  stored_plan stored_;
};

}  // namespace
}  // namespace detail

pipeline_plan check_plan(const source& file, const plan_options& options) {
  if (options.schedule != "auto")
    throw usage_error("--check times the file's schedule, and no other", "Leave out --schedule.");
  detail::check_values(options);
  return detail::plan_checker(file).check(options);
}

}  // namespace twinfold
