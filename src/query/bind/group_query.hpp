#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "query/bind/column_arguments.hpp"
#include "query/bind/row_order.hpp"
#include "query/state_layout.hpp"
#include "twinfold/jobs/count.hpp"

namespace twinfold::detail {

/// What columns of text are known to hold, by their positions in the input.
using known_types = std::map<std::size_t, inferred_type>;

/// The bound form of `group` or `count`: its options, once their names have been looked up in an
/// input. It owns all that its filter and its encoder view, and so stays where it is.
class group_query {
 public:
  /// Both throw usage_error and input_error.
  group_query(input_plan table, const group_options& options, known_types known = {});
  group_query(input_plan texts, const count_options& options);
  group_query(const group_query&) = delete;

  /// With the columns that its batches are to have.
  const input_plan& input() const { return narrowed_; }
  /// Of its batches. An empty input has none, but is bound as if it had.
  std::size_t column_count() const { return finder_.request_count(); }
  row_filter filter() const { return filter_.with(rules_); }
  key_encoder encoder() const { return {keys_, rules_, characters_}; }
  const cell_rules& rules() const { return rules_; }
  const std::vector<key_column>& keys() const { return keys_; }
  const state_layout& layout() const { return layout_; }
  const std::vector<any_aggregate>& aggregates() const { return aggregates_; }
  bool needs_positions() const;

  /// The columns of its batches whose types were guessed, and could be wrong with no error.
  const std::vector<std::uint32_t>& sampled_columns() const { return sampled_columns_; }
  /// Takes a sample of all rows for each of those. Where one says otherwise than the guess, returns
  /// the types to bind with again, and the name of a result's column that this would change.
  struct correction {
    known_types types;
    std::string column;
  };
  std::optional<correction> check_guesses(const std::vector<content_sample>& samples) const;

  /// The keys, and then the aggregates.
  const std::vector<output_column>& columns() const { return columns_; }
  const row_order& order() const { return order_; }
  /// Whether keys that are text sort by their bytes even where all are numbers.
  bool sorts_by_bytes() const { return sorts_by_bytes_; }
  std::optional<unsigned> round() const { return round_; }
  bool is_exact() const { return is_exact_; }
  bool is_sharded() const { return is_sharded_; }
  zone_rules zones() const { return finder_.zones(); }

 private:
  void add_key(const asked_key& key);
  void guess_missing_types(const std::vector<asked_aggregate>& asked);
  void add_aggregate(const asked_aggregate& asked);
  any_aggregate bind_arithmetic(const asked_aggregate& asked, output_column& shown);
  any_aggregate bind_value(const asked_aggregate& asked, output_column& shown);
  void narrow_input();

  input_plan whole_;
  column_finder finder_{whole_};
  input_plan narrowed_;
  std::string missing_markers_;
  std::string date_format_;
  cell_rules rules_;
  filter_plan filter_;
  sample_filter sample_filter_;
  std::vector<key_column> keys_;
  character_table characters_;
  state_layout layout_;
  std::vector<any_aggregate> aggregates_;

  known_types types_;
  std::vector<std::size_t> summed_;  // Those of its columns that must hold numbers.
  bool checks_guesses_ = false;
  std::vector<std::uint32_t> sampled_columns_;
  std::vector<asked_aggregate> sampled_aggregates_;

  std::vector<output_column> columns_;
  row_order order_;
  bool sorts_by_bytes_ = false;
  std::optional<unsigned> round_;
  bool is_exact_ = false;
  bool is_sharded_ = false;
};

}  // namespace twinfold::detail
