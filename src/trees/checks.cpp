#include "trees/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "trees/model/model_body.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

constexpr float largest_float = std::numeric_limits<float>::max();
/// A device numbers its rows in 32 bits.
constexpr std::size_t most_rows_on_rank = std::numeric_limits<std::int32_t>::max();

void require(bool holds, const std::string& cause, const std::string& remedy) {
  if (!holds) throw usage_error(cause, remedy);
}

void check_shape(const examples& rows, const char* role, std::size_t width) {
  const std::size_t count = rows.features.rows;
  require(rows.features.width == width,
          fmt::format("the {} rows have {}, not {}", role,
                      detail::counted(rows.features.width, "feature"), width),
          "Give all arrays, and the list of features, the same columns.");
  require(rows.targets.size() == count && (rows.weights.empty() || rows.weights.size() == count),
          fmt::format("the {} rows number {}, with {} and {}", role, count,
                      detail::counted(rows.targets.size(), "target"),
                      detail::counted(rows.weights.size(), "weight")),
          "Give a target for each row, and a weight for each or none.");
  require(count <= most_rows_on_rank,
          fmt::format("{} {} rows are too many for one process", count, role),
          fmt::format("Spread them over ranks, with up to {} on each.", most_rows_on_rank));
}

void check_distinct(const std::vector<std::string>& names, const std::string& noun) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : names)
    if (!seen.insert(name).second)
      throw usage_error(fmt::format("{} share the name {}", noun, detail::quote_for_message(name)),
                        "Give each a name of its own.");
}

void check_names(const training_arrays& data) {
  std::vector<std::string> names;
  for (const feature& each : data.features) {
    names.push_back(each.name);
    require(
        each.is_categorical != each.categories.empty() && each.categories.size() <= most_categories,
        fmt::format("the feature at index {} lists {} categories", names.size() - 1,
                    each.categories.size()),
        fmt::format("List from 1 to {} for a categorical feature, and none for another.",
                    most_categories));
    check_distinct(each.categories, "two categories");
  }
  if (!std::ranges::all_of(names, &std::string::empty)) check_distinct(names, "two features");
  check_distinct(data.classes, "two classes");
  names.insert(names.end(), data.classes.begin(), data.classes.end());
  for (const std::string& name : names)
    require(detail::is_utf8(name),
            fmt::format("a model cannot store the name {}, which is not UTF-8",
                        detail::quote_for_message(name)),
            "Name the input's encoding, as in --encoding windows-1252.");
}

std::string describe(const training_arrays& data) {
  std::string text = fmt::format("{} {} {}", data.training.features.width,
                                 data.validation.has_value(), fmt::join(data.classes, "\n"));
  for (const feature& each : data.features)
    text += fmt::format("\t{}\t{}", each.name, fmt::join(each.categories, "\n"));
  return std::to_string(std::hash<std::string>()(text));
}

cell_rule numbered_below(std::size_t count) { return {0, static_cast<float>(count - 1), true}; }

}  // namespace

void check_options(const train_options& options, bool has_validation) {
  const train_options& o = options;
  detail::check_ranks_agree(
      detail::or_alone(o.ranks),
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {}",
                  o.objective ? name_of(*o.objective) : "", o.rounds, o.max_depth, o.learning_rate,
                  o.bins, o.l2, o.min_child_weight, o.min_gain, o.subsample, o.column_sample,
                  o.seed, o.early_stopping, o.histogram_memory, o.report_every),
      "options");
  const auto check = [](const char* flag, double value, bool holds, const char* wanted) {
    require(holds, fmt::format("{} cannot be {}", flag, value), fmt::format("Give it {}.", wanted));
  };
  const auto check_part = [&](const char* flag, double value) {
    check(flag, value, value > 0 && value <= 1, "a number above 0, up to 1");
  };
  const auto check_size = [&](const char* flag, double value) {
    check(flag, value, value >= 0 && value <= 1e30, "a number from 0 to 1e30");
  };
  check("--rounds", o.rounds, o.rounds >= 1, "a number from 1");
  check("--max-depth", o.max_depth, o.max_depth >= 1 && o.max_depth <= 30, "a number from 1 to 30");
  check("--bins", o.bins, o.bins >= 2 && o.bins <= most_bins, "a number from 2 to 256");
  check("--report-every", o.report_every, o.report_every >= 1, "a number from 1");
  check_part("--learning-rate", o.learning_rate);
  check_part("--subsample", o.subsample);
  check_part("--column-sample", o.column_sample);
  check_size("--l2", o.l2);
  check_size("--min-child-weight", o.min_child_weight);
  check_size("--min-gain", o.min_gain);
  require(o.early_stopping == 0 || has_validation, "--early-stopping has no rows to judge by",
          "Give --validation too.");
}

void check_shapes(const training_arrays& data, communicator& ranks) {
  detail::fail_together(ranks, [&] {
    const std::size_t width =
        data.features.empty() ? data.training.features.width : data.features.size();
    require(width != 0, "there is no feature to learn from", "Give at least one.");
    check_shape(data.training, "training", width);
    if (data.validation) check_shape(*data.validation, "validation", width);
    check_names(data);
  });
  detail::check_ranks_agree(ranks, describe(data), "features, classes and use of validation");
}

void check_cells(array_reader& reader, const examples& rows, const char* role,
                 std::span<const feature> features, objective goal, std::size_t classes,
                 communicator& ranks) {
  const auto check = [&](matrix_view<const float> cells, const std::vector<cell_rule>& rules,
                         const char* noun, const std::string& remedy) {
    const std::optional<std::size_t> at = reader.find_bad_cell(cells, rules);
    if (!at) return;
    std::vector<float> copy;
    throw input_error(
        {},
        fmt::format("the {} row at index {}{} has the {} {}{}", role, *at / cells.width,
                    ranks.size() == 1 ? "" : fmt::format(" of rank {}", ranks.rank()), noun,
                    reader.on_host({cells.data + *at, 1}, copy)[0],
                    cells.width == 1 ? "" : fmt::format(" at index {}", *at % cells.width)),
        remedy);
  };
  detail::fail_together(ranks, [&] {
    const matrix_view targets{rows.targets.data(), rows.targets.size(), 1};
    if (is_classifier(goal))
      check(targets, {numbered_below(classes)}, "target",
            fmt::format("A class is a whole number from 0 to {}.", classes - 1));
    else if (goal == objective::poisson)
      check(targets, {{0, largest_float}}, "target", "Poisson needs finite targets from 0.");
    else
      check(targets, {{-largest_float, largest_float}}, "target", "Every target must be finite.");
    check({rows.weights.data(), rows.weights.size(), 1}, {{0, largest_float}}, "weight",
          "A weight is a finite number from 0.");

    std::vector<cell_rule> rules;
    for (const feature& each : features) {
      rules.push_back(each.is_categorical ? numbered_below(each.categories.size())
                                          : cell_rule{-largest_float, largest_float});
      rules.back().may_be_missing = true;
    }
    check(rows.features, rules, "feature",
          "A feature is a finite number, a position among its categories, or NaN for missing.");
  });
}

}  // namespace twinfold::trees
