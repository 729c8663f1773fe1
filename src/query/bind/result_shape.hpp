// How a query's result is made of its *grouped columns*, which are its keys and then all aggregates
// that it needs.
#pragma once
#include "query/bind/column_arguments.hpp"
#include "query/bind/row_order.hpp"

namespace twinfold::detail {

struct result_shape {
  /// A column of the batches that `steps` reads.
  struct step_input {
    std::size_t grouped;
    bool is_of_all_rows;

    bool operator==(const step_input&) const = default;
  };
  /// An aggregate as it is, or else a node.
  struct output {
    std::optional<std::size_t> aggregate;
    expr::node_id node = 0;
  };

  explicit result_shape(const cell_rules& rules) : steps(rules) {}

  /// The keys, and then a column for each of `outputs`. A pivot has yet to spread them.
  std::vector<output_column> columns;
  std::vector<output> outputs;
  expr::program steps;
  std::vector<step_input> inputs;
  std::optional<expr::node_id> having;
  /// Whether the result's columns or rows are any others than the grouped ones.
  bool is_computed = false;
  /// The aggregates that are lists, and give a row for each item.
  std::vector<std::size_t> lists;

  bool has_total = false;
  bool has_subtotals = false;
  bool has_pivot = false;  ///< It is the last key.
  asked_order asked;
  /// With a pivot it is resolved only once the columns are known.
  row_order order;

  bool needs_all_rows() const {
    return std::ranges::any_of(inputs, &step_input::is_of_all_rows) || (has_total && !has_pivot);
  }
  /// Whether a GPU must hand its groups over, and cannot finish them itself.
  bool is_for_host() const { return is_computed || needs_rows(); }
  /// Whether all groups must become finished rows before any can be written.
  bool needs_rows() const {
    return has_total || has_subtotals || has_pivot || !lists.empty() || order.offset != 0 ||
           order.per != 0 || (is_computed && (!order.is_usual() || needs_all_rows()));
  }
};

/// The grouped columns, while they are being bound.
struct grouped_columns {
  input_scope& rows;
  const std::vector<asked_key>& keys;
  const std::vector<output_column>& columns;
  /// Appends to `columns`.
  std::function<void(const asked_aggregate&)> add;
};

/// Adds the aggregates that are needed, and fills in `shape`. Throws usage_error and input_error.
void bind_result(const group_options& options, const std::vector<asked_aggregate>& asked,
                 const grouped_columns& grouped, result_shape& shape);

/// For an output column whose cells an expression gives. `zone` is that of `--timezone`.
void set_computed_type(output_column& shown, expr::value_type type, const expr::value_facts& facts,
                       const std::string& zone);

}  // namespace twinfold::detail
