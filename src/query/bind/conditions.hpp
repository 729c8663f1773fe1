// The conditions that compare one of the input's columns with constants. They come before all else,
// and can rule out row groups and folders unread.
#pragma once
#include <string>
#include <vector>

#include "query/bind/input_scope.hpp"
#include "query/expr/row_filter.hpp"

namespace twinfold::detail {

class condition_parser;
struct comparison;
struct read_value;

/// Owns what a `row_filter` views.
class filter_plan {
 public:
  /// Adds a plain condition, and requests its column. Returns false, and adds nothing, where it
  /// would order numbers, dates or times by a value that is none. Throws usage_error.
  bool add(const condition_parser& parser, std::size_t position, const comparison& how,
           std::string_view right, input_scope& scope);
  /// Returns false, and adds nothing, unless the node is such a comparison.
  bool add(const expr::program& steps, expr::node_id test);
  void drop_missing(std::uint32_t column);
  /// For a column of flags.
  void require(std::uint32_t column);

  std::size_t size() const { return conditions_.size(); }
  /// Its first `count` conditions.
  row_filter with(const cell_rules& rules, std::size_t count) const {
    return {{conditions_.data(), count}, literals_, texts_, rules};
  }

 private:
  void append(condition added, std::vector<read_value> values);

  std::vector<condition> conditions_;
  std::vector<literal> literals_;
  std::string texts_;
};

}  // namespace twinfold::detail
