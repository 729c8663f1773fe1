// What names and aggregates mean in `--agg` and `--having`. Most aggregates that have no flag are
// rewritten as sums, or as extremes of text, so that the engine need not know of them.
#pragma once
#include "query/bind/result_shape.hpp"

namespace twinfold::detail {

class output_scope final : public expr::binder {
 public:
  /// All must last.
  output_scope(const grouped_columns& grouped, result_shape& shape, const std::string& zone);

  /// Adds a column to the shape, which later expressions can name.
  void add_output(const asked_aggregate& asked);

 private:
  expr::term bind_name(const expr::syntax& name) override;
  expr::term bind_aggregate(const expr::syntax& call) override;
  std::optional<expr::term> bind_whole(const expr::syntax& written) override;

  expr::term grouped_term(std::size_t column);
  expr::term key_term(std::size_t index, expr::column_access access);
  /// Of the grouped column that has it, which is added if there is none.
  expr::term aggregate(asked_aggregate asked);
  expr::node_id sum_of(expr::node_id numbers);

  // `values` are terms of the input's rows, which the call's filter has made missing where it
  // fails.
  expr::term bind_count(const expr::syntax& call, const std::vector<expr::term>& values);
  expr::term bind_covariance(bool is_correlation, const expr::term& x, const expr::term& y);
  expr::term bind_from_text(const expr::syntax& call, const std::vector<expr::term>& values);

  const grouped_columns& grouped_;
  input_scope& rows_;
  result_shape& shape_;
  const std::string& zone_;
  std::vector<asked_aggregate> aggregates_;                // By grouped column, after the keys.
  std::vector<std::function<expr::term()>> output_terms_;  // By the shape's column.
  std::map<expr::node_id, std::size_t> summed_;            // The position of each such node.
  bool is_in_total_ = false;
};

}  // namespace twinfold::detail
