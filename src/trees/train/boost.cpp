#include "trees/train/boost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cluster/collectives.hpp"
#include "core/interruption.hpp"
#include "core/text.hpp"
#include "trees/checks.hpp"
#include "trees/data/find_bins.hpp"
#include "trees/model/model_body.hpp"
#include "trees/train/grower.hpp"
#include "trees/train/means.hpp"
#include "trees/train/validator.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

using detail::reduced;
using operation = communicator::operation;

/// A class with no weight starts at this probability, and a count that is always 0 at this mean.
constexpr double least_prior = 1e-12;

class booster {
 public:
  booster(const executor& on, const training_arrays& data, const train_options& options)
      : on_(on),
        data_(data),
        options_(options),
        ranks_(detail::or_alone(options.ranks)),
        reader_(on.is_gpu() ? make_gpu_reader(on) : make_cpu_reader(on)),
        all_rows_(reduced(ranks_, std::ssize(data.training.targets), operation::sum)) {}

  train_result run(const executor& host) {
    describe_model();
    check(data_.training, "training");
    std::optional<validator> validation;
    if (data_.validation) {
      check(*data_.validation, "validation");
      validation.emplace(host, *reader_, *data_.validation, model_.goal, model_.outputs(), ranks_);
    }
    bin_rows();
    const unsigned rounds = run_rounds(validation);
    on_.wait();
    model_.trees.resize(std::size_t{rounds} * model_.outputs());
    return {make_model(std::move(model_)), on_.is_gpu() ? device::gpu : device::cpu,
            static_cast<std::uint64_t>(all_rows_), rounds};
  }

 private:
  matrix_view<const float> targets() const {
    return {data_.training.targets.data(), data_.training.targets.size(), 1};
  }

  objective infer_objective() {
    if (!data_.classes.empty())
      return data_.classes.size() > 2 ? objective::softmax : objective::logistic;
    const cell_rule binary{0, 1, true};
    const bool has_other = reader_->find_bad_cell(targets(), {&binary, 1}).has_value();
    return reduced(ranks_, has_other ? 1 : 0, operation::max) != 0 ? objective::squared
                                                                   : objective::logistic;
  }

  std::size_t count_classes() {
    if (model_.goal == objective::logistic) return 2;
    const column_summary summary = reader_->sort(targets(), {0, 1})->summarise()[0];
    const float top = summary.present == 0 ? 0 : value_of(summary.quantiles[quantile_steps - 1]);
    const float last = std::clamp(top, 1.0F, static_cast<float>(most_classes - 1));
    return reduced(ranks_, static_cast<std::int64_t>(last), operation::max) + 1;
  }

  void describe_model() {
    model_.goal = options_.objective ? *options_.objective : infer_objective();
    model_.features = data_.features;
    model_.features.resize(data_.training.features.width);
    model_.classes = data_.classes;
    if (is_classifier(model_.goal) && data_.classes.empty())
      model_.classes = numbered_classes(count_classes());
    const std::size_t count = model_.classes.size();
    const std::size_t most = model_.goal == objective::softmax    ? most_classes
                             : model_.goal == objective::logistic ? 2
                                                                  : 0;
    if (count == 1 || count > most)
      throw usage_error(fmt::format("{} cannot be trained with {} class{}", name_of(model_.goal),
                                    count, count == 1 ? "" : "es"),
                        fmt::format("Logistic needs 2, softmax from 2 to {}, and the others none.",
                                    most_classes));
  }

  void check(const examples& rows, const char* role) {
    check_cells(*reader_, rows, role, model_.features, model_.goal, model_.classes.size(), ranks_);
  }

  void bin_rows() {
    const matrix_view<const float> cells = data_.training.features;
    const auto step = static_cast<std::size_t>(reduced(
        ranks_, static_cast<std::int64_t>(reader_->columns_per_sort(cells)), operation::min));
    for (std::size_t first = 0; first < cells.width; first += step) {
      const feature_range columns{first, std::min(cells.width, first + step)};
      const std::vector<feature_bins> found = find_bins(
          *reader_->sort(cells, columns), std::span(model_.features).subspan(first, columns.size()),
          all_rows_, options_.bins, ranks_);
      bins_.insert(bins_.end(), found.begin(), found.end());
    }
    reader_.reset();
    const backend_setup setup{data_.training, bins_, model_.goal, model_.outputs(),
                              histogram_slots(options_, cells.width)};
    rows_ = on_.is_gpu() ? make_gpu_backend(on_, setup) : make_cpu_backend(on_, setup);
    if (options_.subsample == 1) return;
    std::vector<std::uint64_t> keys = rows_->hash_rows();
    number_copies(keys, ranks_);
    rows_->set_sample_keys(std::move(keys));
  }

  double training_mean(quantity wanted) {
    return mean_of(wanted, rows_->scores(), all_rows_, "training", ranks_);
  }

  /// The margins that fit best before there is any tree.
  std::vector<float> find_intercepts() {
    std::vector<float> intercepts;
    for (std::uint32_t output = 0; output < model_.outputs(); ++output) {
      double mean = training_mean({.output = output});
      const bool is_logistic = model_.goal == objective::logistic;
      if (is_classifier(model_.goal) && (mean == 1 || (is_logistic && mean == 0)))
        throw input_error(
            {},
            "every training row that counts is of the class " +
                detail::quote_for_message(model_.classes[is_logistic && mean == 1 ? 1 : output]),
            "A classifier needs rows of at least two classes, with weights above 0.");
      if (is_logistic) mean /= 1 - mean;
      intercepts.push_back(static_cast<float>(
          model_.goal == objective::squared ? mean : portable_log(std::max(mean, least_prior))));
    }
    return intercepts;
  }

  void add_round(grower& trees, unsigned round) {
    const fixed_scale scale = agree_on_scale(
        rows_->compute_gradients(sample_rows(options_.subsample, options_.seed, round)), all_rows_,
        ranks_);
    for (std::uint32_t output = 0; output < model_.outputs(); ++output) {
      tree grown = trees.grow(output, scale,
                              sample_features(bins_.size(), options_.column_sample, options_.seed,
                                              model_.trees.size()));
      if (round == 1) grown.add_to_leaves(intercepts_[output]);
      if (!grown.is_finite())
        throw input_error({}, "a leaf has outgrown the range of 32-bit floats",
                          "Scale the target down, or raise --l2.");
      model_.trees.push_back(std::move(grown));
    }
  }

  void report(unsigned round, std::optional<double> validation_loss) {
    const auto shown = [&](double mean) {
      return model_.goal == objective::squared ? std::sqrt(mean) : mean;
    };
    if (validation_loss) validation_loss = shown(*validation_loss);
    const double training_loss = shown(training_mean({.is_loss = true}));
    if (options_.on_round) options_.on_round({model_.goal, round, training_loss, validation_loss});
  }

  /// Returns how many to keep.
  unsigned run_rounds(std::optional<validator>& validation) {
    intercepts_ = find_intercepts();
    rows_->fill_margins(intercepts_);
    const std::unique_ptr<synchroniser> sync =
        ranks_.size() == 1 ? make_local_synchroniser()
                           : make_distributed_synchroniser(ranks_, bins_.size());
    grower trees(*rows_, *sync, bins_, model_.goal, options_);
    const bool is_watched = reduced(ranks_, options_.on_round ? 1 : 0, operation::max) != 0;

    unsigned best_round = 1;
    double best_loss = std::numeric_limits<double>::infinity();
    for (unsigned round = 1;; ++round) {
      detail::interruption_scope::poll();
      add_round(trees, round);
      std::optional<double> loss;
      if (validation) loss = validation->add(std::span(model_.trees).last(model_.outputs()));
      if (options_.early_stopping == 0 || (loss && *loss < best_loss)) {
        best_round = round;
        best_loss = loss.value_or(0);
      }
      const bool is_last = round == options_.rounds ||
                           (round != best_round && round - best_round >= options_.early_stopping);
      if (is_watched && (round == 1 || is_last || round % options_.report_every == 0))
        report(round, loss);
      if (is_last) return best_round;
    }
  }

  const executor& on_;
  const training_arrays& data_;
  const train_options& options_;
  communicator& ranks_;
  std::unique_ptr<array_reader> reader_;
  std::int64_t all_rows_;
  model::body model_;
  std::vector<feature_bins> bins_;
  std::unique_ptr<backend> rows_;
  std::vector<float> intercepts_;
};

}  // namespace

train_result boost(const executor& on, const executor& host, const training_arrays& data,
                   const train_options& options) {
  return booster(on, data, options).run(host);
}

}  // namespace twinfold::trees
