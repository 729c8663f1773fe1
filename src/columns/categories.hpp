// All values that the dictionaries of one column have held, in the order of first sight.
#pragma once
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "columns/column.hpp"

namespace twinfold::detail {

class categories {
 public:
  /// Both take a row that is not null, and give its value's place.
  std::size_t add(const column_view& values, std::size_t row);
  std::optional<std::size_t> find(const column_view& values, std::size_t row) const;

  std::size_t size() const { return names_.size(); }
  /// It lasts until the next `add`.
  column_view values() const;

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, std::size_t> places_;
  column_view kind_;
  std::vector<bytes> texts_;
  std::string fixed_;
};

}  // namespace twinfold::detail
