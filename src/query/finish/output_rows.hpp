// Turns finished groups into rows of the result: one for each item of their lists, with the columns
// of `--agg`, and without those that fail `--having`.
#pragma once
#include <functional>

#include "query/expr/cpu/evaluator.hpp"
#include "query/finish/result_batch.hpp"

namespace twinfold::detail {

/// For one thread.
class output_rows {
 public:
  using consumer = std::function<void(finished_groups&)>;

  /// `all_rows` is the finished row of the whole input, where the query needs one, and must last.
  explicit output_rows(const group_query& query, const word* all_rows = nullptr);

  /// Each row that `use` gets has the shape's outputs, and then its `row_place`. Only groups that
  /// have all keys are tested. Throws input_error for a fault.
  void make(finished_groups& groups, std::size_t level, bool is_tested, const consumer& use);

 private:
  void evaluate(finished_groups& groups, std::size_t level, bool is_tested, const consumer& use);
  column_batch read_inputs(finished_groups& groups);
  fixed_point cell_of(expr::node_id node, std::size_t row, column_role role);

  const group_query& query_;
  const result_shape& shape_;
  expr::evaluator values_;
  result_batch grouped_;
  std::vector<column_view> inputs_;
  finished_groups expanded_;
  std::vector<word> ranks_;
  finished_groups rows_;

  finished_groups all_rows_;
  result_batch of_all_rows_;
  column_batch all_rows_batch_;
  std::vector<column_caster> repeaters_;  // By input, as is the next.
  std::vector<text_packer> packers_;
};

}  // namespace twinfold::detail
