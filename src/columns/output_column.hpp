// Describes the columns of a result.
#pragma once
#include <memory>
#include <string>

#include "columns/categories.hpp"
#include "columns/type.hpp"

namespace twinfold::detail {

inline constexpr std::string_view total_label = "Total";

enum class column_role {
  key,
  key_part,
  count,
  sum,
  quantile,
  quotient,  ///< Rounded to a double.
  value,     ///< One of the input's.
};

struct output_column {
  std::string name;
  bool is_number = false;  ///< Then it holds plain numbers, unless a pick has met a stray text.
  column_role role = is_number ? column_role::count : column_role::key;
  /// The type that its values have, or for plain numbers that of the column that they came from.
  field source = {"", column_type("u")};
  /// Where `source` is a dictionary. An ordered one's values are places in it.
  std::shared_ptr<const categories> dictionary = {};
  /// For a duration in a finer unit than its input's: the power of ten between the two.
  int unit_shift = 0;
  /// For a key that an expression gives, and so is grouped as text: its type in a typed result.
  std::optional<column_type> key_type = {};
  /// For a key that is text, and has `total_label` in some rows.
  bool has_totals = false;

  bool is_key() const { return role == column_role::key || role == column_role::key_part; }
};

}  // namespace twinfold::detail
