// The columns that a query names, and the places that they get in its batches.
#pragma once
#include <algorithm>
#include <functional>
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

/// A column, and what followed a colon after its name.
struct suffixed_column : named_column {
  std::string suffix = {};
};

/// Looks columns up. An input with no rows has no header either, so there any name will do.
class column_finder {
 public:
  /// `plan` must last.
  explicit column_finder(const input_plan& plan);

  bool is_empty() const { return is_empty_; }
  bool has(std::string_view name) const;

  /// By its name or its number. Throws input_error.
  named_column find_one(std::string_view name);

  /// As `table_input::find_columns`, and each column may have a suffix, which `check_suffix` throws
  /// for where it is wrong. A name with a colon of its own comes first.
  using suffix_check = std::function<void(std::string_view)>;
  std::vector<suffixed_column> find(std::string_view argument,
                                    const suffix_check& check_suffix = {});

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

  std::size_t request_count() const { return requests_.size(); }
  /// The input with the columns that have been requested, unless it is empty.
  input_plan narrowed() const;

 private:
  const input_plan& plan_;
  std::vector<std::string> made_up_names_;
  bool is_empty_;
  std::vector<column_request> requests_;
};

}  // namespace twinfold::detail
