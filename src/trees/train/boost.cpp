#include "trees/train/boost.hpp"

#include <algorithm>

#include "cluster/collectives.hpp"
#include "core/interruption.hpp"
#include "trees/checks.hpp"
#include "trees/data/sparse_cells.hpp"
#include "trees/ranking/lambda_gradients.hpp"
#include "trees/train/binning.hpp"
#include "trees/train/describe_model.hpp"
#include "trees/train/grower.hpp"
#include "trees/train/intercepts.hpp"
#include "trees/train/means.hpp"
#include "trees/train/progress.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

/// Poisson's steps are capped by this, as XGBoost's are, or they would overshoot.
constexpr double largest_poisson_step = 0.7;

class booster {
 public:
  booster(const executor& on, const executor& host, const training_arrays& data,
          train_options options)
      : on_(on),
        data_(data),
        options_(std::move(options)),
        ranks_(detail::or_alone(options_.ranks)),
        reader_(make_reader()),
        all_rows_(
            static_cast<std::int64_t>(detail::total_of(ranks_, data.training.targets.size()))),
        model_(describe_model(data, options_, *reader_)),
        run_{host, options_, ranks_, model_} {
    if (model_.goal == objective::poisson && !options_.max_delta_step)
      options_.max_delta_step = largest_poisson_step;
  }

  train_result run(const std::function<void()>& release_features) {
    check_fit(run_, *reader_, data_);
    statistics stats;
    stats.warnings = remark_on_idle_options(model_.goal, options_);
    layout_ = bin_features(run_, *reader_, data_.training, all_rows_, stats.warnings);
    reader_ = make_reader();  // Frees the memory of its sorts.
    place_rows();
    start_margins();
    if (release_features) {
      on_.wait();
      release_features();
    }
    hash_rows();

    grower trees(*rows_, layout_, options_);
    training_progress progress(run_, *reader_, data_,
                               [&]() -> scored_set& { return scored_training(); });
    const std::size_t initial_trees = model_.trees.size();
    unsigned round = 0;
    do {
      detail::interruption_scope::poll();
      add_round(trees);
    } while (progress.finish_round(++round));
    on_.wait();
    model_.trees.resize(initial_trees + std::size_t{progress.rounds_to_keep()} * model_.outputs());
    return {make_model(std::move(model_)), on_.is_gpu() ? device::gpu : device::cpu,
            static_cast<std::uint64_t>(all_rows_), progress.rounds_to_keep(), std::move(stats)};
  }

 private:
  std::unique_ptr<array_reader> make_reader() const {
    return on_.is_gpu() ? make_gpu_reader(on_) : make_cpu_reader(on_);
  }

  void place_rows() {
    const std::size_t columns = layout_.columns.size();
    backend_setup setup{data_.training,
                        layout_,
                        model_.goal,
                        model_.outputs(),
                        histogram_slots(options_, columns, layout_.cells()),
                        run_.host};
    if (const auto& sparse = data_.training.sparse_features; sparse && sparse->rows() != 0) {
      sparse_cells_ = list_cells(workers(run_.host), *sparse, layout_);
      setup.sparse = {sparse_cells_.data(), sparse->starts.data(), {0, columns}};
    }
    rows_ = on_.is_gpu() ? make_gpu_backend(on_, setup) : make_cpu_backend(on_, setup);
  }

  void start_margins() {
    const bool has_base = detail::is_true_of_any(ranks_, !data_.training.base_margins.empty());
    // Found even where they are not used, since that checks the targets and the weights.
    std::vector<float> intercepts = find_intercepts(run_, *rows_, all_rows_);
    if (model_.trees.empty() && !has_base)
      return rows_->fill_margins(model_.intercepts = std::move(intercepts));
    scored_set start(run_, *reader_, data_.training, "training");
    start.follow_model(*reader_);
    start.write_margins(*rows_);
  }

  void hash_rows() {
    const bool ranks_queries = is_ranking(model_.goal) && !options_.custom_gradients;
    if (options_.subsample == 1 && !ranks_queries) return;
    std::vector<std::uint64_t> keys = rows_->hash_rows();
    const std::span<const float> base = data_.training.base_margins;
    for (std::size_t i = 0; i < base.size(); ++i) {
      std::uint64_t& key = keys[i / model_.outputs()];
      key = hash_with(key, key_of(base[i]));
    }
    if (ranks_queries) {
      const scored_set on_host(run_, *reader_, data_.training, "training");
      lambda_plan plan(workers(run_.host), on_host.rows(), std::move(keys), model_.goal, options_);
      if (options_.subsample != 1) rows_->set_sample_keys(plan.sample_keys());
      lambdas_ =
          on_.is_gpu() ? make_gpu_lambdas(on_, plan) : make_cpu_lambdas(on_, std::move(plan));
    } else {
      number_copies(keys, ranks_);
      rows_->set_sample_keys(std::move(keys));
    }
  }

  scored_set& scored_training() {
    if (!training_) training_.emplace(run_, *reader_, data_.training, "training");
    training_->read_margins(*rows_);
    return *training_;
  }

  void ask_for_gradients() {
    const std::span<const float> margins = scored_training().margins();
    std::vector<float> first(margins.size());
    std::vector<float> second(margins.size());
    options_.custom_gradients(margins, first, second);
    custom_gradients_.resize(margins.size());
    const std::size_t outputs = model_.outputs();
    for (std::size_t i = 0; i < margins.size(); ++i)
      custom_gradients_[i % outputs * (margins.size() / outputs) + i / outputs] = {
          first[i], std::max(second[i], 0.0F)};
  }

  double gradient_variance() {
    constexpr quantity variance{.is_variance = true};
    const fixed_scale scale = agree_on_scale(rows_->largest(variance), all_rows_, ranks_);
    const real_pair total = total_on_ranks(rows_->sum(variance, scale), scale, ranks_);
    return total.h == 0 ? 0 : total.g / total.h;
  }

  void add_round(grower& trees) {
    const auto round = static_cast<unsigned>(model_.trees.size() / model_.outputs() + 1);
    if (options_.custom_gradients) ask_for_gradients();
    const auto grow = [&] { add_trees(trees, round); };
    on_.is_gpu() ? grow() : workers(on_).hold(grow);
  }

  largest_terms find_gradients(output_loss loss, unsigned round) {
    const row_sample sample = sample_rows(options_.subsample, options_.seed, round);
    if (lambdas_) return rows_->compute_lambdas(*lambdas_, round, sample);
    if (!options_.custom_gradients) return rows_->compute_gradients(loss, sample);
    const std::size_t count = data_.training.targets.size();
    return rows_->set_gradients(std::span(custom_gradients_).subspan(loss.output * count, count),
                                sample);
  }

  void add_trees(grower& trees, unsigned round) {
    for (std::uint32_t output = 0; output < model_.outputs(); ++output) {
      const output_loss loss = loss_of(run_, output);
      tree_order order{output, agree_on_scale(find_gradients(loss, round), all_rows_, ranks_),
                       salt_of_tree(options_.seed, model_.trees.size())};
      if (has_quantile_leaves(model_.goal) && !options_.custom_gradients)
        order.leaf_quantile = loss.parameter;
      if (layout_.first_wide_categorical != layout_.columns.size())
        order.gradient_variance = gradient_variance();
      tree grown = trees.grow(order);
      if (round == 1) grown.add_to_leaves(model_.intercepts[output]);
      if (!grown.is_finite())
        throw input_error({}, "a leaf has outgrown the range of 32-bit floats",
                          "Scale the target down, or raise --l2.");
      model_.trees.push_back(std::move(grown));
    }
  }

  const executor& on_;
  const training_arrays& data_;
  train_options options_;
  communicator& ranks_;
  std::unique_ptr<array_reader> reader_;
  std::int64_t all_rows_;
  model::body model_;
  training_run run_;
  bin_layout layout_;
  large_array<std::uint32_t> sparse_cells_;
  std::unique_ptr<backend> rows_;
  std::optional<scored_set> training_;
  std::unique_ptr<lambda_gradients> lambdas_;
  /// All rows' of one output, then of the next.
  std::vector<gradient> custom_gradients_;
};

}  // namespace

train_result boost(const executor& on, const executor& host, const training_arrays& data,
                   const train_options& options, const std::function<void()>& release_features) {
  return booster(on, host, data, options).run(release_features);
}

}  // namespace twinfold::trees
