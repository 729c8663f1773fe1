#pragma once
#include <optional>
#include <string>
#include <vector>

#include "formats/csv/row_screen.hpp"
#include "query/bind/column_arguments.hpp"
#include "query/finish/group_rows.hpp"
#include "query/finish/tallies.hpp"
#include "query/map/group_job.hpp"

namespace twinfold::detail {

/// What `group_options` come to, once their column names are looked up in a table. It owns all
/// that its job views, and so stays where it is.
class group_query {
 public:
  group_query(const table_input& table, const group_options& options);
  group_query(const group_query&) = delete;

  /// With the columns that the job expects.
  const table_input& rows() const { return rows_; }
  /// Those that failed the filter before they reached the job.
  std::uint64_t rows_screened_out() const { return screen_.dropped; }
  const group_job& job() const { return job_; }
  /// The same job where it needs no extras.
  std::optional<plain_group_job> plain_job() const;
  const tally_plan& tallies() const { return tallies_; }

  const std::vector<output_column>& columns() const { return columns_; }
  const row_maker& maker() const { return maker_; }
  const row_order& order() const { return order_; }
  const std::string& missing_markers() const { return missing_markers_; }

 private:
  struct planned;

  void add_keys(const std::vector<asked_key>& keys);
  void settle_contents(std::vector<planned>& aggregates, const table_input& table);
  void settle_typed_contents(std::vector<planned>& aggregates) const;
  void add_lanes(std::vector<planned>& aggregates);
  void add_tallies(std::vector<planned>& aggregates);
  void add_picks(std::vector<planned>& aggregates);
  void place_tally_outputs();
  void screen_rows();
  void mark_whole_keys();
  shared_reader reader_of(const planned& aggregate) const;

  column_finder finder_;
  std::string missing_markers_;
  std::string date_format_;
  filter_plan filter_;
  selection selected_;
  std::vector<key_part> key_parts_;
  std::vector<pick> picks_;
  std::vector<cell_place> tallied_;

  row_screen screen_;
  table_input rows_;
  group_job job_;
  tally_plan tallies_;
  std::vector<output_column> columns_;
  row_maker maker_;
  row_order order_;
};

}  // namespace twinfold::detail
