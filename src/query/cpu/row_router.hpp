// Hash-partitions a batch's rows by their keys, with the columns that the aggregates read.
#pragma once
#include <deque>

#include "columns/casts.hpp"
#include "columns/cpu/decimal_column.hpp"
#include "query/bind/group_query.hpp"
#include "query/cpu/routed_rows.hpp"

namespace twinfold::cpu {

class row_router {
 public:
  /// Whether the query's rows can be aggregated away from their source: none may fail there, or
  /// need its position.
  static bool suits(const detail::group_query& query);

  /// `query` must last, and `seed` must be that of the other workers' routers.
  row_router(const detail::group_query& query, std::size_t partitions, detail::word seed);

  /// Returns false for rows with very long texts, or with numbers that share no scale of 64 bits.
  bool route(const detail::column_batch& batch, row_list rows);

  // Of the rows that were last routed.
  std::span<const flat_column> columns() const { return flat_; }
  row_list rows_of(std::size_t partition) const {
    return {&routed_[partition * stride], counts_[partition]};
  }
  /// Whether some column has another scale than in the rows before.
  bool has_changed_scale() const { return has_changed_scale_; }

 private:
  /// A line more than a batch, so that the lists start in different cache sets.
  static constexpr std::size_t stride = detail::column_batch::most_rows + 16;

  struct used_column {
    std::uint32_t index = 0;
    bool is_key = false;
    bool is_number = false;
    detail::column_caster taken = {};
    detail::column_caster looked_up = {};
    detail::column_view source = {};
    detail::scratch_array<detail::word> values = {};
    std::vector<detail::word> validity = {};
  };

  bool read_numbers(used_column& column, std::size_t rows);
  bool make_views(used_column& column, std::size_t rows);
  void mark_nulls(used_column& column, std::size_t rows, row_list nulls);
  void hash_keys(const used_column& column, std::size_t rows);

  std::deque<used_column> used_;
  std::vector<flat_column> flat_;
  std::vector<std::int32_t> scales_;
  bool has_changed_scale_ = false;
  bool has_one_key_;
  detail::word seed_;
  detail::decimal_reader numbers_;
  std::array<std::uint32_t, detail::column_batch::most_rows> nulls_;
  std::array<std::int64_t, detail::column_batch::most_rows> ordinals_;
  std::array<detail::word, detail::column_batch::most_rows> hashes_;
  std::vector<std::uint32_t> routed_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace twinfold::cpu
