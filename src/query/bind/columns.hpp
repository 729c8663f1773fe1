// The columns that a query names, and the places that they get in its batches.
#pragma once
#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input_plan.hpp"
#include "query/expr/cell_rules.hpp"

namespace twinfold::detail {

std::uint32_t find_or_append(auto& list, const auto& item) {
  const auto index =
      static_cast<std::uint32_t>(std::find(list.begin(), list.end(), item) - list.begin());
  if (index == list.size()) list.emplace_back(item);
  return index;
}

/// Looks columns up. An input with no rows has no header either, so there any name will do.
class column_finder {
 public:
  /// `plan` and what `rules` views must last.
  column_finder(const input_plan& plan, const cell_rules& rules);

  const input_plan& plan() const { return plan_; }
  const cell_rules& rules() const { return rules_; }
  bool is_empty() const { return is_empty_; }
  /// Whether any name may yet turn out to be a column's.
  bool has_unlisted() const { return is_empty_ || plan_.unlisted_fields; }
  /// By its name or its number.
  bool has(std::string_view name) const;
  /// Only by a name that is known to be a column's.
  bool has_name(std::string_view name) const;
  /// In the same case, too.
  bool has_exact_name(std::string_view name) const;

  /// Columns that the query computes have positions from here on.
  static constexpr std::size_t first_added = std::size_t{1} << 40;
  static bool is_added(std::size_t position) { return position >= first_added; }
  /// The name hides any column that had it.
  void add_name(std::string name, std::size_t position) {
    added_.push_back({position, std::move(name)});
  }
  bool has_added(std::string_view name) const { return find_added(name) != nullptr; }
  /// Has `warnings` gain that text once the input's column is asked for.
  void warn_if_used(const std::string& name, const std::string& warning);
  std::vector<std::string> warnings;

  /// By its name or its number. Throws input_error.
  named_column find_one(std::string_view name);

  bool is_typed() const { return plan_.typed() != nullptr; }
  /// All columns of a source that is not typed are text.
  const field& field_at(std::size_t position) const;
  /// Null for a column with no dictionary.
  std::shared_ptr<const categories> categories_of(std::size_t position) const;
  zone_rules zones() const { return is_typed() ? plan_.typed()->zones() : zone_rules(); }

  /// Returns the column's place in the batches. Throws input_error where it cannot have that form.
  std::uint32_t request(std::size_t position, column_form form);
  /// `form` is for a timestamp with a zone. What has no date is read as text.
  column_input request_dates(std::size_t position, column_form form);

  /// The same for a node of the query's program.
  std::uint32_t request_computed(std::uint32_t node, bool is_text);

  /// By place in the batches. The column of a computed one is `first_added` and its node.
  const std::vector<column_request>& requests() const { return requests_; }
  /// The input with those of its own columns that have been requested, unless it is empty.
  input_plan narrowed() const;

 private:
  const named_column* find_added(std::string_view name) const;

  const input_plan& plan_;
  cell_rules rules_;
  std::vector<named_column> added_;
  std::map<std::string, std::string> warnings_by_name_;
  std::vector<std::string> made_up_names_;
  bool is_empty_;
  std::vector<column_request> requests_;
};

}  // namespace twinfold::detail
