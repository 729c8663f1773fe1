// Runs a program on a core, a column at a time. A node is evaluated when it is first asked for in a
// batch. One that depends on just a dictionary's column is evaluated once for each of its values.
#pragma once
#include <deque>
#include <memory>

#include "columns/cpu/decimal_column.hpp"
#include "columns/cpu/text_packer.hpp"
#include "query/expr/cpu/host_operations.hpp"
#include "query/expr/cpu/value_vector.hpp"

namespace twinfold::expr {

/// For one thread. All that it returns lasts until the next `start`.
class evaluator {
 public:
  /// `steps` must last, and be whole.
  explicit evaluator(const program& steps) : program_(steps), host_(steps), states_(steps.size()) {}

  /// The views must last as long. Those that no node reads may be anything.
  void start(const column_batch& batch);
  const value_vector& evaluate(node_id id);
  bool has_evaluated(node_id id) const { return states_[deciding(id)].batch == batch_number_; }
  /// Of the long numbers in its vectors. It may change with each call of the above.
  const char* digits() { return host_.store().digits(); }

  /// The first row whose value is a fault.
  std::optional<std::size_t> first_fault(node_id id);
  /// For such a row: the cell that is to blame, and why.
  column_fault blame(node_id id, std::size_t row);

  /// Spanned text, or else decimals or exact cells, with a null for each fault. Evaluate all other
  /// nodes first, since that may move the digits which it views.
  column_view as_column(node_id id, bool is_text);

 private:
  /// A node's values for one dictionary, as rows have brought them up. The last is for nulls.
  struct dictionary_values {
    std::uint64_t id = 0;
    std::vector<value> values;
    value_store store;
  };
  struct column_space {
    text_packer texts;
    std::vector<std::uint32_t> codes;
    std::vector<word> validity;
  };
  struct node_state {
    std::uint64_t batch = 0;  ///< The number of the one that `result` is for.
    value_vector result;
    vector_space space;
    std::unique_ptr<dictionary_values> known;
    column_space shown[2];  ///< As numbers, and as text.
  };

  /// A look-up's texts are shown as codes, which follow from its rows alone.
  node_id deciding(node_id id) const {
    return texts_of(program_[id]) != nullptr ? program_[id].operands[0] : id;
  }
  const column_view* texts_of(const node& step) const;
  value_vector compute(node_id id, node_state& state);
  value_vector fill(const value& constant, vector_space& space);
  value_vector read(const node& step, vector_space& space);
  value_vector read_numbers(const node& step, const column_view& column, vector_space& space);
  std::optional<value_vector> read_days(const node& step, const column_view& column,
                                        vector_space& space) const;
  value_vector apply_rows(const node& step, std::span<const value_vector> operands,
                          vector_space& space);
  value_vector print_narrow(const node& step, const value_vector& numbers, vector_space& space);
  value_vector from_doubles(vector_space& space);
  value_vector look_up(const node& step, const value_vector& operand, vector_space& space);
  std::optional<column_view> gather_codes(const node& step, column_space& shown);
  value_vector by_dictionary(node_id id, const column_view& column, node_state& state);

  const program& program_;
  host_operations host_;
  std::vector<node_state> states_;
  column_batch batch_;
  std::uint64_t batch_number_ = 0;
  decimal_reader numbers_;
  std::vector<double> doubles_;

  // For the values of a dictionary that are new.
  std::unique_ptr<evaluator> on_values_;
  std::vector<std::uint32_t> new_rows_;
  column_caster new_values_;
  std::vector<column_view> value_columns_;
  bool uses_dictionaries_ = true;
};

}  // namespace twinfold::expr
