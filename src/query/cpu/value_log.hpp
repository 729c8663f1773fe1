// Collects one column's values with their group ids, in the order that they come. A counting sort
// by id then makes a run of each group's.
#pragma once
#include <functional>
#include <vector>

#include "columns/cpu/decimal_column.hpp"
#include "core/scratch_array.hpp"
#include "query/attachments.hpp"
#include "query/cpu/group_ids.hpp"
#include "query/state_layout.hpp"

namespace twinfold::cpu {

/// A batch's rows and their groups.
struct grouped_batch {
  const detail::column_batch& batch;
  std::span<const std::uint32_t> ids;
  const group_ids& groups;
  /// Whether the rows with the id 0 count. If not, another table has them.
  bool has_misses;
  /// The group key of a row that counts, which lasts until the next call.
  std::function<bytes(std::size_t row)> key_of;
  detail::attachment_writer& out;
};

/// A short text as an integer. It may be no longer than this.
inline constexpr std::size_t longest_packed_text = 7;
std::int64_t packed_text(bytes text);
std::string unpacked_text(std::int64_t packed);

class value_log {
 public:
  value_log(const detail::collected_input& input, std::uint32_t index, bool skips_empty,
            std::size_t most_bytes);

  /// Throws batch_has_fault.
  void add(const grouped_batch& rows, detail::decimal_reader& reader);
  void flush(const group_ids& groups, detail::attachment_writer& out);

 private:
  void add_numbers(const grouped_batch& rows, detail::decimal_reader& reader);
  void add_cells(const grouped_batch& rows, const detail::column_view& column);
  void add_integers(const grouped_batch& rows, const std::int64_t* values, unsigned places);
  bool keep_extremes(const grouped_batch& rows, const std::int64_t* values);
  void flush_extremes(const group_ids& groups, detail::attachment_writer& out);
  void add_text(const grouped_batch& rows, std::size_t row, bytes text);
  void add_sortable(const grouped_batch& rows, std::size_t row, const detail::fixed_point& number);
  template <class Value>
  void write_runs(const group_ids& groups, detail::attachment_writer& out,
                  std::span<const std::uint32_t> ids, auto&& next_value,
                  detail::scratch_array<Value>& sorted, auto&&... places);

  detail::collected_input input_;
  std::uint32_t index_;
  bool skips_empty_;
  std::size_t most_bytes_;

  unsigned places_ = 0;
  detail::scratch_array<std::uint32_t> integer_ids_;
  detail::scratch_array<std::int64_t> integers_;
  detail::scratch_array<std::uint32_t> text_ids_;
  detail::byte_buffer texts_;
  // By id, where few extremes are wanted: those so far, falling. The smallest have their bits
  // flipped.
  std::vector<std::int64_t> extremes_;
  std::vector<std::uint32_t> kept_ids_;

  detail::column_caster looked_up_;
  std::vector<std::uint32_t> left_out_;  // Rows of the batch that have no integer.
  std::vector<std::int64_t> ordinals_;
  detail::byte_buffer sortable_;
  detail::scratch_array<std::uint32_t> ends_;
  detail::scratch_array<std::int64_t> sorted_integers_;
  detail::scratch_array<bytes> sorted_texts_;
  detail::duplicate_remover duplicates_;
};

}  // namespace twinfold::cpu
