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
#include "trees/data/held_table.hpp"
#include "trees/data/survey.hpp"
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
      : data_(data), options_(options), ctx_(ctx), ranks_(detail::or_alone(options.ranks)) {}

  train_result run() {
    const held_table training = read_training();
    arrays_.training = training.rows();
    std::optional<held_table> validation;
    if (!data_.validation.empty())
      arrays_.validation = validation.emplace(read_validation()).rows();
    train_result result = train(arrays_, options_, ctx_);
    stats_.gpu_problem = result.stats.gpu_problem;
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

  void choose_columns(const table_input& table) {
    const std::vector<std::string> names = table.columns();
    const std::size_t target = find_one(table, data_.target, "--target");
    std::optional<std::size_t> weight;
    if (!data_.sample_weight.empty())
      weight = find_one(table, data_.sample_weight, "--sample-weight");
    const std::set<std::size_t> ignored = find_all(table, data_.ignore);
    if (weight == target || ignored.contains(target))
      throw usage_error(fmt::format("the target {} is also {}", quote_for_message(names[target]),
                                    weight == target ? "the weight" : "ignored"),
                        "Give each column one use.");
    declared_ = find_all(table, data_.categorical);

    for (std::size_t position = 0; position < names.size(); ++position) {
      if (position == target || position == weight || ignored.contains(position)) continue;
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
    width_ = columns_.size();
    columns_.push_back({.position = target,
                        .role = role::target,
                        .may_be_negative = options_.objective != objective::poisson});
    if (weight)
      columns_.push_back({.position = *weight, .role = role::weight, .may_be_negative = false});
    for (const column_reading& column : columns_) names_.push_back(names[column.position]);
  }

  detail::table_hints hints() const {
    detail::table_hints named{.temp_dir = ctx_.options().temp_dir};
    named.add_list(data_.target);
    if (!data_.sample_weight.empty())
      named.add_list(data_.sample_weight, detail::asked_column::content::numbers);
    for (const auto* lists : {&data_.ignore, &data_.categorical})
      for (const std::string& names : *lists) named.add_list(names);
    return named;
  }

  held_table read_training() {
    const rereadable_table table(data_.training, data_.table, hints(), ranks_);
    has_header_ = plan_of(table.rows()).first.has_header;
    file_ = table.name();
    choose_columns(table.rows());
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i <= width_; ++i) positions.push_back(columns_[i].position);
    const table_survey found = survey(table.rows(), positions, ctx_, ranks_);
    for (std::size_t i = 0; i <= width_; ++i)
      columns_[i].is_text = found.is_text[i] || declared_.contains(positions[i]);
    if (options_.objective && !is_classifier(*options_.objective)) columns_[width_].is_text = false;

    held_table rows(table.rows(), columns_, found.own_rows, ctx_, ranks_, stats_);
    if (detail::reduced(ranks_, std::ssize(rows.targets()), communicator::operation::sum) == 0)
      throw input_error({file_}, "the table has no rows", "Give at least one below the header.");
    for (std::size_t i = 0; i < width_; ++i) arrays_.features.push_back(settle_feature(rows, i));
    settle_target(rows);
    return rows;
  }

  feature settle_feature(held_table& rows, std::size_t column) {
    feature made{names_[column]};
    if (!columns_[column].is_text) return made;
    const std::int64_t present = rows.count_present(column);
    made.categories = rows.settle_codes(column);
    made.is_categorical = !made.categories.empty();
    if (2 * std::ssize(made.categories) > present && made.categories.size() > 1 &&
        !declared_.contains(columns_[column].position))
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
    if (columns_[width_].is_text) {
      arrays_.classes = rows.settle_codes(width_);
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
      if (column.is_text)
        column.codes = &(codes[i] = dictionary_of(i < width_ ? arrays_.features[i].categories
                                                             : arrays_.classes));
    }
    columns[width_].labels = labels_;
    const std::size_t most_rows =
        survey(table.rows(), {columns[width_].position}, ctx_, ranks_).own_rows;
    held_table rows(table.rows(), columns, most_rows, ctx_, ranks_, stats_);
    number_labels(rows.targets());
    return rows;
  }

  const training_tables& data_;
  train_options options_;
  const context& ctx_;
  communicator& ranks_;

  std::string file_;
  bool has_header_ = true;
  /// The features, the target and any weight, and their names.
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
      fmt::format("{}\n{}\n{}\n{}\n{} {}", data.target, data.sample_weight,
                  fmt::join(data.ignore, ","), fmt::join(data.categorical, ","),
                  data.validation.size(), ctx.options().chunk_size),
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
