// Where the files of one table give a column different types, it has one that holds them all.
#pragma once
#include <optional>
#include <string>

#include "columns/type.hpp"
#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// Nothing where there is none, as for numbers and text. Floats are common to any two numbers of
/// which one is a float, though they do not hold every value of the other.
std::optional<column_type> common_type(const column_type& one, const column_type& other);

/// Like "int32" or "text".
std::string describe(const column_type& type);

/// Holds the column that it made last.
class column_widener {
 public:
  /// `values` have no nulls and no dictionary. `to` is common to their type `from`, and says how
  /// they are to lie, but for text, which is always spanned. Nothing where a
  /// value does not fit. A float stays the same shortest decimal, so 0.1 is still 0.1.
  std::optional<column_view> widen(const column_view& values, std::size_t count,
                                   const column_type& from, const column_type& to);

 private:
  column_view to_spans(const column_view& values, std::size_t count);
  bool to_doubles(const column_view& values, std::size_t count);
  bool to_integers(const column_view& values, std::size_t count, std::int64_t factor,
                   const column_type& to);

  byte_buffer made_;
};

}  // namespace twinfold::detail
