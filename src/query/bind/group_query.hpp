#pragma once
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "query/bind/conditions.hpp"
#include "query/bind/lookups.hpp"
#include "query/bind/reading_rules.hpp"
#include "query/bind/result_shape.hpp"
#include "query/expr/register_program.hpp"
#include "query/state_layout.hpp"
#include "twinfold/jobs/count.hpp"

namespace twinfold::detail {

/// What an earlier pass has shown of the columns that aggregates and expressions had to guess at.
struct known_types {
  type_guesses for_aggregates = {};
  type_guesses for_expressions = {};
};

/// The bound form of `group` or `count`: its options, once their names have been looked up in an
/// input. It owns all that its filter and its encoder view, and so stays where it is.
class group_query {
 public:
  /// All throw usage_error and input_error. `lookups` are the opened tables of the options'.
  group_query(input_plan table, const group_options& options, std::vector<opened_lookup> lookups,
              const known_types& known);
  group_query(input_plan texts, const count_options& options);
  /// Counts the rows by an integer and a text, which its caller is to make of the columns that
  /// `table` has requested.
  group_query(input_plan table, const group_options& reading);
  group_query(const group_query&) = delete;

  /// It must come before any run.
  void load_lookups(const run_scope& scope);
  const std::deque<bound_lookup>& lookups() const { return lookups_; }
  const std::vector<std::string>& warnings() const { return finder_.warnings; }
  bool reads_as_expression(std::size_t condition) const {
    return expression_conditions_[condition];
  }
  bool hides_column(const std::string& name) const { return finder_.has_added(name); }

  /// With the columns that its batches are to have.
  const input_plan& input() const { return narrowed_; }
  /// Of its batches, which have the input's columns and the computed ones in any order. An empty
  /// input has none, but is bound as if it had.
  std::size_t column_count() const { return finder_.requests().size(); }
  /// The place there of each of the input's.
  const std::vector<std::uint32_t>& input_places() const { return input_places_; }
  const expr::program& program() const { return program_; }
  /// With `row_test`, if there is one, in front.
  const std::vector<expr::computed_column>& computed() const { return computed_; }
  /// The flag for those conditions that `filter` does not have.
  std::optional<expr::node_id> row_test() const { return row_test_; }
  /// Whether that flag is also what some aggregate reads.
  bool aggregates_row_test() const { return aggregates_row_test_; }
  /// Empty where a GPU can aggregate its rows.
  std::string why_only_cores() const;

  row_filter filter() const { return filter_.with(rules_, filter_.size() - (row_test_ ? 1 : 0)); }
  /// The same with `row_test`, for a batch that has all its columns.
  row_filter whole_filter() const { return filter_.with(rules_, filter_.size()); }
  key_encoder encoder() const { return {keys_, rules_, characters_}; }
  const cell_rules& rules() const { return rules_; }
  const std::vector<key_column>& keys() const { return keys_; }
  const state_layout& layout() const { return layout_; }
  const std::vector<any_aggregate>& aggregates() const { return aggregates_; }
  bool needs_positions() const { return needs_positions_; }

  /// The columns of its batches whose types were guessed, and could be wrong with no error.
  const std::vector<std::uint32_t>& sampled_columns() const { return sampled_columns_; }
  /// Those from here on are sampled in all rows, and not just in the ones that pass.
  std::size_t first_sampled_unfiltered() const { return sampled_aggregates_.size(); }
  /// Takes a sample of all rows for each of those. Where one says otherwise than the guess, returns
  /// the types to bind with again, and the name of a result's column that this would change.
  struct correction {
    known_types types;
    std::string column;
    bool is_for_expression = false;  ///< Then the column is the input's.
  };
  std::optional<correction> check_guesses(const std::vector<content_sample>& samples) const;

  /// The keys, and then the aggregates. They are the result's too, unless its shape says otherwise.
  const std::vector<output_column>& columns() const { return columns_; }
  const result_shape& shape() const { return shape_; }
  const row_order& order() const { return shape_.order; }
  /// Whether keys that are text sort by their bytes even where all are numbers.
  bool sorts_by_bytes() const { return sorts_by_bytes_; }
  std::optional<unsigned> round() const { return round_; }
  bool is_exact() const { return is_exact_; }
  bool is_sharded() const { return is_sharded_; }
  zone_rules zones() const { return finder_.zones(); }

 private:
  void add_columns(const group_options& options, std::vector<opened_lookup> lookups);
  void add_conditions(const std::vector<std::string>& conditions);
  std::uint32_t request(const expr::term& computed, expr::wanted_form form);
  /// As a text that differs where its values do.
  std::uint32_t request_distinct(const expr::term& computed);
  void add_counted_text(const count_options& options);
  void add_key(const asked_key& key);
  void add_computed_key(const asked_key& key, output_column& shown);
  void guess_missing_types(const std::vector<asked_aggregate>& asked);
  void add_aggregate(const asked_aggregate& asked);
  any_aggregate bind_cells(const asked_aggregate& asked, output_column& shown);
  any_aggregate bind_arithmetic(const asked_aggregate& asked, output_column& shown);
  any_aggregate bind_extremes(const asked_aggregate& asked, output_column& shown);
  any_aggregate bind_value(const asked_aggregate& asked, output_column& shown);
  any_aggregate bind_computed_value(const asked_aggregate& asked, output_column& shown);
  any_aggregate pick_value(const asked_aggregate& asked, std::uint32_t column, column_content holds,
                           std::size_t longest);
  void narrow_input();

  input_plan whole_;
  reading_rules own_rules_;
  cell_rules rules_ = own_rules_.view();
  std::string zone_;
  column_finder finder_{whole_, rules_};
  expr::program program_{rules_};
  input_scope scope_;
  std::deque<bound_lookup> lookups_;
  input_plan narrowed_;
  std::vector<std::uint32_t> input_places_;
  std::vector<expr::computed_column> computed_;

  filter_plan filter_;
  std::optional<expr::node_id> row_test_;
  bool aggregates_row_test_ = false;
  std::vector<bool> expression_conditions_;
  std::optional<column_finder> filtered_;  // With just the columns of `filter`.
  sample_filter sample_filter_;
  std::vector<key_column> keys_;
  character_table characters_;
  state_layout layout_;
  std::vector<any_aggregate> aggregates_;
  std::deque<std::string> separators_;

  type_guesses types_;
  std::vector<std::size_t> summed_;  // Those of its columns that must hold numbers.
  bool checks_guesses_ = false;
  std::vector<std::uint32_t> sampled_columns_;
  std::vector<asked_aggregate> sampled_aggregates_;

  std::vector<output_column> columns_;
  result_shape shape_{rules_};
  bool needs_positions_ = false;
  bool sorts_by_bytes_ = false;
  std::optional<unsigned> round_;
  bool is_exact_ = false;
  bool is_sharded_ = false;
};

}  // namespace twinfold::detail
