// Decides what each column of a table is, and turns it into the arrays that training takes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "formats/input_plan.hpp"
#include "trees/checks.hpp"
#include "trees/data/find_features.hpp"
#include "trees/data/held_table.hpp"
#include "trees/data/rereadable_table.hpp"
#include "trees/model/model_body.hpp"
#include "trees/train/in_lockstep.hpp"
#include "trees/use_gpu.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

using detail::quote_for_message;

class table_trainer {
 public:
  table_trainer(const training_tables& data, const train_options& options, const context& ctx)
      : data_(data),
        options_(options),
        ctx_(ctx),
        ranks_(detail::or_alone(options.ranks)),
        initial_(options.initial_model ? &body_of(*options.initial_model) : nullptr) {
    if (!options_.objective && initial_ != nullptr) options_.objective = initial_->goal;
    if (!options_.objective && !data.qid.empty()) options_.objective = objective::rank_ndcg;
  }

  train_result run() {
    const held_table training = read_training();
    arrays_.training = training.rows();
    std::optional<held_table> validation;
    if (!data_.validation.empty())
      arrays_.validation = validation.emplace(read_validation()).rows();
    train_result result = train(arrays_, options_, ctx_);
    stats_.gpu_problem = result.stats.gpu_problem;
    std::ranges::move(result.stats.warnings, std::back_inserter(stats_.warnings));
    result.stats = std::move(stats_);
    return result;
  }

 private:
  static std::set<std::size_t> find_all(const table_input& table,
                                        const std::vector<std::string>& lists) {
    std::set<std::size_t> positions;
    for (const std::string& names : lists)
      for (const std::size_t position : table.find_columns(names)) positions.insert(position);
    return positions;
  }

  static std::size_t find_one(const table_input& table, const std::string& name, const char* flag) {
    const std::vector<std::size_t> found = table.find_columns(name);
    if (found.size() != 1)
      throw usage_error(fmt::format("{} names {} columns", flag, found.size()), "Give it one.");
    return found[0];
  }

  /// The target first.
  std::vector<column_reading> find_other_columns(const table_input& table) const {
    const std::optional<objective> goal = options_.objective;
    std::vector<column_reading> others = {
        {.position = find_one(table, data_.target, "--target"),
         .role = role::target,
         .may_be_negative = !goal || !(has_log_link(*goal) || is_ranking(*goal))}};
    if (!data_.sample_weight.empty())
      others.push_back({.position = find_one(table, data_.sample_weight, "--sample-weight"),
                        .role = role::weight,
                        .may_be_negative = false});
    if (!data_.qid.empty())
      others.push_back({find_one(table, data_.qid, "--qid"), role::query, true});
    if (!data_.base_margin.empty())
      for (const std::size_t position : table.find_columns(data_.base_margin))
        others.push_back({position, role::base_margin});
    return others;
  }

  void choose_columns(const table_input& table) {
    const std::vector<std::string> names = table.columns();
    const std::vector<column_reading> others = find_other_columns(table);
    std::set<std::size_t> taken = find_all(table, data_.ignore);
    const std::size_t target = others[0].position;
    const bool is_ignored = taken.contains(target);
    if (is_ignored || std::ranges::count(others, target, &column_reading::position) > 1)
      throw usage_error(
          fmt::format("the target {} is also {}", quote_for_message(names[target]),
                      is_ignored ? "ignored" : "the weight, the query or a base margin"),
          "Give each column one use.");
    for (const column_reading& each : others) taken.insert(each.position);
    declared_ = find_all(table, data_.categorical);

    if (initial_ != nullptr)
      for (const std::size_t position :
           find_features(table, initial_->features, std::vector(taken.begin(), taken.end())))
        columns_.push_back({position});
    else
      add_features(names, taken);
    width_ = columns_.size();
    columns_.insert(columns_.end(), others.begin(), others.end());
    for (const column_reading& column : columns_) names_.push_back(names[column.position]);
    for (std::size_t i = 0; i <= width_; ++i) choose_type(i);
  }

  void add_features(const std::vector<std::string>& names, const std::set<std::size_t>& taken) {
    for (std::size_t position = 0; position < names.size(); ++position) {
      if (taken.contains(position)) continue;
      // Prediction could not find it, and it is most often an index or a trailing delimiter.
      if (names[position].empty())
        stats_.warnings.push_back(
            fmt::format("{}: column {} has no name, and is left out", file_, position + 1));
      else
        columns_.push_back({position});
    }
    if (columns_.empty())
      throw input_error({file_}, "no column is left to learn from",
                        "Check --ignore, and that the delimiter was detected.");
  }

  /// Of a feature or the target.
  void choose_type(std::size_t i) {
    column_reading& column = columns_[i];
    column.as_category = data_.as_category;
    if (i == width_ && options_.objective && !is_classifier(*options_.objective)) return;
    if (initial_ == nullptr) {
      column.is_text = declared_.contains(column.position);
      column.is_guessed = !column.is_text;
    } else {
      column.is_text = i == width_ || !initial_->features[i].categories.empty();
      if (i == width_) column.codes = &(initial_classes_ = dictionary_of(initial_->classes));
    }
  }

  void constrain_features(const table_input& table) {
    for (const auto& [name, direction] : data_.monotone_constraints) {
      const std::size_t position = find_one(table, name, "--monotone-constraints");
      const std::size_t i =
          std::ranges::find(columns_, position, &column_reading::position) - columns_.begin();
      if (i >= width_)
        throw usage_error(fmt::format("--monotone-constraints names {}, which is no feature",
                                      quote_for_message(name)),
                          "Leave it out.");
      std::vector<int>& directions = options_.monotone_constraints;
      directions.resize(std::max(directions.size(), i + 1));
      directions[i] = direction;
    }
  }

  held_table hold(const rereadable_table& table, std::vector<column_reading>& columns) {
    std::vector<decoded_part> parts = decode_share(table.rows(), columns, ctx_, ranks_, stats_);
    return {std::move(parts), columns,
            initial_ != nullptr ? initial_->features : std::span<const feature>(),
            workers(on_cpu(ctx_)), ranks_};
  }

  detail::table_hints hints() const {
    detail::table_hints named{.temp_dir = ctx_.options().temp_dir};
    named.add_list(data_.target);
    for (const std::string* names : {&data_.sample_weight, &data_.base_margin})
      if (!names->empty()) named.add_list(*names, detail::asked_column::content::numbers);
    if (!data_.qid.empty()) named.add_list(data_.qid);
    for (const auto* lists : {&data_.ignore, &data_.categorical})
      for (const std::string& names : *lists) named.add_list(names);
    return named;
  }

  held_table read_training() {
    const rereadable_table table(data_.training, data_.table, hints(), ranks_);
    has_header_ = plan_of(table.rows()).first.has_header;
    file_ = table.name();
    choose_columns(table.rows());
    constrain_features(table.rows());
    held_table rows = hold(table, columns_);
    if (detail::reduced(ranks_, std::ssize(rows.targets()), communicator::operation::sum) == 0)
      throw input_error({file_}, "the table has no rows", "Give at least one below the header.");
    for (std::size_t i = 0; i < width_; ++i) arrays_.features.push_back(settle_feature(rows, i));
    settle_target(rows);
    return rows;
  }

  feature settle_feature(const held_table& rows, std::size_t column) {
    feature made{initial_ != nullptr ? initial_->features[column].name : names_[column]};
    if (!columns_[column].is_text) return made;
    const std::int64_t present = rows.present(column);
    made.categories = rows.texts(column);
    made.is_categorical = !made.categories.empty();
    if (2 * std::ssize(made.categories) > present && made.categories.size() > 1 &&
        initial_ == nullptr && !declared_.contains(columns_[column].position))
      throw input_error(
          {file_},
          fmt::format("column {} has {} different texts in {} cells, like an id, which would ruin "
                      "the model",
                      quote_for_message(made.name), made.categories.size(), present),
          "Leave it out with --ignore, or name it in --categorical to use it anyway.");
    warn_of_lookalikes(made.categories, column);
    return made;
  }

  void warn_of_lookalikes(const std::vector<std::string>& texts, std::size_t column) {
    std::unordered_map<std::string, std::string_view> by_folded;
    for (const std::string& text : texts) {
      const auto [alike, is_new] =
          by_folded.try_emplace(detail::fold_case(detail::strip_spaces(text)), text);
      if (is_new) continue;
      stats_.warnings.push_back(fmt::format(
          "column {} holds both {} and {}, which count as different; --trim drops spaces",
          quote_for_message(names_[column]), quote_for_message(alike->second),
          quote_for_message(text)));
      return;
    }
  }

  /// Those of all ranks, ascending; it stops at a few over `limit`.
  std::vector<float> distinct_numbers(std::span<const float> values, std::size_t limit) {
    std::set<float> seen;
    for (std::size_t i = 0; i < values.size() && seen.size() <= limit; ++i)
      seen.insert(values[i] + 0.0F);
    std::vector<std::string> own;
    own.reserve(seen.size());
    for (const float value : seen) own.push_back(std::to_string(same_bits<std::int32_t>(value)));
    for (const std::string& bits : detail::gather_lists(ranks_, own))
      seen.insert(same_bits<float>(std::stoi(bits)));
    return {seen.begin(), seen.end()};
  }

  void settle_target(held_table& rows) {
    std::optional<objective>& goal = options_.objective;
    if (goal && !is_classifier(*goal)) return;
    if (initial_ != nullptr) {
      arrays_.classes = initial_->classes;
    } else if (columns_[width_].is_text) {
      arrays_.classes = rows.texts(width_);
      warn_of_lookalikes(arrays_.classes, width_);
    } else {
      labels_ = distinct_numbers(rows.targets(), goal ? most_classes : 2);
      if (!goal && labels_.size() > 2) {
        goal = objective::squared;
        return labels_.clear();
      }
      for (const float label : labels_) arrays_.classes.push_back(fmt::format("{}", label));
      number_labels(rows.targets());
    }
    if (!goal) goal = arrays_.classes.size() > 2 ? objective::softmax : objective::logistic;
    check_classes(*goal);
  }

  void check_classes(objective goal) const {
    const std::size_t count = arrays_.classes.size();
    const auto refuse = [&](const std::string& fault, const char* remedy) {
      throw input_error({file_},
                        fmt::format("the target {} {}", quote_for_message(names_[width_]), fault),
                        remedy);
    };
    if (count == 1)
      refuse("has a single class, " + quote_for_message(arrays_.classes[0]),
             "There is nothing to learn. Check --target, and that all the rows were given.");
    if (count > most_classes)
      refuse(fmt::format("has over {} classes", most_classes),
             "Check --target. For a number, give --objective squared.");
    if (count > 2 && goal == objective::logistic)
      refuse(fmt::format("has {} classes, and logistic takes two", count),
             "Give --objective softmax, or squared for a number.");
    const auto is_rounded = [](float label) { return std::abs(label) >= most_categories; };
    if (std::ranges::any_of(labels_, is_rounded))
      refuse("has labels too large for a float to tell apart",
             "Name it in --categorical, to read them as text.");
  }

  void number_labels(std::span<float> targets) const {
    if (labels_.empty()) return;
    for (float& target : targets)
      target = static_cast<float>(std::ranges::lower_bound(labels_, target) - labels_.begin());
  }

  held_table read_validation() {
    table_options like_training = data_.table;
    like_training.header = has_header_;
    like_training.detect_header = false;
    const rereadable_table table(data_.validation, like_training, hints(), ranks_);
    const detail::column_index& index = *plan_of(table.rows()).selected_names;
    std::vector<dictionary> codes(width_ + 1);
    std::vector<column_reading> columns;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::optional<std::size_t> position = index.find(names_[i]);
      if (!position) index.throw_unknown(names_[i]);
      column_reading& column = columns.emplace_back(columns_[i]);
      column.position = *position;
      if (column.is_text && i <= width_)
        column.codes = &(codes[i] = dictionary_of(i < width_ ? arrays_.features[i].categories
                                                             : arrays_.classes));
    }
    columns[width_].labels = labels_;
    held_table rows = hold(table, columns);
    number_labels(rows.targets());
    return rows;
  }

  const training_tables& data_;
  train_options options_;
  const context& ctx_;
  communicator& ranks_;
  const model::body* initial_;
  dictionary initial_classes_;

  std::string file_;
  bool has_header_ = true;
  /// The features, the target and the others, and their names.
  std::vector<column_reading> columns_;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
  std::set<std::size_t> declared_;  // The positions of --categorical.
  std::vector<float> labels_;       // Where the classes are numbers.
  training_arrays arrays_;
  statistics stats_;
};

train_result train_on_tables(const training_tables& data, const train_options& options,
                             const context& ctx) {
  communicator& ranks = detail::or_alone(options.ranks);
  check_options(options, !data.validation.empty());
  detail::check_ranks_agree(
      ranks,
      detail::packed(data.target, data.sample_weight, data.ignore, data.categorical, data.qid,
                     data.base_margin, data.monotone_constraints, data.as_category,
                     data.validation.size()),
      "options");
  // Before a long read, and not after it.
  if (const device asked = ctx.options().device; asked == device::gpu || asked == device::both)
    detail::fail_together(ranks, [&] { use_gpu(ctx, ranks); });
  return table_trainer(data, options, ctx).run();
}

}  // namespace

train_result train(const training_tables& data, const train_options& options, const context& ctx) {
  return in_lockstep(
      options, [&](const train_options& shared) { return train_on_tables(data, shared, ctx); });
}

}  // namespace twinfold::trees
