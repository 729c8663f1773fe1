// The columns that a query names, and the places that they get in its job's rows.
#pragma once
#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input_plan.hpp"
#include "formats/typed_source.hpp"
#include "query/map/cells.hpp"

namespace twinfold::detail {

std::uint32_t find_or_append(auto& list, const auto& item, std::size_t skipped = 0) {
  const auto index = static_cast<std::uint32_t>(
      std::find(list.begin() + skipped, list.end(), item) - list.begin());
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
  explicit column_finder(const table_input& table);

  bool is_empty() const { return is_empty_; }
  bool has(std::string_view name) const;

  bool is_typed() const { return plan_.typed() != nullptr; }
  /// Of a column of a typed source.
  const typed_column& typed(std::size_t position) const { return typed_[position]; }
  /// The cell that the column has for `text`.
  std::string cell_for(std::string text, std::size_t position) const;

  /// By its name or its number. Throws input_error.
  named_column find_one(std::string_view name);

  /// As `table_input::find_columns`, and each column may have a suffix, which `check_suffix` throws
  /// for where it is wrong. A name with a colon of its own comes first.
  using suffix_check = std::function<void(std::string_view)>;
  std::vector<suffixed_column> find(std::string_view argument,
                                    const suffix_check& check_suffix = {});

 private:
  const input_plan& plan_;
  std::vector<std::string> made_up_names_;
  bool is_empty_;
  std::vector<typed_column> typed_;
};

/// The arguments of `table_input::select`, as they grow.
struct selection {
  std::vector<std::size_t> texts;
  std::vector<std::size_t> numbers;
  std::size_t unshared = 0;  ///< The first texts, where those have a form of their own.

  cell_place add(std::size_t position, bool as_number) {
    return {find_or_append(as_number ? numbers : texts, position, as_number ? 0 : unshared),
            as_number};
  }
};

}  // namespace twinfold::detail
