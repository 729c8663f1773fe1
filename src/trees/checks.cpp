#include "trees/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "trees/data/check_sparse.hpp"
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
  if (rows.sparse_features) check_structure(*rows.sparse_features);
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
  std::string text = fmt::format("{} {} {}", data.training.features.width, all_sets(data).size(),
                                 fmt::join(data.classes, "\n"));
  for (const feature& each : data.features)
    text += fmt::format("\t{}\t{}", each.name, fmt::join(each.categories, "\n"));
  return std::to_string(std::hash<std::string>()(text));
}

cell_rule numbered_below(std::size_t count) { return {0, static_cast<float>(count - 1), true}; }

const char* role_of(const examples* rows, const training_arrays& data) {
  return rows == &data.training ? "training" : "validation";
}

void check_companions(const examples& rows, const char* role, const model::body& model,
                      bool has_base) {
  const std::size_t count = rows.targets.size();
  require(rows.base_margins.size() == (has_base ? count * model.outputs() : 0),
          fmt::format("the {} rows number {}, with {}", role, count,
                      detail::counted(rows.base_margins.size(), "base margin")),
          fmt::format("Give --base-margin {} for each row.", model.outputs()));
  if (is_ranking(model.goal))
    require(
        rows.queries.size() == count,
        fmt::format("the {} rows number {}, and {} have a query", role, count, rows.queries.size()),
        "For ranking, give --qid for each row.");
  else
    require(rows.queries.empty(),
            fmt::format("--qid is for ranking, and the objective is {}", name_of(model.goal)),
            "Leave it out, or give a ranking objective.");
}

class cell_checker {
 public:
  cell_checker(const training_run& run, const char* role) : run_(run), role_(role) {}

  void check_all(array_reader& reader, const examples& rows) const {
    const auto [rule, remedy] = target_rule();
    check(reader, {rows.targets.data(), rows.targets.size(), 1}, {rule}, "target", remedy);
    check(reader, {rows.weights.data(), rows.weights.size(), 1}, {{0, largest_float}}, "weight",
          "A weight is a finite number from 0.");
    const std::size_t outputs = run_.model.outputs();
    check(*make_cpu_reader(run_.host),
          {rows.base_margins.data(), rows.base_margins.size() / outputs, outputs},
          std::vector(outputs, finite), "base margin", "Every base margin must be finite.");

    std::vector<cell_rule> rules;
    for (const feature& each : run_.model.features) {
      rules.push_back(each.is_categorical ? numbered_below(each.categories.size()) : finite);
      rules.back().may_be_missing = true;
    }
    const char* of_features =
        "A feature is a finite number, a position among its categories, or NaN for missing.";
    if (!rows.sparse_features) return check(reader, rows.features, rules, "feature", of_features);
    const auto& [starts, columns, values, width] = *rows.sparse_features;
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
      if (!rules[columns[at]].allows(values[at]))
        refuse(std::ranges::upper_bound(starts, at) - starts.begin() - 1, "feature", values[at],
               columns[at], of_features);
  }

 private:
  static constexpr cell_rule finite{-largest_float, largest_float};

  std::pair<cell_rule, std::string> target_rule() const {
    const objective goal = run_.model.goal;
    if (const std::size_t classes = run_.model.classes.size(); is_classifier(goal))
      return {numbered_below(classes),
              fmt::format("A class is a whole number from 0 to {}.", classes - 1)};
    if (goal == objective::gamma)
      return {{std::numeric_limits<float>::denorm_min(), largest_float},
              "Gamma needs finite targets above 0."};
    if (has_log_link(goal))
      return {{0, largest_float},
              fmt::format("{} needs finite targets from 0.",
                          goal == objective::poisson ? "Poisson" : "Tweedie")};
    if (goal == objective::rank_map) return {numbered_below(2), "For MAP, a relevance is 0 or 1."};
    if (goal == objective::rank_ndcg && run_.options.ndcg_exp_gain)
      return {
          {0, most_exp_gain_relevance, true},
          "A relevance is a whole number from 0 to 31. For others, give --ndcg-exp-gain false."};
    if (is_ranking(goal)) return {{0, largest_float}, "A relevance is a finite number from 0."};
    return {finite, "Every target must be finite."};
  }

  void check(array_reader& reader, matrix_view<const float> cells,
             const std::vector<cell_rule>& rules, const char* noun,
             const std::string& remedy) const {
    const std::optional<std::size_t> at = reader.find_bad_cell(cells, rules);
    if (!at) return;
    std::vector<float> copy;
    refuse(*at / cells.width, noun, reader.on_host({cells.data + *at, 1}, copy)[0],
           cells.width == 1 ? std::nullopt : std::optional(*at % cells.width), remedy);
  }

  [[noreturn]] void refuse(std::size_t row, const char* noun, float value,
                           std::optional<std::size_t> column, const std::string& remedy) const {
    throw input_error(
        {},
        fmt::format("the {} row at index {}{} has the {} {}{}", role_, row,
                    run_.ranks.size() == 1 ? "" : fmt::format(" of rank {}", run_.ranks.rank()),
                    noun, value, column ? fmt::format(" at index {}", *column) : ""),
        remedy);
  }

  const training_run& run_;
  const char* role_;
};

}  // namespace

void check_shapes(const training_arrays& data, communicator& ranks) {
  detail::fail_together(ranks, [&] {
    const std::size_t width =
        data.features.empty() ? data.training.features.width : data.features.size();
    require(width != 0, "there is no feature to learn from", "Give at least one.");
    for (const examples* each : all_sets(data)) check_shape(*each, role_of(each, data), width);
    check_names(data);
  });
  detail::check_ranks_agree(ranks, describe(data), "features, classes and use of validation");
}

void check_fit(const training_run& run, array_reader& reader, const training_arrays& data) {
  check_options_suit(run.model, run.options);
  for (const examples* each : all_sets(data)) {
    const bool has_base = detail::is_true_of_any(run.ranks, !each->base_margins.empty());
    detail::fail_together(run.ranks, [&] {
      check_companions(*each, role_of(each, data), run.model, has_base);
      cell_checker(run, role_of(each, data)).check_all(reader, *each);
    });
  }
}

}  // namespace twinfold::trees
