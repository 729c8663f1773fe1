// One node's values for the rows of a batch.
#pragma once
#include <vector>

#include "query/expr/values.hpp"

namespace twinfold::expr {

/// Numbers are *narrow* where they can be: 64-bit integers with one scale, for the vector loops.
struct value_vector {
  static constexpr unsigned most_places = 18;

  const std::int64_t* units = nullptr;
  unsigned places = 0;
  word bound = 0;                         ///< No unit's magnitude is over it, nor a missing row's.
  const std::uint8_t* missing = nullptr;  ///< Null where no row is.

  const value* cells = nullptr;  ///< In place of all the above.

  bool is_narrow() const { return cells == nullptr; }
  bool is_missing_at(std::size_t row) const { return missing != nullptr && missing[row] != 0; }

  value operator[](std::size_t row) const {
    if (!is_narrow()) return cells[row];
    return is_missing_at(row) ? missing_number()
                              : fixed_point_at(units[row], -static_cast<int>(places));
  }
};

/// What one node's vector may view. Each part grows at its first use.
class vector_space {
 public:
  std::int64_t* units(std::size_t rows) { return at_least(units_, rows); }
  std::uint8_t* missing(std::size_t rows) { return at_least(missing_, rows); }
  value* cells(std::size_t rows) { return at_least(cells_, rows); }
  char* text(std::size_t size) { return at_least(text_, size); }

  /// Of its last batch. The next takes as many, since a change of scale costs the aggregates.
  unsigned places = 0;

 private:
  template <class T>
  static T* at_least(std::vector<T>& items, std::size_t count) {
    if (items.size() < count) items.resize(count);
    return items.data();
  }

  std::vector<std::int64_t> units_;
  std::vector<std::uint8_t> missing_;
  std::vector<value> cells_;
  std::vector<char> text_;
};

}  // namespace twinfold::expr
